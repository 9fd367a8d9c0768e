"""Where uploads, labels and images are kept: on the disk, or in a bucket."""

import os
from pathlib import Path
from typing import Any, cast

from botocore.config import Config
from django.core.files import File
from django.core.files.storage import FileSystemStorage
from storages.backends.s3 import S3Storage


class DurableStorage(FileSystemStorage):
    """A file is on the disk before the database commits its name."""

    def save(self, name: str | None, content: File[Any] | Any, max_length: int | None = None) -> str:
        name = super().save(name, content, max_length)
        path = Path(self.path(name))
        sync(path)
        sync(path.parent)
        return name


def sync(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


class BucketStorage(S3Storage):
    def __init__(self, **options: Any) -> None:
        config = Config(
            # By default, boto3 waits five minutes for a bucket that does not answer.
            connect_timeout=3,
            read_timeout=10,
            retries={"total_max_attempts": 2},
            # Several S3-compatible stores refuse the checksum headers that it would add.
            request_checksum_calculation="when_required",
            response_checksum_validation="when_required",
        )
        # Without a limit, a file that is read would be kept in memory, however large.
        super().__init__(client_config=config, max_memory_size=2**26, **options)
        os.register_at_fork(after_in_child=self.forget_connections)

    def forget_connections(self) -> None:
        """A fork that shared its parent's sockets would read answers meant for another process."""
        self.__setstate__(cast(dict, self.__getstate__()) | {"_bucket": None})
