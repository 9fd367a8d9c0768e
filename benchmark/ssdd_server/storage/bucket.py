import os
from typing import Any, cast

from botocore.config import Config
from storages.backends.s3 import S3Storage


class BucketStorage(S3Storage):
    def __init__(self, **options: Any) -> None:
        # By default, boto3 holds a request for five minutes when the bucket does not answer.
        patience = Config(connect_timeout=3, read_timeout=10, retries={"total_max_attempts": 2})
        super().__init__(client_config=patience, **options)
        os.register_at_fork(after_in_child=self.forget_connections)

    def forget_connections(self) -> None:
        """A fork that shared its parent's sockets would read answers meant for another process."""
        self.__setstate__(cast(dict, self.__getstate__()) | {"_bucket": None})
