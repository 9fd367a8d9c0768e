"""From the address of a table to its figures."""

from collections.abc import Callable
from functools import partial
from typing import Any

from django.http import HttpRequest

from ssdd_eval import Report
from ssdd_eval.present.figures import COLUMN_WIDTH, PAGE_WIDTH, Figure, draw_images, plot_curves
from ssdd_eval.present.figures.image_figure import USUAL_IMAGES
from ssdd_eval.present.methods import Run

from .. import policy
from ..errors import Forbidden, Invalid
from ..models import Submission
from ..services import display
from ..services.figures import FigureFile, figure_file
from . import pictures
from .boards import task_of
from .entries import score_of
from .request_handling import choice, listed_in, whole_number
from .selection import Selection

WIDTHS = {"column": COLUMN_WIDTH, "page": PAGE_WIDTH}  # in inches
MOST_FILES, MOST_COSTLY_FILES = 12, 2  # that one drawing reads again, and has in memory together


def curves(request: HttpRequest, selection: Selection, format: str) -> FigureFile:
    display.require_labels(request.user, selection.board)  # or a visitor would get the one kept for staff
    options = {
        "subsets": listed_in(request, "subsets") or ["all"],
        "overlaps": listed_in(request, "iou") or ["0.50"],
        **_layout(request),
    }
    make = partial(plot_curves, task_of(selection.board), selection.methods, **options)
    return figure_file(("curves", selection.fingerprint, options), make, format)


def drawing(request: HttpRequest, selection: Selection, format: str) -> FigureFile:
    board, user = selection.board, request.user
    dataset = display.labels(user, board, score_of(selection.entries[0]).version)
    if not policy.can_see_images(user, board.dataset):
        raise Forbidden(f"The test images of {board.dataset} are hidden.")
    options = {"subset": request.GET.get("subset") or "all", **_images(request), **_layout(request)}

    def read_image(name: str) -> bytes:
        if not (digest := display.image_digests(user, board.dataset, [name]).get(name)):
            raise Invalid(f"This site has the labels of the image {name} but not its pixels.")
        with display.open_image(user, board.dataset, digest) as file:
            return file.read()

    def make() -> Figure:
        report_of = _file_reader(request, selection)
        return draw_images(
            task_of(board), dataset, selection.methods, report_of, read_image=read_image, **options
        )

    return figure_file(("drawing", selection.fingerprint, options), make, format)


FIGURES = {"curves": curves, "drawing": drawing}


def _layout(request: HttpRequest) -> dict[str, Any]:
    return {
        "width": WIDTHS[choice(request, "width", WIDTHS)],
        "zoom": choice(request, "zoom", ["yes", "no"]) == "yes",
    }


def _images(request: HttpRequest) -> dict[str, Any]:
    """A form sends all its fields, so names overrule the other two."""
    if names := listed_in(request, "images"):
        return {"images": names}
    pick = choice(request, "pick", ["worst", "differences"])
    return {pick: whole_number(request, "count") or (None if pick == "worst" else USUAL_IMAGES)}


def _file_reader(request: HttpRequest, selection: Selection) -> Callable[[Run], Report]:
    entries, read = {entry.pk: entry for entry in selection.entries}, list[Submission]()

    def report_of(run: Run) -> Report:
        read.append(entries[run.source])
        if len(read) > MOST_FILES or sum(entry.costly for entry in read) > MOST_COSTLY_FILES:
            raise Invalid(
                f"A drawing on this site reads at most {MOST_FILES} files, of which {MOST_COSTLY_FILES} "
                "may be very large. It needs one for each row, or every run’s to find the largest "
                "differences. Tick fewer, or use the command ssdd draw."
            )
        return pictures.report_to_draw(request, read[-1])

    return report_of
