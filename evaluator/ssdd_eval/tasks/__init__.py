"""The tasks. A new one is a module here and a line in TASKS."""

from ..datasets.model import Dataset
from .bbox import UprightBoxes
from .rbox import RotatedBoxes
from .segm import InstanceMasks
from .task import Task

__all__ = ["TASKS", "Task", "tasks_of"]

TASKS: dict[str, Task] = {
    task.name: task
    for task in (
        UprightBoxes(),
        RotatedBoxes(),
        InstanceMasks(),
    )
}


def tasks_of(dataset: Dataset) -> dict[str, Task]:
    """Those that the dataset has test labels for, by name."""
    return {name: task for name, task in TASKS.items() if task.label_kind in dataset.test.labels}
