"""Finds an image by its name or by its id. A name is never taken for an id."""

import re
from collections.abc import Callable, Collection, Sequence
from functools import cache, cached_property
from typing import NamedTuple

from ..datasets.model import Dataset
from ..datasets.names import IMAGE_SUFFIX, number_in, where_unique
from ..errors import Refusal
from ..options import option
from .wording import quote

ROBOFLOW_SUFFIX = re.compile(r"_(?:jpe?g|png|bmp|tiff?|webp)\.rf\.[0-9a-z]+$", re.IGNORECASE)
LONGEST_NAME = 255


class ImageIndex:
    """`other_names` gives the names of the dataset's other images, which must not pass for these."""

    def __init__(
        self,
        names: Sequence[str],
        ids: Sequence[int],
        other_names: Callable[[], Collection[str]] = tuple,
        text_ids: Sequence[str] = (),
    ) -> None:
        self.names = names
        self._other_names = cache(lambda: set(other_names()))
        self._by_name = {name: image for image, name in enumerate(names)}
        self._by_id = where_unique(ids)
        self._ids = ids
        self.name_by_text_id = dict(zip(text_ids, names, strict=False))  # withdrawn images have none

    @classmethod
    def of_test_split(cls, dataset: Dataset) -> ImageIndex:
        """The test images, and after them the withdrawn ones."""
        test = dataset.test
        withdrawn = {name: id_ for name, id_ in dataset.withdrawn.items() if name not in test.names}
        return cls(
            [*test.names, *withdrawn],
            [*test.ids.tolist(), *withdrawn.values()],
            lambda: dataset.train.names,
            test.text_ids,
        )

    def find(self, id_or_name: int | str) -> int | None:
        return self.by_id(id_or_name) if isinstance(id_or_name, int) else self.by_name(id_or_name)

    def by_name(self, path: str) -> int | None:
        """Letter case and leading zeros may differ, where that leaves only one image to be meant."""
        spellings = name_spellings(path)
        for name in spellings:
            if name in self._by_name:
                return self._by_name[name]
        for name in spellings:
            image = self._by_lower_case.get(name.lower(), self.by_number_in_name(number_in(name)))
            if image is not None and self._other_names().isdisjoint(spellings):
                return image
        return None

    def by_number_in_name(self, number: int | None) -> int | None:
        return None if number is None else self._by_number.get(number)

    def by_id(self, id_: int) -> int | None:
        if id_ not in self._by_id and id_ in self._shared_ids:
            names = [quote(name) for name, other in zip(self.names, self._ids, strict=True) if other == id_]
            raise Refusal(
                f"The image id {id_} has meant {' and '.join(names)} in different versions of the labels. "
                "Give each row a file_name, or add the COCO annotation file that you tested with "
                f"({option('id_map')})."
            )
        return self._by_id.get(id_)

    @cached_property
    def _by_lower_case(self) -> dict[str, int]:
        return where_unique([name.lower() for name in self.names])

    @cached_property
    def _by_number(self) -> dict[int | None, int]:
        return where_unique([number_in(name) for name in self.names])

    @cached_property
    def _shared_ids(self) -> set[int]:
        return set(self._ids).difference(self._by_id)


class FirstRulesIndex(ImageIndex):
    """For a file that was accepted under the first rules, whose score and pages must stay as they are.

    Those rules ignore letter case, and try a name that is a number as an id.
    """

    def by_name(self, path: str) -> int | None:
        whole, _, bare = name_spellings(path.lower())
        for name in (whole, bare):
            if name in self._last_by_lower_case:
                return self._last_by_lower_case[name]
        return self.by_id(int(bare)) if bare.isascii() and bare.isdigit() else None

    @cached_property
    def _last_by_lower_case(self) -> dict[str, int]:
        return {name.lower(): image for image, name in enumerate(self.names)}


class Spellings(NamedTuple):
    whole: str  # the file's name, without its folders
    stem: str  # also without its extension
    bare: str  # also without what Roboflow adds


def name_spellings(path: str) -> Spellings:
    whole = path[-LONGEST_NAME:].strip().replace("\\", "/").rpartition("/")[2]
    stem = IMAGE_SUFFIX.sub("", whole)
    return Spellings(whole, stem, ROBOFLOW_SUFFIX.sub("", stem))
