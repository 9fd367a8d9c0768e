"""Prediction formats. A new one is a module that meets `Format`, added to FORMATS."""

import codecs
import re
from dataclasses import replace
from typing import Protocol

from ...errors import Refusal
from ..archives import Member, is_pickle, unpack, unpack_pngs
from ..image_index import ImageIndex
from ..limits import max_members
from ..rows import Rows, Wanted
from ..wording import WrongShapes, a_few, no_detections, quote
from . import coco_json, csv_table, image_text, task_text, yolo_labels


class Format(Protocol):
    NAME: str  # stored with each submission: never change it

    def looks_like(self, member: Member) -> bool:
        """Whether this file alone is surely of the format, and not a run's settings or log."""

    def candidates(self, members: list[Member], index: ImageIndex) -> list[list[Member]]:
        """Each set of files that may be one run's predictions, judged by content."""

    def parse(self, members: list[Member], wanted: Wanted) -> Rows:
        """Raises `WrongShapes` if the files hold no shapes of that kind."""


# An earlier format has first claim on a file.
FORMATS: tuple[Format, ...] = (coco_json, csv_table, image_text, yolo_labels, task_text)
IMAGE_NUMBER = re.compile(r"(\d\d|[^a-z]\d)[^/]*$", re.IGNORECASE)
SPREADSHEET_PARTS = ("xl/workbook.xml", "content.xml")  # .xlsx and .ods files are zips
OLD_OFFICE = b"\xd0\xcf\x11\xe0"
ACCEPTED = (
    "Accepted, as UTF-8, plain, gzipped or zipped: COCO results or Ultralytics JSON; DOTA Task1 or Task2 and "
    "VOC result text (name, score, coordinates); CSV with a header (image, xmin, ymin, xmax, ymax, score); a "
    "folder with a text file for each image (class, score, coordinates), or of YOLO label files with scores."
)


def parse_file(data: bytes, wanted: Wanted, index: ImageIndex, only_format: str | None) -> tuple[str, Rows]:
    """The name of the file's format, and its rows."""
    members = unpack(data, max_members(len(index.names)))
    try:
        format_, chosen = _recognise(members, index, only_format)
        rows = format_.parse(chosen, wanted)
    except Refusal:
        if any(_is_mask_name(png.name, index) for png in _pngs_without_detections(data, members, index)):
            raise WrongShapes("png") from None
        raise
    if len(chosen) == 1 and chosen[0].name:
        rows = replace(rows, title=f"{rows.title} in {quote(chosen[0].name)}")
    return format_.NAME, rows


def holds_detections(member: Member) -> bool:
    member = Member(member.name, member.data.removeprefix(codecs.BOM_UTF8))
    return any(format_.looks_like(member) for format_ in FORMATS)


def png_masks(data: bytes, index: ImageIndex) -> list[Member]:
    """An upload's PNG files. There are none beside detections, where they are the run's images and plots."""
    return _pngs_without_detections(data, unpack(data, max_members(len(index.names))), index)


def _pngs_without_detections(data: bytes, other_members: list[Member], index: ImageIndex) -> list[Member]:
    if any(map(holds_detections, other_members)):
        return []
    return unpack_pngs(data, max_members(len(index.names)))


def _is_mask_name(name: str, index: ImageIndex) -> bool:
    """Tells masks from a run's plots, such as F1_curve.png. A PNG file that came alone has no name."""
    return not name or index.by_name(name) is not None or IMAGE_NUMBER.search(name) is not None


def _recognise(
    members: list[Member], index: ImageIndex, only_format: str | None
) -> tuple[Format, list[Member]]:
    found, unclaimed = [], members
    # A format that was added later must not claim a file that is already stored.
    for format_ in (each for each in FORMATS if only_format in (None, each.NAME)):
        for candidate in format_.candidates(unclaimed, index):
            found.append((format_, candidate))
            claimed = {id(member) for member in candidate}  # comparing members would read all their bytes
            unclaimed = [member for member in unclaimed if id(member) not in claimed]
    if len(found) > 1:
        names = (f"{files[0].folder}/" if len(files) > 1 else files[0].name for _, files in found)
        raise Refusal(
            f"The archive holds more than one set of predictions: {a_few(names)}. Upload one of them."
        )
    if not found:
        raise _unrecognised(members)
    return found[0]


def _unrecognised(members: list[Member]) -> Refusal:
    if any(map(is_pickle, members)):
        return Refusal(
            "This is a pickle, a checkpoint or a NumPy file. Those are never loaded, as they can run code. "
            "Export COCO results JSON instead: outfile_prefix in MMDetection and MMRotate, "
            "coco_instances_results.json from Detectron2's COCOEvaluator, save_json=True in Ultralytics."
        )
    if any(map(coco_json.is_labelme, members)):
        return Refusal(
            "This is LabelMe's format, which holds the labels of one image and not a detector's results. "
            "Upload your model's predictions for all test images, each with its score, as COCO results JSON."
        )
    if any(member.name in SPREADSHEET_PARTS or member.data.startswith(OLD_OFFICE) for member in members):
        return Refusal("This is a spreadsheet's own format, such as .xlsx or .ods. Save the sheet as CSV.")
    if not members:
        return Refusal(f"{no_detections()} If it holds masks as JPEG, BMP or TIFF files, save them as PNG.")
    if all(member.is_blank for member in members):
        return no_detections()
    if members[0].name:
        return Refusal(
            f"No predictions were found among {a_few(member.name for member in members)}. {ACCEPTED}"
        )
    return Refusal(f"The file's format is not known. It starts with {quote(members[0].data, 60)}. {ACCEPTED}")
