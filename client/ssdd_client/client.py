"""What a researcher can ask of a site."""

import time
import uuid
from collections.abc import Callable
from itertools import count
from os import PathLike
from pathlib import Path
from typing import Any
from urllib.parse import quote

import msgspec

from ssdd_eval import Dataset
from ssdd_eval.present.methods import Run
from ssdd_eval.reading import File, Source

from . import logins
from .challenge import Challenge
from .entry_runs import RemoteEntry
from .errors import NotFound, Unauthorized, Unreachable, Unscored
from .ids import id_of
from .submission import Submission
from .transport import Transport
from .upload import Progress, id_map_field, predictions_field

PATIENCE = 120  # seconds
SCORING_TIMEOUT, MODEL_TIMEOUT = 600, 7200  # seconds
PAGE_SIZE = 500


class Page(msgspec.Struct):
    submissions: list[Submission]
    total: int


class Account(msgspec.Struct):
    username: str
    quota: int
    quota_remaining: int
    model_quota: int = 0
    model_quota_remaining: int = 0
    why_no_models: str | None = None


class Datasets(msgspec.Struct):
    datasets: list[dict[str, Any]]


class Challenges(msgspec.Struct):
    challenges: list[dict[str, Any]]


class Client:
    """A site, called as one user. The examples of its calls go on from this one.

    Args:
        url: The site's address. The default is SSDD_URL, or else the latest `ssdd login`'s.
        token: An API token. The default is SSDD_TOKEN, or else the one saved for that site.
        patience: For how many seconds a call is repeated after a network error, a 408 or a 5xx.

    >>> site = Client()
    >>> entry = site.submit("predictions.json", "bbox", "MyNet")
    """

    def __init__(
        self, url: str | None = None, token: str | None = None, *, patience: float = PATIENCE
    ) -> None:
        self.url = logins.find_url(url)
        self._token = logins.find_token(token, self.url)
        self._transport = Transport(self.url, patience)

    def __enter__(self) -> Client:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Closes its connections, as the end of a `with` block does.

        >>> site.close()
        """
        self._transport.http.close()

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
        threshold: float | None = None,
        wait: bool = True,
        timeout: float | None = None,
        idempotency_key: str | None = None,
        progress: Progress | None = None,
        **details: str | float | bool | None,
    ) -> Submission:
        """Uploads predictions or a model, and waits for the score. Raises `Refusal` if the file is refused.

        Args:
            predictions: Whatever `ssdd_eval.evaluate` takes: a path, COCO rows, or outputs by image.
                Or an ONNX model, as a path or as bytes, which the site then runs.
            task: "bbox", "rbox", "segm" or "semantic".
            method: The name that the board shows.
            public: Whether the entry goes on the board.
            dataset: One of the site's datasets, or a challenge. The default is its first dataset.
            box_format, angle, id_map, threshold: How to read the predictions, as for `evaluate`.
            wait: If false, the entry is returned once it is accepted, and may have no report yet.
            timeout: For how many seconds to wait for the score. The default is 600, or 7200 for a model.
            idempotency_key: Calls with the same key make one entry. By default each call has its own.
            progress: Is called with the bytes sent and the bytes in all.
            **details: Those of the site's form: authors, paper_url, backbone, pretrained and so on.
                With `model_offered=True`, whoever can see the entry may download its model.

        >>> outputs = {"000001.jpg": {"boxes": [[40, 60, 90, 120]], "scores": [0.9]}}
        >>> site.submit(outputs, "bbox", "One box", backbone="ResNet-50").status
        'scored'
        """
        key = quote(idempotency_key) if idempotency_key else uuid.uuid4().hex
        headers = self._authorization() | {"Idempotency-Key": key}
        files = {"file": predictions_field(predictions, task, threshold, progress)}
        if id_map is not None:
            files["id_map"] = id_map_field(id_map)
        fields = details | {"task": task, "method": method, "public": public, "dataset": dataset}
        fields = _given_fields(fields | {"box_format": box_format, "angle": angle, "threshold": threshold})
        try:
            entry = self._transport.call(
                Submission, "POST", "submissions", data=fields, files=files, headers=headers
            )
        except Unreachable as error:
            raise Unreachable(
                f"{error} In case the upload arrived, send it again "
                f"with the idempotency key {idempotency_key or key}."
            ) from None
        return self.wait(entry, timeout) if wait else entry

    def wait(
        self,
        submission: Submission | str,
        timeout: float | None = None,
        watch: Callable[[Submission], None] | None = None,
    ) -> Submission:
        """Returns the entry once it has its report. Raises `Unscored` if scoring fails or the time is up.

        Args:
            submission: A `Submission`, its id, or the address of its page.
            timeout: For how many seconds to wait. The default is 600, or 7200 for a model.
            watch: Is called with the entry after each look at it. Its `progress` tells of a model's run.

        >>> accepted = site.submit("predictions.json", "bbox", "MyNet", wait=False)
        >>> site.wait(accepted, timeout=60).status
        'scored'
        """
        entry = self.submission(submission) if isinstance(submission, str) else submission
        start = time.monotonic()
        if timeout is None:
            timeout = MODEL_TIMEOUT if entry.progress else SCORING_TIMEOUT
        while entry.report is None:
            if watch:
                watch(entry)
            waited = time.monotonic() - start
            if entry.status == "failed":
                raise _unscored(entry, f"Scoring failed: {entry.error}")
            if waited >= timeout:
                raise _unscored(entry, f"The submission is still {entry.status} after {timeout:g} s.")
            time.sleep(min(0.03 + waited / 10, 0.5 if entry.status == "running" else 3))
            try:
                entry = self.submission(entry)
            except Unreachable as error:
                raise _unscored(entry, f"The submission was accepted, but {error}") from None
        return entry

    def submission(self, submission: Submission | str) -> Submission:
        """Returns an entry in its present state. A public one needs no token.

        Args:
            submission: A `Submission`, its id, or the address of its page.

        >>> site.submission(entry.url).method
        'MyNet'
        """
        return self._transport.call(Submission, "GET", _path(submission), headers=self._any_authorization())

    def run(self, submission: Submission | str, dataset: Dataset | None = None) -> Run:
        """Returns a scored entry as a run for `ssdd_eval.table`. Keep the client open until that is made.

        Args:
            submission: A `Submission`, its id, or the address of its page.
            dataset: If it is given, the entry's file is downloaded and scored on it. Only its owner can.

        >>> import ssdd_eval
        >>> ssdd_eval.table({"MyNet": site.run(entry)}).to_dict()["rows"][0]["runs"]
        1
        """
        entry = (
            submission
            if isinstance(submission, Submission) and submission.report
            else self.submission(submission)
        )
        remote = RemoteEntry(entry, self._transport, self._any_authorization())
        return remote.run() if dataset is None else remote.scored_here(dataset)

    def submissions(self) -> list[Submission]:
        """Returns all of your entries, newest first, without their reports.

        >>> entry.id in [mine.id for mine in site.submissions()]
        True
        """
        found: dict[str, Submission] = {}  # by id, since an upload meanwhile shifts the pages
        for number in count(1):
            query = {"page": number, "page_size": PAGE_SIZE}
            page = self._transport.call(
                Page, "GET", "submissions", params=query, headers=self._authorization()
            )
            found |= {entry.id: entry for entry in page.submissions}
            if number * PAGE_SIZE >= page.total:
                break
        return list(found.values())

    def edit(self, submission: Submission | str, **changes: str | float | bool | None) -> Submission:
        """Changes one of your entries, and returns it.

        Args:
            submission: A `Submission`, its id, or the address of its page.
            **changes: New values for `method`, `public`, `model_offered`, or any of the details of `submit`.

        >>> site.edit(entry, backbone="ResNet-18").details["backbone"]
        'ResNet-18'
        """
        path, body = _path(submission), {name: _scalar(value) for name, value in changes.items()}
        return self._transport.call(Submission, "PATCH", path, json=body, headers=self._authorization())

    def publish(self, submission: Submission | str) -> Submission:
        """Puts one of your entries on the public board, and returns it.

        Args:
            submission: A `Submission`, its id, or the address of its page.

        >>> site.publish(entry).public
        True
        """
        return self.edit(submission, public=True)

    def unpublish(self, submission: Submission | str) -> Submission:
        """Makes one of your entries private again, and returns it.

        Args:
            submission: A `Submission`, its id, or the address of its page.

        >>> site.unpublish(entry).public
        False
        """
        return self.edit(submission, public=False)

    def delete(self, submission: Submission | str) -> None:
        """Deletes one of your entries and its file. This cannot be undone, and gives no quota back.

        Args:
            submission: A `Submission`, its id, or the address of its page.

        >>> site.delete(entry)
        >>> entry.id in [mine.id for mine in site.submissions()]
        False
        """
        self._transport.send("DELETE", _path(submission), headers=self._authorization())

    def leaderboard(
        self,
        task: str = "bbox",
        dataset: str | None = None,
        subset: str = "all",
        **view: str | int | bool | None,
    ) -> dict[str, Any]:
        """Returns one page of a public board, with its rows under "entries". It needs no token.

        Args:
            task: Which task's board.
            dataset: Which of the site's datasets. The default is its first.
            subset: The test images whose scores are shown and ranked, such as "inshore".
            **view: The API's other parameters: sort, reverse, search, page and page_size.

        >>> entry = site.publish(entry)
        >>> board = site.leaderboard("bbox", subset="inshore", search="MyNet")
        >>> [row["method"] for row in board["entries"]]
        ['MyNet']
        """
        if dataset is None:
            if not (datasets := self.datasets()):
                raise NotFound(f"{self.url} has no dataset.")
            dataset = datasets[0]["name"]
        path = f"leaderboards/{quote(dataset, safe='')}/{quote(task, safe='')}"
        return self._transport.call(
            dict[str, Any], "GET", path, params=_given_fields({"subset": subset, **view})
        )

    def datasets(self) -> list[dict[str, Any]]:
        """Returns the site's datasets with their boards. The first is the default.

        >>> [board["task"] for board in site.datasets()[0]["boards"]]
        ['bbox', 'rbox', 'segm', 'semantic']
        """
        return self._transport.call(Datasets, "GET", "datasets").datasets

    def download(self, dataset: str, out: str | PathLike[str] | None = None) -> Path:
        """Saves the zip that entrants need when the labels are hidden, and returns its path.

        Args:
            dataset: A dataset's name, or that of a challenge that you have joined.
            out: Where to save it. The default is its name with ".zip".

        >>> [site.download(one["name"]) for one in site.datasets() if one["download"]]
        []
        """
        name = quote(dataset, safe="")
        file = Path(out or f"{name}.zip")
        self._transport.save(f"datasets/{name}/download", file, headers=self._any_authorization())
        return file

    def challenges(self) -> list[dict[str, Any]]:
        """Returns the site's challenges, newest first, with their dates and stages.

        >>> [one["name"] for one in site.challenges() if one["stage"] == "open"]
        []
        """
        return self._transport.call(Challenges, "GET", "challenges").challenges

    def challenge(self, name: str) -> Challenge:
        """Returns the calls of the challenge with this name: `join`, `team`, `invite`, `pick` and others.

        >>> site.challenge("harbour").name
        'harbour'
        """
        return Challenge(name, self._transport, self._authorization, self._any_authorization())

    def account(self) -> Account:
        """Returns your `username`, `quota` and `quota_remaining`, and the same with `model_` before them.

        >>> account = site.account()
        >>> account.quota_remaining < account.quota
        True
        """
        return self._transport.call(Account, "GET", "me", headers=self._authorization())

    def _any_authorization(self) -> dict[str, str]:
        return self._authorization() if self._token else {}

    def _authorization(self) -> dict[str, str]:
        if not self._token:
            raise Unauthorized(
                f"There is no token for {self.url}. Run `ssdd login {self.url}`, or set SSDD_TOKEN."
            )
        return {"Authorization": f"Bearer {self._token}"}


def client_for_address(site: str, chosen_url: str | None, patience: float) -> Client:
    """For a site that only an entry's address names. It gets no token but the one saved for it."""
    client = Client(site, patience=patience)
    if not logins.is_chosen(client.url, chosen_url):
        client._token = logins.saved_token(client.url)
    return client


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
    """Uploads predictions and waits for their score, with a `Client` of its own.

    Args:
        predictions, task, method, **options: As for `Client.submit`.
        url, token, patience: As for `Client`.

    >>> entry = submit("predictions.json", task="bbox", method="MyNet")
    >>> 0 <= entry.report["subsets"]["inshore"]["AP"] <= 1
    True
    """
    with Client(url, token, patience=patience) as client:
        return client.submit(predictions, task, method, **options)


def _path(submission: Submission | str) -> str:
    return f"submissions/{id_of(submission)}"


def _given_fields(fields: dict[str, Any]) -> dict[str, Any]:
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
