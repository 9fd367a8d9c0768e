"""Sending a page's form as a browser would."""

import re

from django.test import Client

from tests.web.pages import Element, Tree


class LenientTree(Tree):
    """The admin and allauth close some elements in ways that our own pages do not."""

    def handle_endtag(self, tag):
        if any(element.tag == tag for element in self.open):
            while self.open.pop().tag != tag:
                pass


def document(response):
    tree = LenientTree()
    tree.feed(response.text)
    return tree.open[0]


def fields_of(response, having="csrfmiddlewaretoken"):
    """What the page's last form with a control of that name would send, if nothing were typed."""
    form = [form for form in document(response).all("form") if form.all(name=having)][-1]
    fields = {}
    for control in form.all():
        if "name" in control.attrs and "disabled" not in control.attrs:
            fields.setdefault(control.attrs["name"], []).extend(values_of(control))
    return {name: values[0] if len(values) == 1 else values for name, values in fields.items() if values}


def values_of(control: Element):
    kind = control.attrs.get("type", control.tag)
    if kind == "select":
        options = control.all("option")
        chosen = [option for option in options if "selected" in option.attrs]
        return [one.attrs["value"] for one in chosen or ([] if "multiple" in control.attrs else options[:1])]
    if kind == "textarea":
        return [with_crlf("".join(control.children).removeprefix("\n"))]
    if kind in ("checkbox", "radio"):
        return [control.attrs.get("value", "on")] if "checked" in control.attrs else []
    return [] if kind in ("button", "submit", "file") else [with_crlf(control.attrs.get("value", ""))]


def with_crlf(text):
    return re.sub(r"\r?\n", "\r\n", text)


def strict_client(user=None):
    """One that must send a form's CSRF token."""
    client = Client(enforce_csrf_checks=True)
    if user:
        client.force_login(user)
    return client
