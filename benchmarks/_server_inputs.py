"""What the server's benchmarks upload, and the services they run on."""

import argparse
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import pytest
from scoring import write_inputs

from ssdd_eval import Dataset
from ssdd_eval.tasks import tasks_of
from ssdd_eval.tasks.detection import DetectionTask

sys.path.append(str(Path(__file__).parents[1]))
from tests.server.processes import Postgres, Redis, find_program

SET_UPS = {"celery": "PostgreSQL, Redis and Celery", "sqlite": "SQLite alone"}


def arguments(description: str | None, uploads: int) -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("files", nargs="*", metavar="TASK=FILE", help="upload these, not made-up files")
    parser.add_argument("--uploads", type=int, default=uploads)
    parser.add_argument("--only", choices=SET_UPS)
    return parser.parse_args()


def detection_tasks(dataset: Dataset) -> list[str]:
    """Those that the peer can score too."""
    return [name for name, task in tasks_of(dataset).items() if isinstance(task, DetectionTask)]


def prediction_files(given: list[str], dataset: Dataset, scratch: Path) -> list[tuple[str, bytes]]:
    """By default one a task, with ten detections an image. These stay in `scratch`, for the peer."""
    if given:
        return [(task, Path(path).read_bytes()) for task, _, path in (text.partition("=") for text in given)]
    for task in detection_tasks(dataset):
        (scratch / task).mkdir()
        write_inputs(dataset, task, 10, scratch / task)
    return [(task, (scratch / task / "rows.json").read_bytes()) for task in detection_tasks(dataset)]


def set_ups(only: str | None) -> Iterator[str]:
    for name in [only] if only else SET_UPS:
        print(f"\n{SET_UPS[name]}")
        try:
            for program in ("postgres", "redis-server") if name == "celery" else ():
                find_program(program)
        except pytest.skip.Exception as missing:
            print(f"Left out: {missing}.")
        else:
            yield name


@contextmanager
def services(set_up: str) -> Iterator[tuple[Redis | None, Postgres | None]]:
    if set_up == "sqlite":
        yield None, None
    else:
        with Redis() as broker, Postgres() as database:
            yield broker, database


def show(what: str, figure: str, met: bool | None = None, target: str = "") -> None:
    verdict = "" if met is None else f"  (target {target}: {'met' if met else 'MISSED'})"
    print(f"  {what:<46}{figure}{verdict}", flush=True)
