"""Runs a model on this machine, with no sandbox."""

import os
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from itertools import batched, chain
from pathlib import Path
from queue import Empty, SimpleQueue

from ..datasets.model import Dataset
from ..errors import Refusal, SSDDError
from ..tasks import find_task
from .files import why_unavailable
from .found import Cost, Found, prediction_file
from .images import Pixels, decode_image

MOST_CORES = 8  # by default; each holds a copy of the model


@dataclass(frozen=True)
class ModelRun:
    """What `run_model` returns.

    Example:
        >>> from ssdd_eval.running import run_model
        >>> run = run_model("model.onnx", demo, "bbox")
        >>> sorted(run.cost.to_dict())
        ['gflops', 'milliseconds', 'parameters']
    """

    predictions: bytes = field(repr=False)  # a file, to save, score or submit
    cost: Cost
    run_as: str  # how the model was understood


def run_model(
    model: str | os.PathLike[str] | bytes,
    dataset: Dataset,
    task: str = "bbox",
    *,
    threshold: float | None = None,
    cores: int | None = None,
    progress: Callable[[], object] | None = None,
) -> ModelRun:
    """Runs an ONNX model on the dataset's test images, as a site does. It needs the extra `models`.

    There is no sandbox here, so run only models that you trust.

    Args:
        model: The path or the bytes of the ONNX file.
        dataset: From `load_dataset`.
        task: A key of `TASKS`.
        threshold: Where probabilities are cut, if the model gives one mask for the whole image.
        cores: How many images are run at once, each on one thread. By default, one for each core, up to 8.
        progress: Called after each image.

    Raises:
        Refusal: With the cause, if the model cannot be run for the task.

    Example:
        >>> from ssdd_eval.running import run_model
        >>> run = run_model("model.onnx", demo, "bbox")
        >>> ssdd_eval.evaluate(run.predictions, demo, "bbox")
        <Report bbox: AP 0...>
    """
    find_task(task).check_threshold(threshold)
    if reason := why_unavailable():
        raise SSDDError(reason)
    from .model import Model, warm_up

    data = model if isinstance(model, bytes) else Path(model).read_bytes()
    names, reading = dataset.test_images.names, threading.Lock()
    idle: SimpleQueue[Model] = SimpleQueue()

    def load(name: str) -> Pixels:
        with reading:
            file = dataset.read_image(name)
        return decode_image(file, name)

    def run(group: Sequence[str]) -> list[Found]:
        try:
            own = idle.get_nowait()
        except Empty:
            own = Model(data, task, threshold)
        found = own.run_together(map(load, group))
        idle.put(own)
        return found

    warm_up()
    found = []
    try:
        idle.put(first := Model(data, task, threshold))
        with ThreadPoolExecutor(cores or min(os.process_cpu_count() or 1, MOST_CORES)) as pool:
            for each in chain.from_iterable(pool.map(run, batched(names, first.at_once, strict=False))):
                found.append(each)
                if progress:
                    progress()
    except MemoryError:
        raise Refusal("The model needs more memory than this machine has.") from None
    return ModelRun(prediction_file(names, found), Cost.of(found), first.run_as)
