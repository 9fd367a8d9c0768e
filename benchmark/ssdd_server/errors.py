"""What the services raise besides the evaluator's errors. Each message is shown as it stands."""

from ssdd_eval.errors import SSDDError, TooLarge


class Invalid(SSDDError):
    """A detail or an option is not acceptable."""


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
    def because_of(cls, cause: Exception) -> "Unavailable":
        full = any(words in str(cause) for words in ("No space left", "disk is full", "quota exceeded"))
        reason = "The server's disk is full" if full else "The server cannot reach its database or its files"
        return cls(f"{reason}. Nothing was saved, and no quota was used. Try again later.", 60)


def http_status(error: SSDDError) -> int:
    statuses = {CutShort: 408, TooLarge: 413, LimitReached: 429, Unavailable: 503}
    return next((status for kind, status in statuses.items() if isinstance(error, kind)), 422)
