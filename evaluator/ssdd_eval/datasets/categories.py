"""One class is scored. These pick it from a set that labels several."""

from dataclasses import replace

from ..errors import DatasetError
from ..options import option
from .coco import CocoFile
from .model import Category
from .names import some

NAMES_SHOWN = 20


def of_category(coco: CocoFile, name: str | None) -> CocoFile:
    """Only the annotations of the class with that name. With no name, there must be only one class."""
    classes = _classes(coco)
    if name is not None:
        ids = {id_ for id_, own in classes.items() if own.casefold() == name.casefold()}
        return replace(coco, annotations=[ship for ship in coco.annotations if ship.category_id in ids])
    used = {ship.category_id for ship in coco.annotations}
    if len(used) > 1:
        listed = some((own for id_, own in classes.items() if id_ in used), NAMES_SHOWN)
        raise DatasetError(
            f"{coco.where} labels several categories ({listed}). Only one is scored: choose it "
            f"({option('category')})."
        )
    return coco


def find_category(coco: CocoFile, wanted: str | int, numbered: bool) -> Category:
    """By its name in any letter case, or else by its id. `numbered` says that the set orders its classes."""
    classes, text = _classes(coco), str(wanted).strip().casefold()
    ids = [id_ for id_, name in classes.items() if name.casefold() == text]
    ids = ids or [id_ for id_ in classes if str(id_) == text]
    if not ids:
        raise DatasetError(
            f"{coco.where} has no category {wanted}. It has: {some(classes.values(), NAMES_SHOWN)}."
        )
    # Roboflow lists a parent class, which has no labels, under the same name.
    used = {ship.category_id for ship in coco.annotations}
    id_ = next((one for one in ids if one in used), ids[0])
    if not numbered:
        return Category(classes[id_], None, None, tuple(classes.values()))
    return Category(classes[id_], id_, list(classes).index(id_), tuple(classes.values()))


def _classes(coco: CocoFile) -> dict[int | str, str]:
    """The names by id, in the order of the ids. A class that the file does not name goes by its id."""
    used = {ship.category_id for ship in coco.annotations if ship.category_id is not None}
    ids = sorted(used.union(coco.categories), key=lambda id_: (isinstance(id_, str), id_))
    return {id_: coco.categories.get(id_, str(id_)) for id_ in ids}
