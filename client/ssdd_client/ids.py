"""An entry may be named by itself, by its id, or by the address of its page."""

from .errors import ClientError
from .submission import Submission


def id_of(submission: Submission | str) -> str:
    id_ = submission if isinstance(submission, str) else submission.id
    id_ = id_.strip().rstrip("/").rpartition("/")[2]
    if not id_.isalnum():
        raise ClientError(f"{submission!r} is not a submission's id.")
    return id_
