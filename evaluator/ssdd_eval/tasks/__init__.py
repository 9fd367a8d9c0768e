"""The tasks. A new one is a module here and a line in TASKS."""

from ..datasets.model import Dataset
from ..errors import DatasetError, Refusal
from ..reading.wording import quote
from .bbox import UprightBoxes
from .rbox import RotatedBoxes
from .segm import InstanceMasks
from .semantic import SemanticMasks
from .task import ReadOptions, Task

__all__ = ["TASKS", "ReadOptions", "Task", "find_task", "tasks_of"]

TASKS: dict[str, Task] = {
    task.name: task
    for task in (
        UprightBoxes(),
        RotatedBoxes(),
        InstanceMasks(),
        SemanticMasks(),
    )
}


def tasks_of(dataset: Dataset) -> dict[str, Task]:
    """Those that the dataset has test labels for, by name."""
    return {name: task for name, task in TASKS.items() if task.label_kind in dataset.test.labels}


def find_task(name: str, dataset: Dataset | None = None) -> Task:
    """The task that a user named. Given a dataset, it must be one that the dataset has labels for."""
    if name not in TASKS:
        raise Refusal(f"The task {quote(name)} is not one of {', '.join(TASKS)}.")
    task = TASKS[name]
    if dataset is not None and task.label_kind not in dataset.test.labels:
        has = ", ".join(tasks_of(dataset))
        lacks = f"The dataset {dataset.name} has no labels for the task {name}. It has: {has}."
        raise DatasetError(" ".join([lacks, *dataset.why_it_lacks(task.label_kind)]))
    return task
