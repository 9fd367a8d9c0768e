"""How a message names an option, so that each interface can show it in its own words.

A message is written, stored and sent in the words of Python and the API: `id_map`, or `angle="deg-cw"`.
"""

import re
from collections.abc import Mapping

OPTION = re.compile(
    r'`(task|box_format|angle|id_map|threshold|name|correction|category|max_detections)(?:="([a-z-]+)")?`'
)


def option(name: str, value: str | None = None) -> str:
    return f'`{name}="{value}"`' if value else f"`{name}`"


def escape_options(quoted: str) -> str:
    """Keeps a user's text from being reworded as if it named an option."""
    return OPTION.sub(lambda match: match[0].replace("`", r"\x60"), quoted)


def with_flags(message: str) -> str:
    """The message for a command line: --id-map, or --angle deg-cw."""

    def flag(match: re.Match[str]) -> str:
        name = "--" + match[1].replace("_", "-")
        return f"{name} {match[2]}" if match[2] else name

    return OPTION.sub(flag, message)


def with_labels(message: str, labels: Mapping[str, str] | None = None) -> str:
    """The message for a form, given its fields' labels by name: “Id map”, or “Angle: deg-cw”.

    A label that is not given is made from the name, as Django makes it.
    """

    def label(match: re.Match[str]) -> str:
        name = (labels or {}).get(match[1]) or match[1].replace("_", " ").capitalize()
        return f"“{name}: {match[2]}”" if match[2] else f"“{name}”"

    return OPTION.sub(label, message)
