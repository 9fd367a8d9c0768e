"""HTTP calls that outlast a bad network, and the site's errors as exceptions."""

import logging
import random
from collections.abc import Callable, Iterator
from pathlib import Path
from time import monotonic, sleep
from typing import Any

import httpx
import msgspec

from ssdd_eval.errors import TooLarge

from .errors import ClientError, NotFound, QuotaSpent, Refusal, SSDDError, Unauthorized, Unreachable

log = logging.getLogger("ssdd_client")

TIMEOUT = httpx.Timeout(120, connect=10)  # of silence, not of the whole upload
FIRST_PAUSE, LONGEST_PAUSE = 0.25, 30


class Problem(msgspec.Struct):
    """The body of the site's answer to an error."""

    detail: str
    refused: bool = False


class Transport:
    """Every call of the API is safe to repeat: an upload is, by its idempotency key."""

    def __init__(self, url: str, patience: float) -> None:
        self.url, self.patience = url, patience
        try:
            base = httpx.URL(f"{url}/api/v1/")
            # A proxy from the environment cannot reach this machine's own site, and would see the token.
            local = base.scheme == "http" and base.host in ("127.0.0.1", "localhost", "::1")
            self.http = httpx.Client(base_url=base, timeout=TIMEOUT, trust_env=not local)
        except (httpx.InvalidURL, ValueError, ImportError, OSError) as error:
            raise ClientError(f"Cannot call {url}: {error}") from None

    def call[Answer](self, answer: type[Answer], method: str, path: str, **request: Any) -> Answer:
        response = self.send(method, path, **request)
        try:
            return msgspec.json.decode(response.content, type=answer)
        except msgspec.DecodeError, UnicodeDecodeError:
            raise self._not_a_site(response) from None

    def send(self, method: str, path: str, **request: Any) -> httpx.Response:
        return self._repeat(method, lambda: self.http.request(method, path, **request))

    def save(self, path: str, file: Path, **request: Any) -> None:
        """For an answer that may not fit in memory. The file appears whole, or not at all."""
        partial = file.with_name(f"{file.name}.part")

        def fetch() -> httpx.Response:
            with self.http.stream("GET", path, **request) as response:
                if response.is_success:
                    with partial.open("wb") as out:
                        out.writelines(response.iter_bytes())
                else:
                    response.read()
                return response

        try:
            self._repeat("GET", fetch)
            partial.replace(file)
        finally:
            partial.unlink(missing_ok=True)

    def _repeat(self, method: str, request: Callable[[], httpx.Response]) -> httpx.Response:
        pauses, is_retry = self._pauses(), False
        while True:
            try:
                response = request()
            except UnicodeEncodeError as error:
                raise ClientError(f"{error.object[:80]!a} is not valid text.") from None
            except httpx.RequestError as error:
                cause, retry_after = str(error) or type(error).__name__, 0.0
                if "CERTIFICATE_VERIFY_FAILED" in cause:
                    raise Unreachable(f"The certificate of {self.url} is not trusted: {cause}") from None
            else:
                deleted_by_earlier_try = is_retry and method == "DELETE" and response.status_code == 404
                if response.is_success or deleted_by_earlier_try:
                    return response
                stalled = response.status_code == httpx.codes.REQUEST_TIMEOUT
                if not (response.is_server_error or stalled):
                    raise self._error(response)
                problem, retry_after = _problem(response), _retry_after(response)
                cause = problem.detail if problem else f"{response.status_code} {response.reason_phrase}"
            failure = f"{self.url} is not answering: {cause.rstrip('.')}."
            if (pause := next(pauses, None)) is None:
                raise Unreachable(failure)
            pause = max(pause, min(retry_after, self.patience / 2))
            log.warning("%s Trying again in %.1f s.", failure, pause)
            sleep(pause)
            is_retry = True

    def _pauses(self) -> Iterator[float]:
        """Its clock starts at the first failure, however long that upload took."""
        deadline, pause = monotonic() + self.patience, FIRST_PAUSE
        jitter = random.SystemRandom()  # leaves the training script's seeded generator alone
        while (left := deadline - monotonic()) > 0:
            yield min(left, pause * jitter.uniform(0.5, 1))
            pause = min(2 * pause, LONGEST_PAUSE)

    def _error(self, response: httpx.Response) -> SSDDError:
        status, problem = response.status_code, _problem(response)
        if status == 413:
            return TooLarge(
                problem.detail if problem else f"A proxy before {self.url} finds the file too large."
            )
        if problem is None:
            return self._not_a_site(response)
        if status == 401:
            return Unauthorized(f"The token is wrong or revoked. Make one at {self.url}/accounts/tokens/")
        if status == 429:
            spent = QuotaSpent(problem.detail)
            spent.retry_after = _retry_after(response)
            return spent
        if problem.refused:
            return Refusal(problem.detail)
        return NotFound(problem.detail) if status == 404 else ClientError(problem.detail)

    def _not_a_site(self, response: httpx.Response) -> ClientError:
        if response.has_redirect_location:  # not followed: the file and the token would go along
            return ClientError(
                f"{self.url} redirects to {response.headers['Location']}. Give the site's own address."
            )
        return ClientError(
            f"{self.url} does not answer as a benchmark site "
            f"({response.status_code} {response.reason_phrase}). Give the address of its home page."
        )


def _problem(response: httpx.Response) -> Problem | None:
    try:
        return msgspec.json.decode(response.content, type=Problem)
    except msgspec.DecodeError, UnicodeDecodeError:
        return None


def _retry_after(response: httpx.Response) -> float:
    seconds = response.headers.get("Retry-After", "")
    return float(seconds) if seconds.isdecimal() else 0.0
