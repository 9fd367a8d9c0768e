from collections.abc import Mapping
from typing import Any

from django.db.models import Model
from django.forms import modelform_factory

from ..errors import Invalid


def validate(row: Model, values: Mapping[str, Any]) -> None:
    """Check values as a form on the row's model would, and set them on the row, which is not saved."""
    form = modelform_factory(type(row), fields=list(values))(values, instance=row)
    problems = [f"{name}: {message}" for name, messages in form.errors.items() for message in messages]
    # JSON can carry half of a surrogate pair, which no database can store.
    problems += [
        f"{name}: This is not valid Unicode."
        for name, value in values.items()
        if isinstance(value, str) and value != storable(value) and name not in form.errors
    ]
    if problems:
        raise Invalid(" ".join(problems))


def storable(text: str) -> str:
    return text.replace("\0", "?").encode(errors="replace").decode()
