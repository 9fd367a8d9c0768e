"""Checks what users type, in the same way for the forms, the API and the commands."""

import re
from collections.abc import Mapping
from typing import Any

from django.db.models import CharField, Field, Model, URLField
from django.forms import modelform_factory
from django.utils.text import normalize_newlines

from ..errors import Invalid

# Control characters other than tabs and line ends, and what neither UTF-8 nor XML allows.
UNPRINTABLE = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")


def validate(instance: Model, values: Mapping[str, Any]) -> None:
    """Checks values as the model's form would, and sets them on the instance, which is not saved."""
    values = {
        name: tidy_spacing(instance, name, value) if isinstance(value, str) else value
        for name, value in values.items()
    }
    form_class = modelform_factory(type(instance), fields=list(values), formfield_callback=form_field)
    form = form_class(values, instance=instance)
    problems = [f"{name}: {message}" for name, messages in form.errors.items() for message in messages]
    problems += [
        f"{name}: Control characters and broken Unicode are not allowed."
        for name, value in values.items()
        if isinstance(value, str) and value != storable(value) and name not in form.errors
    ]
    if problems:
        raise Invalid(" ".join(problems))


def form_field(field: Field, **options: Any) -> Any:
    if isinstance(field, URLField):
        options["assume_scheme"] = "https"
    return field.formfield(**options)


def tidy_spacing(instance: Model, name: str, text: str) -> str:
    """Spacing must not make two methods of one. Paragraphs keep theirs, with one character a line break."""
    is_one_line = isinstance(instance._meta.get_field(name), CharField)
    return " ".join(text.split()) if is_one_line else normalize_newlines(text)


def storable(text: str) -> str:
    """The text with a question mark for each character that a database or an export cannot take."""
    return UNPRINTABLE.sub("?", text)
