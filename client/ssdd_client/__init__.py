"""Submits ship detections and masks to an SSDD benchmark site, and reads its leaderboards."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .challenge import Challenge, Team
    from .client import Client, submit
    from .errors import (
        ClientError,
        NotFound,
        QuotaSpent,
        Refusal,
        SSDDError,
        Unauthorized,
        Unreachable,
        Unscored,
    )
    from .submission import Submission

__all__ = [
    "Challenge",
    "Client",
    "ClientError",
    "NotFound",
    "QuotaSpent",
    "Refusal",
    "SSDDError",
    "Submission",
    "Team",
    "Unauthorized",
    "Unreachable",
    "Unscored",
    "submit",
]


def __getattr__(name: str) -> Any:
    """Imports on first use, because `ssdd --help` passes through here."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    modules = {"Client": "client", "submit": "client", "Submission": "submission"}
    module = (modules | {"Challenge": "challenge", "Team": "challenge"}).get(name, "errors")
    return getattr(import_module(f"{__name__}.{module}"), name)


def __dir__() -> list[str]:
    return __all__
