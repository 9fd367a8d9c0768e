"""The two calls that most users need."""

from .comparison import Comparison
from .datasets.model import Dataset
from .detections import Detections
from .errors import Refusal, SSDDError
from .protocol import RESAMPLES
from .reading import File, Source, read_predictions
from .report import Report


def evaluate(
    predictions: Source | Detections,
    dataset: Dataset,
    task: str = "bbox",
    *,
    bootstrap: int = RESAMPLES,
    box_format: str | None = None,
    angle: str | None = None,
    id_map: File | None = None,
) -> Report:
    """Scores a file, a label folder, COCO rows, or a mapping of image names to a model's outputs.

    `bootstrap` is the number of resamples behind each interval; 0 skips the intervals.
    Raises `Refusal`, naming the cause and the fix, if the predictions cannot be scored as they stand.
    """
    if bootstrap < 0:
        raise SSDDError("bootstrap is a number of resamples: 0 or more.")
    if not isinstance(predictions, Detections):
        predictions = read_predictions(
            predictions, dataset, task, box_format=box_format, angle=angle, id_map=id_map
        )
    elif predictions.task != task:
        raise SSDDError(f"These detections were read for the task {predictions.task}, not {task}.")
    elif predictions.label_hash != dataset.label_hash(task):
        raise SSDDError("These detections were read against other labels. Read the file again.")
    return Report(predictions, dataset, bootstrap)


def compare(
    a: Source | Detections,
    b: Source | Detections,
    dataset: Dataset,
    task: str = "bbox",
    *,
    bootstrap: int = RESAMPLES,
    box_format: str | None = None,
    angle: str | None = None,
    id_map: File | None = None,
) -> Comparison:
    """A's AP minus B's on each subset, with the interval of that difference over the same resamples."""
    if bootstrap < 1:
        raise SSDDError("A comparison needs resamples: bootstrap must be 1 or more.")

    def score(which: str, source: Source | Detections) -> Report:
        try:
            return evaluate(
                source, dataset, task, bootstrap=bootstrap, box_format=box_format, angle=angle, id_map=id_map
            )
        except Refusal as refusal:
            raise type(refusal)(f"The {which} file: {refusal}") from None

    return Comparison(score("first", a), score("second", b))
