"""What the site's forms and the admin's have in common."""

from typing import Any

from django import forms
from django.core.exceptions import ValidationError
from django.http import QueryDict
from django.utils.functional import cached_property
from django.utils.safestring import SafeString
from django.utils.text import normalize_newlines

from .services.validation import storable

CHANGED_SINCE = "Since you opened this page, this was changed to “{}”. Save again to replace that."


class PlainText(forms.BaseForm):
    """Refuses control characters. A line break is one character, though browsers send it as two."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        if isinstance(self.data, QueryDict):
            sent, self.data = self.data, QueryDict(mutable=True)
            for name, values in sent.lists():
                self.data.setlist(name, [normalize_newlines(value) for value in values])

    def clean(self) -> dict[str, Any] | None:
        for name, value in list(self.cleaned_data.items()):
            if isinstance(value, str) and value != storable(value):
                self.add_error(name, "Control characters are not allowed.")
        return super().clean()


class FieldWithShownValue(forms.BoundField):
    form: ChangesOnly

    def as_hidden(self, attrs: Any = None, **kwargs: Any) -> SafeString:
        if not kwargs.get("only_initial"):
            return super().as_hidden(attrs, **kwargs)
        # After a refusal, Django would take the typed value of a list or a date for the shown one.
        shown = self.form.shown.get(self.name, self.field.prepare_value(self.initial))
        return self.field.hidden_widget().render(self.html_initial_name, shown)


class ChangesOnly(PlainText, forms.ModelForm):
    """Edits a record that others may have changed since the page was opened.

    The page sends back the value that it showed in each field. A field that its user left alone is cleaned
    to the stored value, and is not in `changed_data`. A field that both have changed, to different values,
    is refused once. Read the instance and save `changes()` under one lock.
    """

    bound_field_class = FieldWithShownValue

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.shown: dict[str, Any] = {}
        if not self.instance._state.adding:
            for field in self.fields.values():
                secret_or_file = isinstance(field.widget, forms.PasswordInput | forms.FileInput)
                field.show_hidden_initial = not (field.disabled or secret_or_file)

    def changes(self) -> dict[str, Any]:
        return {name: self.cleaned_data[name] for name in self.changed_data}

    @cached_property
    def changed_data(self) -> list[str]:
        return [field.name for field in self if self.was_edited(field) and differs(field, field.data)]

    def full_clean(self) -> None:
        if not self.is_bound:
            return super().full_clean()
        self.shown = shown_values(self)
        left_alone = [self[name].field for name in self.shown if not self.was_edited(self[name])]
        for field in left_alone:
            field.disabled = True  # Django cleans a disabled field to its stored value
        super().full_clean()
        for field in left_alone:
            field.disabled = False
        for name in self.changed_data:
            if name in self.shown and differs(self[name], self.shown[name]):
                self.add_error(name, CHANGED_SINCE.format(stored_in_words(self[name])))
                del self.shown[name]  # the refusal shows the stored value

    def was_edited(self, field: forms.BoundField) -> bool:
        if field.name not in self.shown:
            return True
        shown = self.shown[field.name]
        try:
            # A date and time has two inputs, and compares them one by one.
            before = shown if isinstance(field.field, forms.MultiValueField) else field.field.to_python(shown)
        except ValidationError:
            return True
        return field.field.has_changed(field.field.prepare_value(before), field.data)


def shown_values(form: forms.BaseForm) -> dict[str, Any]:
    data, files, shown = form.data, form.files, {}
    for field in form:
        widget, name = field.field.hidden_widget(), field.html_initial_name
        is_list = isinstance(widget, forms.MultipleHiddenInput)  # an empty one sends nothing
        if field.field.show_hidden_initial and (
            is_list or not widget.value_omitted_from_data(data, files, name)
        ):
            shown[field.name] = widget.value_from_datadict(data, files, name)
    return shown


def differs(field: forms.BoundField, sent: Any) -> bool:
    """Whether a value from the page is another than the stored one."""
    stored = field.initial
    if isinstance(stored, str):
        stored = normalize_newlines(stored).strip()
    return field.field.has_changed(stored, sent)


def stored_in_words(field: forms.BoundField) -> str:
    labels = {str(value): label for value, label in getattr(field.field.widget, "choices", ())}
    labels = {"True": "Yes", "False": "No", "None": labels.get("", "")} | labels
    values = field.initial if isinstance(field.initial, list) else [field.initial]
    return ", ".join(str(labels.get(str(value), value)) for value in values)
