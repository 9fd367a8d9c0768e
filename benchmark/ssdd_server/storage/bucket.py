import os
from typing import Any, cast

from botocore.config import Config
from storages.backends.s3 import S3Storage


class BucketStorage(S3Storage):
    def __init__(self, **options: Any) -> None:
        config = Config(
            # By default, boto3 holds a request for five minutes when the bucket does not answer.
            connect_timeout=3,
            read_timeout=10,
            retries={"total_max_attempts": 2},
            # Several S3-compatible stores refuse the checksum headers that it would add.
            request_checksum_calculation="when_required",
            response_checksum_validation="when_required",
        )
        super().__init__(client_config=config, **options)
        os.register_at_fork(after_in_child=self.forget_connections)

    def forget_connections(self) -> None:
        """A fork that shared its parent's sockets would read answers meant for another process."""
        self.__setstate__(cast(dict, self.__getstate__()) | {"_bucket": None})
