"""A dataset in memory, whatever it was loaded from."""

import hashlib
import json
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import astuple, dataclass, field, replace
from functools import cached_property, partial
from itertools import compress
from posixpath import basename

import numpy as np

from ..arrays import Bools, Floats, Ints
from ..errors import DatasetError
from ..geometry import Boxes, Masks, Quads, Shapes
from ..protocol import MAX_PER_IMAGE
from .files import Files
from .names import choose
from .standards import CAUTIOUS_HOLD_LIMITS, SSDD_HOLD_LIMITS, SSDD_SIZE_EDGES, HoldLimits, SizeEdges

SSDD = "ssdd"  # only the official release, or a named correction of it, can be loaded under this name
TRUNCATED = "The polygons are truncated to integers, so mask scores differ a little from a full download's."


@dataclass(frozen=True)
class LabelKind:
    make_shapes: Callable[[list, Ints], Shapes]  # from `Labels.numbers`, and the size of each ship's image
    has_polygons: bool = False  # they are kept beside the shapes


LABEL_KINDS = {
    "bbox": LabelKind(lambda numbers, _: Boxes(np.array(numbers, dtype=float).reshape(-1, 4))),
    "rbox": LabelKind(lambda numbers, _: Quads.hulls(np.array(numbers, dtype=float).reshape(-1, 8))),
    "segm": LabelKind(Masks.from_polygons, has_polygons=True),
}


@dataclass(frozen=True)
class Category:
    """The class that is scored, in a set that has several."""

    name: str
    id: int | str | None  # COCO's category_id; None, like the index, if the set does not number its classes
    index: int | None  # among `names`, as a model numbers them
    names: tuple[str, ...]


@dataclass(frozen=True, eq=False)
class Crowds:
    """Regions whose ships are not labelled one by one. A detection that lies in one is not counted."""

    image: Ints
    shapes: Shapes
    place: Ints  # how many of its image's ships are listed before each, which breaks ties

    def of_images(self, chosen: Bools) -> Crowds | None:
        rows = np.flatnonzero(chosen[self.image])
        image = (np.cumsum(chosen) - 1)[self.image[rows]]
        return Crowds(image, self.shapes.take(rows), self.place[rows]) if len(rows) else None

    def numbers(self) -> list:
        """As `Labels.numbers`, but a mask is its compressed run lengths."""
        if isinstance(self.shapes, Masks):
            return [counts.decode() for counts in self.shapes.counts]
        return self.shapes.numbers()


@dataclass(frozen=True, eq=False)
class Labels:
    """One kind of label for each ship, ordered by image and then as in the label file."""

    image: Ints  # index into the split's images
    shapes: Shapes
    area: Floats  # decides the size bin; it is the label file's own, if that gives one
    polygons: Sequence[Sequence[Sequence[float]]] | None = None  # masks only: each ship's flat x, y rings
    crowds: Crowds | None = None  # they are not among the ships

    def of_images(self, chosen: Bools) -> Labels:
        rows = np.flatnonzero(chosen[self.image])
        polygons = None if self.polygons is None else [self.polygons[row] for row in rows.tolist()]
        image = (np.cumsum(chosen) - 1)[self.image[rows]]
        crowds = self.crowds and self.crowds.of_images(chosen)
        return Labels(image, self.shapes.take(rows), self.area[rows], polygons, crowds)

    def rows_by_image(self, images: int) -> list[range]:
        starts = np.searchsorted(self.image, np.arange(images + 1)).tolist()
        return [range(starts[index], starts[index + 1]) for index in range(images)]

    def numbers(self) -> list:
        """Each ship as plain lists: x, y, width and height, eight corner coordinates, or rings."""
        return self.shapes.numbers() if self.polygons is None else list(self.polygons)

    def outline(self, ship: int) -> Sequence[Sequence[float]]:
        """As it was labelled: rings, each a flat list of x and y."""
        return self.shapes.outline(ship) if self.polygons is None else self.polygons[ship]


@dataclass(frozen=True, eq=False)
class Split:
    """Images in the order of their ids, which is also the order of detections with equal scores."""

    names: tuple[str, ...]  # without the extension: "000009"
    ids: Ints  # COCO image ids
    size: Ints  # width and height of each image
    labels: Mapping[str, Labels]  # by label kind
    text_ids: tuple[str, ...] = ()  # the label file's own ids, if they are texts; `ids` are then made up

    def of_images(self, chosen: Bools) -> Split:
        names, text_ids = tuple(compress(self.names, chosen)), tuple(compress(self.text_ids, chosen))
        labels = {kind: labels.of_images(chosen) for kind, labels in self.labels.items()}
        return Split(names, self.ids[chosen], self.size[chosen], labels, text_ids)

    def of_kinds(self, kinds: Collection[str]) -> Split:
        return replace(self, labels={kind: labels for kind, labels in self.labels.items() if kind in kinds})

    def without_ships(self, kinds: Iterable[str]) -> Split:
        return replace(self, labels={kind: make_labels(kind, [], [], self.size) for kind in kinds})


@dataclass(frozen=True, eq=False)
class Dataset:
    """The images' names, labels and subsets. `load_dataset` makes one.

    Example:
        >>> demo.test.names[:2], len(demo.train.names)
        (('000001', '000009'), 120)
        >>> list(demo.subsets)
        ['all', 'inshore', 'offshore', 'dense_small', 'dense_berthed', 'unseen']
    """

    name: str
    test: Split = field(repr=False)
    subsets: Mapping[str, Bools] = field(repr=False)  # over the test images; "all" comes first
    # Scoring needs no training labels, and they are four fifths of the files.
    load_train: Callable[[], Split] | None = field(default=None, repr=False)
    title: str = ""
    synthetic: bool = False
    correction: str = ""  # what the operator changed in the official labels
    truncated: bool = False  # every polygon point is an integer, which the official ones are not
    notes: tuple[str, ...] = ()  # what the source lacks, in sentences
    # By label kind, where the dataset has other size bins than SSDD's.
    own_size_edges: Mapping[str, SizeEdges] = field(default_factory=dict, repr=False)
    subset_rules: Mapping[str, str] = field(default_factory=dict, repr=False)  # how each was chosen
    image_paths: Mapping[str, str] = field(default_factory=dict, repr=False)  # by name, within `files`
    files: Files | None = field(default=None, repr=False)
    # The id, by name, of each test image that earlier labels had and these lack. In no hash or snapshot.
    withdrawn: Mapping[str, int] = field(default_factory=dict, repr=False)
    # Files are read against `without_labels`, so that no refusal or warning depends on a label.
    labels_hidden: bool = False
    has_test_labels: bool = True  # False for what entrants get, whose test split has no ships
    # Where `test` is one part of the test images: all of them, with no labels.
    all_parts: Split | None = field(default=None, repr=False)
    max_detections: int = field(default=MAX_PER_IMAGE, repr=False)  # so many of each image's best count
    category: Category | None = field(default=None, repr=False)
    val_names: tuple[str, ...] = field(default=(), repr=False)  # the training images that it sets aside

    @cached_property
    def train(self) -> Split:
        if self.load_train is None:
            return self.test.of_images(np.zeros(len(self.test.names), dtype=bool))
        return self.load_train()

    @property
    def test_images(self) -> Split:
        """Those that a file may name. If `test` is one part of them, only that part is scored."""
        return self.all_parts or self.test

    @cached_property
    def without_labels(self) -> Dataset:
        """All that may be known when the test labels are hidden. What is not named here is left out."""
        images = self.test_images
        return Dataset(
            name=self.name,
            title=self.title,
            synthetic=self.synthetic,
            test=images.without_ships(self.label_kinds),
            subsets={"all": np.ones(len(images.names), dtype=bool)},
            load_train=self.load_train,
            own_size_edges=self.own_size_edges,
            image_paths=self.image_paths,
            files=self.files,
            withdrawn=self.withdrawn,
            max_detections=self.max_detections,
            category=self.category,
            val_names=self.val_names,
            labels_hidden=True,
            has_test_labels=False,
        )

    @property
    def scored_images(self) -> Bools:
        """Which of `test_images` are in `test`."""
        return np.isin(self.test_images.ids, self.test.ids)

    def __getstate__(self) -> dict[str, object]:
        """A copy for another process loads the training labels again, if it ever needs them."""
        return {name: value for name, value in vars(self).items() if name != "train"}

    @property
    def is_ssdd(self) -> bool:
        return self.name == SSDD

    @property
    def label_kinds(self) -> tuple[str, ...]:
        return tuple(kind for kind in LABEL_KINDS if kind in self.test.labels)

    def labels(self, kind: str) -> Labels:
        """The test labels. Raises DatasetError, naming the kinds that it has, if it lacks this one."""
        if kind not in self.test.labels:
            has = ", ".join(self.label_kinds)
            lacks = f"The dataset {self.name} has no labels for the task {kind}. It has: {has}."
            raise DatasetError(" ".join([lacks, *self.why_it_lacks(kind)]))
        return self.test.labels[kind]

    def why_it_lacks(self, kind: str) -> list[str]:
        return [note for note in self.notes if note.startswith(f"There is no {kind} task")]

    def is_truncated(self, kind: str) -> bool:
        return self.truncated and LABEL_KINDS[kind].has_polygons

    def notes_on(self, kind: str) -> list[str]:
        notes = [note for note in self.notes if note != TRUNCATED or self.is_truncated(kind)]
        return [*notes, *self.own_rules]

    @property
    def own_rules(self) -> list[str]:
        """Where it departs from the protocol, in sentences."""
        if self.max_detections == MAX_PER_IMAGE:
            return []
        return [f"The best {self.max_detections:,} detections of each image count, not {MAX_PER_IMAGE}."]

    def size_edges(self, kind: str) -> SizeEdges:
        return self.own_size_edges.get(kind, SSDD_SIZE_EDGES[kind])

    def hold_limits(self, kind: str) -> HoldLimits:
        return (SSDD_HOLD_LIMITS if self.is_ssdd else CAUTIOUS_HOLD_LIMITS)[kind]

    def label_hash(self, kind: str) -> str:
        """Hex SHA-256 of the test labels of that kind, and the images' names and sizes."""
        labels = self.labels(kind)
        if kind not in self._label_hashes:
            self._label_hashes[kind] = _hash_labels(self.test, labels)
        return self._label_hashes[kind]

    def version(self, kind: str) -> str:
        """Hex SHA-256 of all that a score depends on: the labels, the subsets and the set's own rules."""
        subsets = [name.encode() + b"\0" + self.subsets[name].tobytes() for name in sorted(self.subsets)]
        parts = [self.label_hash(kind).encode(), *subsets]
        # SSDD's bins add nothing, so that the versions which sites have stored stay valid.
        if self.size_edges(kind) != SSDD_SIZE_EDGES[kind]:
            parts.append(np.array(self.size_edges(kind), dtype="<f8").tobytes())
        if images := self.all_parts:
            parts += ["\n".join(images.names).encode(), images.size.astype("<i8").tobytes()]
        if self.max_detections != MAX_PER_IMAGE:
            parts.append(f"best {self.max_detections}".encode())
        if self.category:
            parts.append(json.dumps(astuple(self.category)).encode())
        if text_ids := self.test_images.text_ids:
            parts.append(json.dumps(text_ids).encode())
        return _sha256(parts)

    def has_same_subsets(self, other: Dataset) -> bool:
        return self.subsets.keys() == other.subsets.keys() and all(
            np.array_equal(images, other.subsets[name]) for name, images in self.subsets.items()
        )

    def image_file_name(self, name: str) -> str:
        """Such as "000009.jpg", also where the pixels are not at hand."""
        return basename(self.image_paths.get(name, f"{name}.jpg"))

    def has_image(self, name: str) -> bool:
        return self.files is not None and name in self.image_paths

    def read_image(self, name: str) -> bytes:
        """The file of a test or training image, as it is stored.

        Args:
            name: One of `test.names` or `train.names`.

        Example:
            >>> from io import BytesIO
            >>> from PIL import Image
            >>> Image.open(BytesIO(demo.read_image("000001"))).format
            'JPEG'
        """
        if self.files is None or name not in self.image_paths:
            raise DatasetError(f"The dataset {self.name} has no file for the image {name}.")
        return self.files.read(self.image_paths[name])

    def holdout(self, names: Iterable[str | int]) -> Dataset:
        """The dataset whose test split is these training images, and whose training split is the rest.

        Args:
            names: Training images, each as a name, a file name, or the number that is its name.

        Example:
            >>> held_out = demo.holdout(demo.train.names[::4])
            >>> len(held_out.train.names), len(held_out.test.names)
            (90, 30)
        """
        chosen = choose(names, self.train.names, "The held-out list", "training")
        if not chosen.any():
            raise DatasetError("The held-out list names no image.")
        return replace(
            self,
            name=f"{self.name}-holdout",
            title=f"{self.title}, held-out training images",
            test=self.train.of_images(chosen),
            load_train=partial(self.train.of_images, ~chosen),
            subsets={"all": np.ones(chosen.sum(), dtype=bool)},
            subset_rules={"all": "The held-out training images."},
            withdrawn={},
            labels_hidden=False,
            has_test_labels=True,
            all_parts=None,
            val_names=(),
        )

    @cached_property
    def _label_hashes(self) -> dict[str, str]:
        return {}


def make_labels(
    kind: str,
    image: Sequence[int],
    numbers: list,
    size: Ints,
    area: Sequence[float] = (),
    crowds: Crowds | None = None,
) -> Labels:
    """The reverse of `Labels.numbers`. `size` is the split's. An `area` of NaN stands for the shape's."""
    index = np.array(image, dtype=np.int64)
    shapes = LABEL_KINDS[kind].make_shapes(numbers, size[index])
    areas = np.where(np.isnan(area), shapes.area, area) if len(area) else shapes.area
    return Labels(index, shapes, areas, numbers if LABEL_KINDS[kind].has_polygons else None, crowds)


def make_crowds(
    kind: str, image: Sequence[int], numbers: list, size: Ints, place: Sequence[int]
) -> Crowds | None:
    """The reverse of `Crowds.numbers`."""
    if not numbers:
        return None
    index = np.array(image, dtype=np.int64)
    shapes: Shapes
    if LABEL_KINDS[kind].has_polygons:
        shapes = Masks.from_counts([counts.encode() for counts in numbers], size[index])
    else:
        shapes = LABEL_KINDS[kind].make_shapes(numbers, size[index])
    return Crowds(index, shapes, np.array(place, dtype=np.int64))


def _hash_labels(split: Split, labels: Labels) -> str:
    names, shapes = "\n".join(split.names).encode(), labels.shapes.to_bytes()
    arrays = (split.size.astype("<i8"), labels.image.astype("<i8"), labels.area.astype("<f8"))
    parts = [names, shapes, *(array.tobytes() for array in arrays)]
    if crowds := labels.crowds:
        parts += [crowds.shapes.to_bytes(), np.stack([crowds.image, crowds.place]).astype("<i8").tobytes()]
    return _sha256(parts)


def _sha256(parts: Iterable[bytes]) -> str:
    return hashlib.sha256(b"".join(hashlib.sha256(part).digest() for part in parts)).hexdigest()
