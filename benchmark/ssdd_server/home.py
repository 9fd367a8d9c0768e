"""The folder that holds a site's state."""

import os
import secrets
import tempfile
from contextlib import suppress
from pathlib import Path


def default_home() -> Path:
    return Path(os.environ.get("XDG_DATA_HOME") or Path.home() / ".local/share") / "ssdd"


def secret_key(home: Path) -> str:
    """Made on first use. Linking publishes it whole, so processes that start together agree on one."""
    path = home / "secret_key"
    if not path.exists():
        with tempfile.NamedTemporaryFile("w", dir=home) as draft, suppress(FileExistsError):
            draft.write(secrets.token_urlsafe(50))
            draft.flush()
            os.fsync(draft.fileno())
            os.link(draft.name, path)
    return path.read_text()
