"""A refused file raises the evaluator's `Refusal`, whether it was refused here or by the site."""

from ssdd_eval.errors import Refusal, SSDDError

from .submission import Submission

__all__ = [
    "ClientError",
    "NotFound",
    "QuotaSpent",
    "Refusal",
    "SSDDError",
    "Unauthorized",
    "Unreachable",
    "Unscored",
]


class ClientError(SSDDError):
    """The site did not do what was asked."""


class Unauthorized(ClientError):
    """The token is missing, wrong or revoked."""


class NotFound(ClientError):
    """There is no such submission or board, or it is not the caller's to see."""


class Unreachable(ClientError):
    """The network or the site kept failing."""


class QuotaSpent(ClientError):
    """The day's submissions are used up."""

    retry_after = 0.0  # seconds until the site takes another


class Unscored(ClientError):
    """The site has the submission, but its scoring failed, or the wait for it ended."""

    submission: Submission
