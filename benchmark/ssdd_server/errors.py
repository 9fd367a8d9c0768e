"""What the server raises besides the evaluator's errors. Each message is shown to the user as it stands."""

from boto3.exceptions import Boto3Error  # type: ignore[import-untyped]
from botocore.exceptions import BotoCoreError, ClientError
from django.db import OperationalError
from s3transfer.exceptions import RetriesExceededError  # type: ignore[import-untyped]

from ssdd_eval.errors import SSDDError, TooLarge

# RetriesExceededError comes when a download breaks off again and again.
STORAGE_ERRORS = (OSError, BotoCoreError, ClientError, Boto3Error, RetriesExceededError)
OUTAGES = (OperationalError, *STORAGE_ERRORS)


class Invalid(SSDDError):
    """A detail or an option is not acceptable."""


class NotFound(Invalid):
    """It does not exist, or this user may not know that it does."""


class Forbidden(SSDDError):
    """The policy does not allow it to this user."""


class LostFile(SSDDError, FileNotFoundError):
    """The storage answers, but the file is missing or damaged. Waiting will not help."""


class CutShort(SSDDError):
    """The client stopped sending before the end of its request."""


class TryLater(SSDDError):
    def __init__(self, message: str, retry_after: int) -> None:
        super().__init__(message)
        self.retry_after = retry_after


class LimitReached(TryLater):
    """The user's quota, or allowance of refused files, is spent."""


class Unavailable(TryLater):
    """The server is busy, or cannot store anything. The user is not at fault."""

    @classmethod
    def because_of(cls, cause: Exception) -> Unavailable:
        full = any(words in str(cause) for words in ("No space left", "disk is full", "quota exceeded"))
        reason = "The server's disk is full" if full else "The server cannot reach its database or its files"
        return cls(f"{reason}. Nothing was saved, and no quota was used. Try again later.", 60)


HTTP_STATUSES = {
    Forbidden: 403,
    NotFound: 404,
    CutShort: 408,
    TooLarge: 413,
    LimitReached: 429,
    Unavailable: 503,
}


def http_status(error: SSDDError) -> int:
    for kind, status in HTTP_STATUSES.items():
        if isinstance(error, kind):
            return status
    return 422
