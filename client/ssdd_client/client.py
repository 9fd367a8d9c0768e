"""What a researcher can ask of a site."""

import time
import uuid
from itertools import count
from typing import Any
from urllib.parse import quote

import msgspec

from ssdd_eval.reading import File, Source

from . import logins
from .errors import ClientError, NotFound, Unauthorized, Unreachable, Unscored
from .submission import Submission
from .transport import Transport
from .upload import Progress, file_field

PATIENCE, SCORING_TIMEOUT = 120, 600
PAGE_SIZE = 500


class Page(msgspec.Struct):
    submissions: list[Submission]
    total: int


class Account(msgspec.Struct):
    username: str
    quota: int
    quota_remaining: int


class Datasets(msgspec.Struct):
    datasets: list[dict[str, Any]]


class Client:
    """A site, called as one user.

    `url` and `token` default to SSDD_URL and SSDD_TOKEN, and then to what `ssdd login` saved.
    A call that meets a network error, a 408 or a 5xx is repeated for `patience` seconds.
    """

    def __init__(
        self, url: str | None = None, token: str | None = None, *, patience: float = PATIENCE
    ) -> None:
        self.url = logins.find_url(url)
        self._token = logins.find_token(token, self.url)
        self._site = Transport(self.url, patience)

    def __enter__(self) -> "Client":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._site.http.close()

    def submit(
        self,
        predictions: Source,
        task: str,
        method: str,
        *,
        public: bool = False,
        dataset: str | None = None,
        box_format: str | None = None,
        angle: str | None = None,
        id_map: File | None = None,
        wait: bool = True,
        timeout: float = SCORING_TIMEOUT,
        idempotency_key: str | None = None,
        progress: Progress | None = None,
        **details: str | float | bool | None,
    ) -> Submission:
        """Uploads whatever `ssdd_eval.evaluate` takes, and waits for the score.

        `details` are the form's: authors, paper_url, backbone, pretrained and so on. Calls with the
        same `idempotency_key` make one submission; by default each call has a key of its own.
        """
        key = quote(idempotency_key) if idempotency_key else uuid.uuid4().hex
        headers = self._authorization() | {"Idempotency-Key": key}
        files = {"file": file_field(predictions, progress)}
        if id_map is not None:
            files["id_map"] = file_field(id_map)
        fields = details | {"task": task, "method": method, "public": public, "dataset": dataset}
        fields = _stated(fields | {"box_format": box_format, "angle": angle})
        try:
            entry = self._site.call(
                Submission, "POST", "submissions", data=fields, files=files, headers=headers
            )
        except Unreachable as error:
            raise Unreachable(
                f"{error} In case the upload arrived, send it again "
                f"with the idempotency key {idempotency_key or key}."
            ) from None
        return self.wait(entry, timeout) if wait else entry

    def wait(self, submission: Submission | str, timeout: float = SCORING_TIMEOUT) -> Submission:
        """The submission with its report, or `Unscored`."""
        entry = self.submission(submission) if isinstance(submission, str) else submission
        start = time.monotonic()
        while entry.report is None:
            waited = time.monotonic() - start
            if entry.status == "failed":
                raise _unscored(entry, f"Scoring failed: {entry.error}")
            if waited >= timeout:
                raise _unscored(entry, f"The submission is still {entry.status} after {timeout:g} s.")
            time.sleep(min(0.03 + waited / 10, 3))
            try:
                entry = self.submission(entry)
            except Unreachable as error:
                raise _unscored(entry, f"The submission was accepted, but {error}") from None
        return entry

    def submission(self, submission: Submission | str) -> Submission:
        """As it is now. A public one needs no token."""
        headers = self._authorization() if self._token else {}
        return self._site.call(Submission, "GET", _path(submission), headers=headers)

    def submissions(self) -> list[Submission]:
        """All of one's own, newest first, without their reports."""
        found: dict[str, Submission] = {}  # by id, since an upload meanwhile shifts the pages
        for number in count(1):
            query = {"page": number, "page_size": PAGE_SIZE}
            page = self._site.call(Page, "GET", "submissions", params=query, headers=self._authorization())
            found |= {entry.id: entry for entry in page.submissions}
            if number * PAGE_SIZE >= page.total:
                break
        return list(found.values())

    def edit(self, submission: Submission | str, **changes: str | float | bool | None) -> Submission:
        """Changes its method's name, its details, or `public`."""
        path, body = _path(submission), {name: _scalar(value) for name, value in changes.items()}
        return self._site.call(Submission, "PATCH", path, json=body, headers=self._authorization())

    def publish(self, submission: Submission | str) -> Submission:
        return self.edit(submission, public=True)

    def unpublish(self, submission: Submission | str) -> Submission:
        return self.edit(submission, public=False)

    def delete(self, submission: Submission | str) -> None:
        """For good. It gives no quota back."""
        self._site.send("DELETE", _path(submission), headers=self._authorization())

    def leaderboard(
        self,
        task: str = "bbox",
        dataset: str | None = None,
        subset: str = "all",
        **view: str | int | bool | None,
    ) -> dict[str, Any]:
        """One page of a board, with its rows under "entries". `view` is the API's: sort, search, page …"""
        if dataset is None:
            if not (datasets := self.datasets()):
                raise NotFound(f"{self.url} has no dataset.")
            dataset = datasets[0]["name"]
        path = f"leaderboards/{quote(dataset, safe='')}/{quote(task, safe='')}"
        return self._site.call(dict[str, Any], "GET", path, params=_stated({"subset": subset, **view}))

    def datasets(self) -> list[dict[str, Any]]:
        """With their boards. The first is the default."""
        return self._site.call(Datasets, "GET", "datasets").datasets

    def account(self) -> Account:
        return self._site.call(Account, "GET", "me", headers=self._authorization())

    def _authorization(self) -> dict[str, str]:
        if not self._token:
            raise Unauthorized(
                f"There is no token for {self.url}. Run `ssdd login {self.url}`, or set SSDD_TOKEN."
            )
        return {"Authorization": f"Bearer {self._token}"}


def submit(
    predictions: Source,
    task: str,
    method: str,
    *,
    url: str | None = None,
    token: str | None = None,
    patience: float = PATIENCE,
    **options: Any,
) -> Submission:
    """Uploads predictions and waits for their score. `Client.submit` has the options."""
    with Client(url, token, patience=patience) as client:
        return client.submit(predictions, task, method, **options)


def _path(submission: Submission | str) -> str:
    id_ = submission if isinstance(submission, str) else submission.id
    id_ = id_.strip().rstrip("/").rpartition("/")[2]  # its page's address will do
    if not id_.isalnum():
        raise ClientError(f"{submission!r} is not a submission's id.")
    return f"submissions/{id_}"


def _stated(fields: dict[str, Any]) -> dict[str, Any]:
    return {name: _scalar(value) for name, value in fields.items() if value is not None}


def _scalar(value: Any) -> str | float | bool | None:
    """A list, as of authors, becomes one text: as a repeated field, only its last item would be kept."""
    value = value.tolist() if hasattr(value, "tolist") else value
    if isinstance(value, list | tuple):
        return ", ".join(map(str, value))
    return value if isinstance(value, str | int | float | None) else str(value)


def _unscored(submission: Submission, message: str) -> Unscored:
    error = Unscored(f"{message} Its page: {submission.url}")
    error.submission = submission
    return error
