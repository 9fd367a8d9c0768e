"""The calls that most users need. Each hands the work to the task."""

from .comparison import Comparison
from .datasets.model import Dataset
from .errors import Refusal, SSDDError
from .options import option
from .predictions import Predictions, Reading
from .protocol import RESAMPLES
from .reading import File, Source, WrongShapes
from .report import Report
from .tasks import TASKS, ReadOptions, find_task


def read_predictions(
    source: Source,
    dataset: Dataset,
    task: str,
    *,
    box_format: str | None = None,
    angle: str | None = None,
    id_map: File | None = None,
    threshold: float | None = None,
    reading: Reading | None = None,
) -> Predictions:
    """Reads and checks predictions, or raises `Refusal` with the cause, the place and the fix."""
    chosen = find_task(task, dataset)
    chosen.check_threshold(threshold)
    try:
        return chosen.read(source, dataset, ReadOptions(box_format, angle, id_map, threshold, reading))
    except WrongShapes as wrong:
        sentences = [f"{wrong}, but the task {task} scores {chosen.shapes}."]
        sentences += [
            f"Submit it to the task {other.name} ({option('task', other.name)})."
            for other in TASKS.values()
            if other.predicted_as == wrong.holds
        ]
        raise Refusal(" ".join(sentences)) from None


def to_file(source: Source, task: str = "bbox", *, threshold: float | None = None) -> bytes:
    """The predictions as the bytes of one file, to upload."""
    chosen = find_task(task)
    chosen.check_threshold(threshold)
    return chosen.to_file(source, threshold)


def evaluate(
    predictions: Source | Predictions,
    dataset: Dataset,
    task: str = "bbox",
    *,
    bootstrap: int = RESAMPLES,
    box_format: str | None = None,
    angle: str | None = None,
    id_map: File | None = None,
    threshold: float | None = None,
) -> Report:
    """Scores a file, a label folder, COCO rows, or a mapping of image names to a model's outputs.

    `bootstrap` is the number of resamples behind each interval; 0 skips the intervals.
    Raises `Refusal`, naming the cause and the fix, if the predictions cannot be scored as they stand.
    """
    if bootstrap < 0:
        raise SSDDError("bootstrap is a number of resamples: 0 or more.")
    chosen = find_task(task, dataset)
    if not isinstance(predictions, Predictions):
        predictions = read_predictions(
            predictions, dataset, task, box_format=box_format, angle=angle, id_map=id_map, threshold=threshold
        )
    elif predictions.task != task:
        raise SSDDError(f"These predictions were read for the task {predictions.task}, not {task}.")
    elif predictions.label_hash != chosen.label_hash(dataset):
        raise SSDDError("These predictions were read against other labels. Read the file again.")
    return chosen.score(predictions, dataset, bootstrap)


def compare(
    a: Source | Predictions,
    b: Source | Predictions,
    dataset: Dataset,
    task: str = "bbox",
    *,
    bootstrap: int = RESAMPLES,
    box_format: str | None = None,
    angle: str | None = None,
    id_map: File | None = None,
    threshold: float | None = None,
) -> Comparison:
    """A's ranking metric minus B's on each subset, with the interval of that difference."""
    if bootstrap < 1:
        raise SSDDError("A comparison needs resamples: bootstrap must be 1 or more.")

    def score(which: str, source: Source | Predictions) -> Report:
        try:
            return evaluate(
                source,
                dataset,
                task,
                bootstrap=bootstrap,
                box_format=box_format,
                angle=angle,
                id_map=id_map,
                threshold=threshold,
            )
        except Refusal as refusal:
            raise type(refusal)(f"The {which} file: {refusal}") from None

    return Comparison(score("first", a), score("second", b))
