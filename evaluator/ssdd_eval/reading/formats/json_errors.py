"""Decodes JSON, and turns the decoder's complaints into ones that name the row and the fix."""

import re
from typing import Any

import msgspec

from ...errors import Refusal
from ..archives import Member
from ..limits import MAX_DETECTIONS
from ..wording import not_finite, quote

NON_FINITE = re.compile(rb"(?:NaN|Infinity)(?=\s*[,\]}])")
NO_SCORES = "has no score. Labels cannot be scored: upload predictions, each with its confidence."


def decode(data: bytes, kind: Any, member: Member) -> Any:
    try:
        return msgspec.json.decode(data, type=kind, strict=False)
    except msgspec.ValidationError as error:
        raise _invalid(str(error), member) from None
    except msgspec.DecodeError as error:
        at = re.search(r"byte (\d+)", str(error))
        if at is None:
            raise Refusal(f"{member.locate('The JSON')} is truncated. Was it still being written?") from None
        offset = int(at[1])
        if not any(NON_FINITE.match(data, start) for start in (offset - 1, offset)):
            line, near = data.count(b"\n", 0, offset) + 1, quote(data[max(0, offset - 30) : offset + 30])
            raise Refusal(
                f"{member.locate(f'Line {line:,}')} is not valid JSON, near {near}. "
                "Save one list of rows with json.dump."
            ) from None
    except UnicodeDecodeError:
        raise Refusal(f"{member.locate('The JSON')} is not UTF-8. Save it as UTF-8.") from None
    except RecursionError:
        raise Refusal(f"{member.locate('The JSON')} is nested too deeply to be a list of rows.") from None
    # Python writes NaN, which is not JSON. As an overflow it is refused by row, and only where it matters.
    respelled, count = NON_FINITE.subn(b"9e999", data, count=MAX_DETECTIONS)
    if count == MAX_DETECTIONS:
        raise not_finite(member.locate("The JSON"))
    return decode(respelled, kind, member)


def _invalid(message: str, member: Member) -> Refusal:
    path = re.search(r" - at `\$(?:\.\w+)?\[(\d+)\]\.?(.*)`$", message)
    if path is None:
        return Refusal(f"{member.locate('The JSON')} is not a list of rows or a COCO document: {message}.")
    place = member.locate(f"Row {int(path[1]) + 1:,}")
    problem = message[: path.start()]
    if problem == "Number out of range":
        return not_finite(place)
    if problem.endswith("field `score`"):
        return Refusal(f"{place} {NO_SCORES}")
    if problem.endswith("got `null`") and path[2]:
        return Refusal(
            f"{place} has null (a missing value or NaN) for {path[2]}. Drop such rows before saving."
        )
    return Refusal(f"{place} cannot be read: {problem}{f' for {path[2]}' if path[2] else ''}.")
