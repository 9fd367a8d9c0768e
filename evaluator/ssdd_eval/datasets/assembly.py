"""From the label files of any layout but the release's to a test and a training split."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial

from ..errors import DatasetError
from .about import About
from .categories import find_category, of_category
from .coco import CocoFile, to_split
from .contents import Contents
from .files import Files
from .model import LABEL_KINDS, Category, Split
from .subsets import scene_lists


@dataclass(frozen=True)
class Part:
    """The training or validation images. Scoring does not need their labels, so those may be read later."""

    names: Sequence[str]
    labels: CocoFile | Callable[[], CocoFile]

    def read(self) -> CocoFile:
        return self.labels if isinstance(self.labels, CocoFile) else self.labels()


@dataclass(frozen=True)
class Layout:
    """What the reader of a layout has found."""

    test: CocoFile
    train: Part | None
    val: Part | None
    image_paths: Mapping[str, str]
    notes: list[str] = field(default_factory=list)
    kinds: Collection[str] = tuple(LABEL_KINDS)  # those that its labels may be meant as
    numbers_its_classes: bool = True


def assemble(files: Files, layout: Layout, about: About, boxes_have_own_area: bool) -> Contents:
    category, class_name = None, None
    if isinstance(about.category, Category):
        category = about.category
    elif about.category is not None:
        chosen = find_category(layout.test, about.category, layout.numbers_its_classes)
        category, class_name = chosen if len(chosen.names) > 1 else None, chosen.name
    test = of_category(layout.test, class_name)

    train_names = list(layout.train.names) if layout.train else []
    # Many sets give their test or training images as validation images too.
    others = {*test.images, *train_names}
    val_names = (
        [name for name in layout.val.names if name not in others] if layout.val and train_names else []
    )
    train_names += val_names

    parts = [part for part in (layout.train, layout.val if val_names else None) if part]
    at_hand = [of_category(part.labels, class_name) for part in parts if isinstance(part.labels, CocoFile)]
    wanted = [kind for kind in LABEL_KINDS if kind in (about.tasks or layout.kinds)]
    kinds, notes = _kinds_of([test, *at_hand], wanted)
    if not test.ships or not kinds:
        raise DatasetError(f"{test.where} needs ships that all have a bbox, or all have polygons.")
    load_train = partial(_load_train, parts, set(val_names), class_name, kinds, boxes_have_own_area)
    return Contents(
        test=to_split(dict.fromkeys(kinds, test), boxes_have_own_area),
        train_names=train_names,
        load_train=load_train if train_names else None,
        image_paths={
            name: layout.image_paths[name]
            for name in (*test.images, *train_names)
            if name in layout.image_paths
        },
        lists=scene_lists(files, list(test.images)),
        notes=[*layout.notes, *notes],
        category=category,
        val_names=tuple(val_names),
    )


def _kinds_of(label_files: Sequence[CocoFile], wanted: Sequence[str]) -> tuple[list[str], list[str]]:
    """The kinds of label that every ship has, and a note on each that only some have."""
    kinds, notes = [], []
    ships = [ship for coco in label_files for ship in coco.ships]
    for kind in wanted:
        lacking = sum(not ship.has(kind) for ship in ships)
        if not lacking:
            kinds.append(kind)
        elif lacking < len(ships):
            notes.append(f"There is no {kind} task: {lacking} ships lack such a label.")
    return kinds, notes


def _load_train(
    parts: Sequence[Part],
    val_names: Collection[str],
    class_name: str | None,
    kinds: Sequence[str],
    boxes_have_own_area: bool,
) -> Split:
    train, *others = (of_category(part.read(), class_name) for part in parts)
    for val in others:
        train = train.joined(val.of_images(val_names))
    return to_split(dict.fromkeys(kinds, train), boxes_have_own_area)
