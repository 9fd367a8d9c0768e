"""Which site to call, and with which token. A token goes only to the site that it was given for."""

import os
import re
import tempfile
from pathlib import Path

import click
import msgspec

from .errors import ClientError, Unauthorized

ADDRESS = re.compile(r"(https?://[^\s/?#@]+(?:/[^\s?#]*?)??)(?:/api/v1)?/*", re.IGNORECASE)


class Logins(msgspec.Struct):
    format: int = 1
    url: str = ""  # of the latest login
    tokens: dict[str, str] = {}  # by site


def logins_file() -> Path:
    return Path(os.environ.get("SSDD_LOGINS") or Path(click.get_app_dir("ssdd"), "logins.json"))


def find_url(given: str | None) -> str:
    url = given or os.environ.get("SSDD_URL") or _read().url
    if not url:
        raise ClientError("No site is chosen. Run `ssdd login URL`, or set SSDD_URL and SSDD_TOKEN.")
    if not (match := ADDRESS.fullmatch(url.strip())):
        raise ClientError("Give the site's address as https://HOST or http://HOST:PORT.")
    return match[1]


def find_token(given: str | None, url: str) -> str | None:
    if not given and (not os.environ.get("SSDD_URL") or find_url(None) == url):
        given = os.environ.get("SSDD_TOKEN")
    token = (given or _read().tokens.get(url, "")).strip()
    if not re.fullmatch(r"[!-~]*", token):
        raise Unauthorized(f"The token holds a character that no token has. Copy it again from {url}.")
    return token or None


def is_chosen(url: str, given: str | None) -> bool:
    """Whether it is the site that the user chose, which SSDD_TOKEN is meant for."""
    return bool(given or os.environ.get("SSDD_URL") or _read().url) and find_url(given) == url


def saved_token(url: str) -> str | None:
    return _read().tokens.get(url)


def remember(url: str, token: str) -> None:
    _write(Logins(url=url, tokens=_read().tokens | {url: token}))


def forget(url: str) -> None:
    logins = _read()
    logins.tokens.pop(url, None)
    _write(logins)


def _read() -> Logins:
    try:
        return msgspec.json.decode(logins_file().read_bytes(), type=Logins)
    except FileNotFoundError:
        return Logins()
    except (OSError, ValueError, msgspec.DecodeError) as error:
        raise ClientError(f"{logins_file()} cannot be read ({error}). Delete it, and log in again.") from None


def _write(logins: Logins) -> None:
    file = logins_file()
    file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    # Only its owner can read a temporary file, from the start. It replaces the old one whole.
    with tempfile.NamedTemporaryFile(dir=file.parent, delete=False) as draft:
        draft.write(msgspec.json.encode(logins))
    Path(draft.name).replace(file)
