"""The layout of the official release, with any of its variants."""

from functools import partial

from ..errors import DatasetError
from .categories import of_category
from .coco import read_coco
from .contents import Contents, LabelledImage, make_split
from .files import Files
from .model import Split
from .names import IMAGE_SUFFIX, image_name, number_in, parse_list, some
from .voc import XML_READERS, read_xml

VARIANTS = ("BBox_SSDD", "RBox_SSDD", "PSeg_SSDD", "BBox_RBox_PSeg_SSDD")
COCO_FOLDER = "BBox_RBox_PSeg_SSDD/coco_style/annotations"
LABEL_FOLDERS = {
    "bbox": "BBox_SSDD/voc_style/Annotations",
    "rbox": "RBox_SSDD/voc_style/Annotations",
    "segm": COCO_FOLDER,
}
LISTS = "voc_style/ImageSets/Main"
# Named one by one: the JPEGImages_*_GT folders beside them have the labels drawn on the pixels.
IMAGE_FOLDERS = (
    "voc_style/JPEGImages",
    "voc_style/JPEGImages_test",
    "voc_style/JPEGImages_train",
    "coco_style/images/test",
    "coco_style/images/train",
)


def is_release(files: Files) -> bool:
    return any(variant in VARIANTS for variant in files.children())


def read_release(files: Files) -> Contents:
    kinds = [kind for kind, folder in LABEL_FOLDERS.items() if files.children(folder)]
    if not kinds:
        raise DatasetError(f"{files.where()} has no labels. Looked in {', '.join(LABEL_FOLDERS.values())}.")
    test, train = _split_list(files, "test"), _split_list(files, "train")
    notes = [
        f"There is no {kind} task: {folder} is missing."
        for kind, folder in LABEL_FOLDERS.items()
        if kind not in kinds
    ]
    lists = {}
    for subset in ("inshore", "offshore"):
        if (names := _find_list(files, f"test_{subset}")) is None:
            notes.append(f"There is no {subset} subset: {LISTS}/test_{subset}.txt is missing.")
        else:
            lists[subset] = names
    ids = _number_images([*test, *train])
    return Contents(
        test=_read_split(files, kinds, "test", {name: ids[name] for name in test}),
        train_names=train,
        load_train=partial(_read_split, files, kinds, "train", {name: ids[name] for name in train}),
        image_paths=_find_images(files, {*test, *train}),
        lists=lists,
        notes=notes,
    )


def _split_list(files: Files, split: str) -> list[str]:
    names = _find_list(files, split)
    if names is None:
        raise DatasetError(
            f"{files.where()} has no list of its {split} images: {LISTS}/{split}.txt is missing."
        )
    return names


def _find_list(files: Files, part: str) -> list[str] | None:
    """Every variant has its own copy, and the copies must agree."""
    paths = [
        f"{variant}/{LISTS}/{part}.txt"
        for variant in VARIANTS
        if f"{part}.txt" in files.children(f"{variant}/{LISTS}")
    ]
    lists = [parse_list(files.read(path), files.where(path)) for path in paths]
    for path, names in zip(paths, lists, strict=True):
        if differing := set(names).symmetric_difference(lists[0]):
            raise DatasetError(
                f"{files.where(paths[0])} and {files.where(path)} disagree on {some(sorted(differing))}."
            )
    if lists:
        return lists[0]
    if f"{part}.json" in files.children(COCO_FOLDER):
        return list(read_coco(files, f"{COCO_FOLDER}/{part}.json").images)
    return None


def _number_images(names: list[str]) -> dict[str, int]:
    """An image's id is the number that is its name, where every image has its own."""
    numbers = {name: number for name in names if (number := number_in(name)) is not None}
    if len(set(numbers.values())) == len(set(names)):
        return numbers
    return {name: number for number, name in enumerate(sorted(names), start=1)}


def _read_split(files: Files, kinds: list[str], split: str, ids: dict[str, int]) -> Split:
    names = sorted(ids, key=ids.__getitem__)
    labelled = {kind: _read_labels(files, kind, split, names) for kind in kinds}
    return make_split(names, [ids[name] for name in names], labelled)


def _read_labels(files: Files, kind: str, split: str, names: list[str]) -> list[LabelledImage]:
    folder = LABEL_FOLDERS[kind]
    if kind not in XML_READERS:
        coco = of_category(read_coco(files, f"{folder}/{split}.json"), None)
        if differing := set(names).symmetric_difference(coco.images):
            raise DatasetError(
                f"{coco.where} and the list of {split} images disagree on {some(sorted(differing))}."
            )
        labelled = coco.labelled(kind)
        return [labelled[name] for name in names]
    if missing := {f"{name}.xml" for name in names}.difference(files.children(folder)):
        raise DatasetError(f"{files.where(folder)} is missing the {split} labels {some(sorted(missing))}.")
    return [read_xml(files, f"{folder}/{name}.xml", kind) for name in names]


def _find_images(files: Files, names: set[str]) -> dict[str, str]:
    paths: dict[str, str] = {}
    for folder in (f"{variant}/{folder}" for variant in VARIANTS for folder in IMAGE_FOLDERS):
        for file in filter(IMAGE_SUFFIX.search, files.children(folder)):
            if (name := image_name(file)) in names:
                paths.setdefault(name, f"{folder}/{file}")
        if len(paths) == len(names):
            break
    return paths
