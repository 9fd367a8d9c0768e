"""The calls that most users need. Each hands the work to the task."""

from .datasets.model import Dataset
from .errors import DatasetError, Refusal, SSDDError
from .options import option
from .predictions import Predictions, Reading
from .protocol import RESAMPLES
from .reading import File, Source, WrongShapes
from .report import Comparison, Report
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
    """Reads and checks predictions without scoring them. `evaluate` and `compare` take the result.

    The arguments are those of `evaluate`, and one more.

    Args:
        reading: The `reading` of an earlier result. The file is read that way again, with no guessing.

    Raises:
        Refusal: With the cause, the place in the file and the fix.

    Example:
        >>> predictions = ssdd_eval.read_predictions("predictions.json", demo, "bbox")
        >>> predictions.reading.convention
        'xywh'
        >>> ssdd_eval.evaluate(predictions, demo)
        <Report bbox: AP 0...>
    """
    chosen = find_task(task, dataset)
    chosen.check_threshold(threshold)
    options = ReadOptions(box_format, angle, id_map, threshold, reading)
    try:
        if dataset.labels_hidden:
            return chosen.with_labels(chosen.read(source, dataset.without_labels, options), dataset)
        return chosen.read(source, dataset, options)
    except WrongShapes as wrong:
        sentences = [f"{wrong}, but the task {task} scores {chosen.shapes}."]
        sentences += [
            f"Submit it to the task {other.name} ({option('task', other.name)})."
            for other in TASKS.values()
            if other.predicted_as == wrong.holds
        ]
        raise Refusal(" ".join(sentences)) from None


def to_file(source: Source, task: str = "bbox", *, threshold: float | None = None) -> bytes:
    """The predictions as the bytes of one file, which scores as they do. It can be saved or uploaded.

    The arguments are those of `evaluate`. A folder becomes a zip.

    Example:
        >>> outputs = {"000001": {"boxes": [[40, 60, 90, 120]], "scores": [0.9]}}
        >>> data = ssdd_eval.to_file(outputs, "bbox")
        >>> ssdd_eval.evaluate(data, demo).subsets == ssdd_eval.evaluate(outputs, demo).subsets
        True
    """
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
    """Scores predictions on the dataset's test split, and on each of its subsets.

    Args:
        predictions: The path or the bytes of a file, a folder of label files or PNG masks, a list of COCO
            rows, a DataFrame, or a model's outputs: a mapping from image names to them, or a list or an
            iterator of those that name their image, as Ultralytics' and MMDetection's do.
        dataset: From `load_dataset`.
        task: A key of `TASKS`.
        bootstrap: The number of resamples behind each interval. With 0, there are no intervals.
        box_format: What a box's four numbers are: "xywh", "xyxy" or "cxcywh".
        angle: What a rotated box's angle is: "rad-cw", "rad-ccw", "deg-cw" or "deg-ccw".
        id_map: The COCO file whose image ids the predictions use, if they are not the dataset's.
        threshold: The score at which precision, recall, F1 and the errors are counted, on every subset. By
            default it is the one with the best F1 on the whole split. For the task `semantic`, it is where
            scores or probabilities are cut into a yes or a no for each pixel.

    Raises:
        Refusal: With the cause and the fix, if the predictions cannot be scored as they are.

    Example:
        >>> report = ssdd_eval.evaluate("predictions.json", demo, task="bbox")
        >>> round(report.subsets["inshore"]["AP50"], 2)
        0.86
        >>> outputs = {"000001": {"boxes": [[40, 60, 90, 120]], "scores": [0.9]}}
        >>> ssdd_eval.evaluate(outputs, demo, bootstrap=0).subsets["all"]["AP"]
        0.0
    """
    if bootstrap < 0:
        raise SSDDError("bootstrap is a number of resamples: 0 or more.")
    chosen = find_task(task, dataset)
    if not dataset.has_test_labels:
        raise DatasetError(
            f"The test labels of {dataset.name} are hidden, so only its site can score on them. "
            "Submit the file there, or score on held-out training images."
        )
    if not isinstance(predictions, Predictions):
        predictions = read_predictions(
            predictions, dataset, task, box_format=box_format, angle=angle, id_map=id_map, threshold=threshold
        )
    elif predictions.task != task:
        raise SSDDError(f"These predictions were read for the task {predictions.task}, not {task}.")
    elif predictions.label_hash != chosen.label_hash(dataset):
        raise SSDDError("These predictions were read against other labels. Read the file again.")
    elif threshold is not None:
        chosen.check_threshold(threshold)
        predictions = predictions.at_threshold(threshold)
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
    """Scores two sets of predictions on the same resamples, and tests whether their difference is real.

    The other arguments are those of `evaluate`, and apply to both.

    Args:
        a: Predictions, in any form that `evaluate` takes.
        b: Others. A difference is A's ranking metric minus B's.

    Example:
        >>> comparison = ssdd_eval.compare("predictions.json", "baseline.json", demo, task="bbox")
        >>> result = comparison.to_dict()["subsets"]["all"]
        >>> round(result["difference"], 2), result["significant"]
        (0.0, False)
    """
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
