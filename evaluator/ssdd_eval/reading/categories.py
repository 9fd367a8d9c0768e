"""Finds the rows of the class that is scored, in a file that may hold several."""

from collections.abc import Collection

import numpy as np

from ..arrays import Bools
from ..datasets import model
from ..errors import Refusal
from .rows import Category, Numbering, Rows
from .wording import a_few, quote


def rows_of_category(rows: Rows, chosen: model.Category | None) -> tuple[Bools | None, list[str]]:
    """Which rows count, or None for all, and any warning. `chosen` is the dataset's, if it has several."""
    written = set(rows.categories)
    meanings = {category: _meaning(category) for category in written if category is not None}
    present = set(meanings.values())
    if not present or (len(present) == 1 and chosen is None):
        return None, []
    listed = a_few(sorted(present, key=str))
    if chosen is None:
        raise Refusal(
            f"The file has several categories ({listed}), but ships are the only one. "
            "Keep only the rows of your ship class."
        )
    possible = _possible_spellings(present, rows.numbering, chosen)
    if len(present) == 1:
        # A model that was trained on this class alone calls it 0 or 1.
        if present & {0, 1, *possible}:
            return None, []
        return None, [f"The file's only category is {listed}. Its rows were scored as {quote(chosen.name)}."]
    if None in written:
        raise Refusal(
            f"{rows.where(rows.categories.index(None))} has no category, but other rows have several."
        )
    if not possible:
        raise Refusal(
            f"The file's categories are numbers ({listed}), but the dataset's classes have only names. "
            f"Keep only the rows of {quote(chosen.name)}, or give class names."
        )
    if len(possible) > 1:
        raise Refusal(
            f"The file's categories ({listed}) do not show how they are numbered, so {quote(chosen.name)} "
            f"may be {' or '.join(map(str, sorted(possible)))}. Keep only its rows, or give class names."
        )
    if not present & possible:
        raise Refusal(
            f"None of the file's categories ({listed}) is {quote(chosen.name)} ({a_few(possible)})."
        )
    counted = {category for category, meaning in meanings.items() if meaning in possible}
    return np.fromiter(map(counted.__contains__, rows.categories), bool, len(rows.categories)), []


def _meaning(category: Category) -> Category:
    """A number, or a name in lower case."""
    try:
        number = float(category)
    except ValueError, OverflowError:
        return str(category).lower()
    return int(number) if number.is_integer() else str(number)


def _possible_spellings(
    present: Collection[Category], numbering: Numbering, chosen: model.Category
) -> set[Category]:
    """What the chosen class may be called in a file with these categories."""
    own_id = None if chosen.id is None else _meaning(chosen.id)
    if any(isinstance(category, str) for category in present):
        return {own_id if isinstance(own_id, str) and own_id in present else chosen.name.lower()}
    if own_id is None or chosen.index is None:  # VOC's and DOTA's classes have only names
        return set()
    if numbering == "positions":
        return {chosen.index}
    if numbering == "ids" and own_id != chosen.index and 0 not in present:
        return {own_id}
    # Tools count from 0 or from 1, which the first or the last class gives away.
    possible: set[Category] = {
        chosen.index + first
        for first in (0, 1)
        if all(category in range(first, first + len(chosen.names)) for category in present)
    }
    has_own_ids = own_id not in (chosen.index, chosen.index + 1)
    return possible | {own_id} if not possible or (has_own_ids and own_id in present) else possible
