"""What the formats share."""

from collections.abc import Iterable, Iterator

from ..datasets import Dataset, Split

File = tuple[str, bytes]  # a path within the export, and its content


def splits(dataset: Dataset) -> dict[str, Split]:
    return {name: split for name, split in (("train", dataset.train), ("test", dataset.test)) if split.names}


def labelled_splits(dataset: Dataset) -> dict[str, Split]:
    """Hidden labels get no files, since an empty one would say that its image has no ship."""
    hidden = None if dataset.has_test_labels else "test"
    return {name: split for name, split in splits(dataset).items() if name != hidden}


def image_files(dataset: Dataset, split: Split, folder: str) -> Iterator[File]:
    for name in filter(dataset.has_image, split.names):
        yield f"{folder}/{dataset.image_file_name(name)}", dataset.read_image(name)


def text(lines: Iterable[str]) -> bytes:
    return "".join(f"{line}\n" for line in lines).encode()


def spaced(numbers: Iterable[float]) -> str:
    return " ".join(f"{number:.10g}" for number in numbers)
