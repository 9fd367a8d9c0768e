"""The zip that entrants download when a dataset's labels are hidden. It is made when the set is loaded."""

import hashlib
import secrets
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial

from django.core.files import File

import ssdd_eval
from ssdd_eval.export.download import write_download

from ..models import Dataset
from . import files, integrity


@dataclass(frozen=True)
class Download:
    """The caller stores its `files`, and calls `save` in that transaction. With none, nothing changes."""

    dataset: Dataset
    files: dict[str, File[bytes]] = field(default_factory=dict)
    sha256: str = ""

    def save(self) -> None:
        dataset = self.dataset
        for name, file in self.files.items():
            files.discard([str(dataset.downloads)])
            dataset.downloads, dataset.downloads_size, dataset.downloads_sha256 = name, file.size, self.sha256
            dataset.save(update_fields=["downloads", "downloads_size", "downloads_sha256"])


@contextmanager
def prepared(dataset: Dataset, source: ssdd_eval.Dataset) -> Iterator[Download]:
    """A dataset whose labels were published later keeps its download, the only way to get its images."""
    if dataset.public_labels and not dataset.downloads:
        yield Download(dataset)
        return
    with tempfile.TemporaryFile() as archive:
        write_download(source, archive, test_images=not dataset.secret_images)
        file = File(archive)
        file.size = archive.tell()
        archive.seek(0)
        sha256 = hashlib.file_digest(archive, "sha256").hexdigest()
        archive.seek(0)
        is_stored = partial(integrity.is_whole, str(dataset.downloads), partial(integrity.has_digest, sha256))
        if sha256 == dataset.downloads_sha256 and is_stored():
            yield Download(dataset)
        else:
            yield Download(dataset, {f"datasets/{dataset.name}/{secrets.token_hex(6)}.zip": file}, sha256)


def image_holder(dataset: Dataset) -> Dataset:
    """A challenge keeps its download and all its images with the public part, so that none shows its side."""
    return dataset.challenge.dataset if dataset.is_final and dataset.challenge else dataset
