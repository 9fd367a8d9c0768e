"""Decodes JSON, and turns the decoder's complaints into ones that name the row and the fix."""

import re
from typing import Any

import msgspec

from ...errors import Refusal
from ..archives import Member
from ..limits import MAX_DETECTIONS
from ..wording import not_finite, quote

NON_FINITE = re.compile(rb"(?:NaN|Infinity)(?=\s*[,\]}])")
# The end of msgspec's message for a wrong value, such as " - at `$[7].bbox[1]`".
ERROR_PATH = re.compile(r" - at `\$(?:\.\w+)?\[(?P<row>\d+)\]\.?(?P<key>.*)`$")
NO_SCORES = "has no score. Labels cannot be scored: upload predictions, each with its confidence."


def decode(data: bytes, type_: Any, member: Member) -> Any:
    try:
        return msgspec.json.decode(data, type=type_, strict=False)
    except msgspec.ValidationError as error:
        raise _wrong_value(str(error), member) from None
    except msgspec.DecodeError as error:
        if refusal := _malformed(str(error), data, member):
            raise refusal from None
    except UnicodeDecodeError:
        raise Refusal(f"{member.where('The JSON')} is not UTF-8. Save it as UTF-8.") from None
    except RecursionError:
        raise Refusal(f"{member.where('The JSON')} is nested too deeply to be a list of rows.") from None
    # Python writes NaN, which is not JSON. As an overflow it is refused by row, and only where it matters.
    respelled, count = NON_FINITE.subn(b"9e999", data, count=MAX_DETECTIONS)
    if count == MAX_DETECTIONS:
        raise not_finite(member.where("The JSON"))
    return decode(respelled, type_, member)


def _malformed(message: str, data: bytes, member: Member) -> Refusal | None:
    """None if the decoder only stopped at NaN or Infinity."""
    position = re.search(r"byte (\d+)", message)
    if position is None:
        return Refusal(f"{member.where('The JSON')} is truncated. Was it still being written?")
    offset = int(position[1])
    if NON_FINITE.match(data, offset - 1) or NON_FINITE.match(data, offset):
        return None
    line = data.count(b"\n", 0, offset) + 1
    near = quote(data[max(0, offset - 30) : offset + 30])
    return Refusal(
        f"{member.where(f'Line {line:,}')} is not valid JSON, near {near}. "
        "Save one list of rows with json.dump."
    )


def _wrong_value(message: str, member: Member) -> Refusal:
    path = ERROR_PATH.search(message)
    if path is None:
        return Refusal(f"{member.where('The JSON')} is not a list of rows or a COCO document: {message}.")
    where = member.where(f"Row {int(path['row']) + 1:,}")
    problem, key = message[: path.start()], path["key"]
    if problem == "Number out of range":
        return not_finite(where)
    if problem.endswith("field `score`"):
        return Refusal(f"{where} {NO_SCORES}")
    if not key:
        return Refusal(f"{where} cannot be read: {problem}.")
    if problem.endswith("got `null`"):
        return Refusal(f"{where} has null (a missing value or NaN) for {key}. Drop such rows before saving.")
    return Refusal(f"{where} cannot be read: {problem} for {key}.")
