"""A training run and its folder: checkpoint, log, curves, config and weights."""

import csv
import hashlib
import io
import pickle
import time
from collections.abc import Callable
from pathlib import Path
from statistics import fmean
from typing import Any

import msgspec
import torch
from msgspec.structs import replace

from ssdd_eval import Dataset, SSDDError, evaluate
from ssdd_eval.tasks import tasks_of

from ..config import Config
from ..detector import Detector
from ..files import WEIGHTS_FILE, write_whole
from ..network import Network
from ..pixels import images_of_test_split
from ..results import predict
from ..weights import save_weights
from .curves import plot
from .images import held_out, label_offset, labelled_tasks, load_training_images
from .trainer import Trainer

RESULTS = (WEIGHTS_FILE, "config.json", "log.csv", "curves.svg")
CHECKPOINT_FORMAT = 1
CHECKPOINT_SECONDS = 30
LATER_SETTINGS = {"look_widths", "look_hits", "look_alarms", "wide_views"}  # that release 0.1 lacks
LOG_ROWS = 100
HELD_OUT_SCORES = 4  # in a run
HELD_OUT_COLUMNS = {"bbox": "held_out_AP", "rbox": "held_out_rotated_AP", "segm": "held_out_mask_AP"}


class Run:
    """Takes up the checkpoint in `folder`, if there is one."""

    def __init__(
        self,
        dataset: Dataset,
        config: Config,
        folder: Path,
        device: torch.device,
        start: Network | None = None,
    ) -> None:
        state = _checkpoint(folder)
        self.dataset = held_out(dataset, config.holdout) if config.holdout else dataset
        images = load_training_images(self.dataset)
        offset = config.label_offset or label_offset(images)
        if state:  # a run goes on as it began, without the additions of later releases
            absent = LATER_SETTINGS - state["config"].keys()
            config = replace(config, **{name: getattr(Config(), name) for name in absent})
        tasks = labelled_tasks(images) if config.look_widths else ("bbox",)
        whole = bool(config.look_widths) and not any((image.boxes % 1).any() for image in images)
        self.config = replace(config, label_offset=offset, tasks=tasks, whole_pixels=whole)
        self.folder = folder
        self.trainer = Trainer([image.without(offset) for image in images], self.config, device, start)
        self.log: list[dict[str, float]] = []
        self.seconds = self.cpu_seconds = self.loss = 0.0
        self._recent: list[dict[str, float]] = []
        self._data = hashlib.sha256(b"".join(image.boxes.tobytes() for image in images)).hexdigest()
        folder.mkdir(parents=True, exist_ok=True)
        if state:
            self._resume(state)

    @property
    def progress(self) -> float:
        minutes = self.config.minutes
        return min(1, self.seconds / (60 * minutes) if minutes else self.trainer.steps / self.config.steps)

    def finish(self, after_step: Callable[[], object] = lambda: None) -> None:
        saved = self.seconds
        while self.progress < 1:
            self.step()
            if self.seconds - saved > CHECKPOINT_SECONDS:
                self.save()
                saved = self.seconds
            after_step()
        self.save()

    def step(self) -> None:
        before, clock, cpu_clock = self.progress, time.perf_counter(), time.process_time()
        self._recent.append(self.trainer.step(before))
        self.loss = sum(self._recent[-1].values())
        self.seconds += time.perf_counter() - clock
        self.cpu_seconds += time.process_time() - cpu_clock

        def passed(marks: int) -> bool:
            return int(self.progress * marks) > int(before * marks)

        if passed(LOG_ROWS):
            means = {name: round(fmean(each[name] for each in self._recent), 4) for name in self._recent[0]}
            clocks = {"seconds": round(self.seconds, 1), "cpu_seconds": round(self.cpu_seconds, 1)}
            self.log.append({"step": self.trainer.steps, **clocks, **means})
            self._recent = []
            if self.config.holdout and passed(HELD_OUT_SCORES):
                self.log[-1] |= self._held_out_scores()

    def detector(self) -> Detector:
        return Detector(self.trainer.average.network, self.config, self.trainer.device)

    def save(self) -> None:
        state = {
            "format": CHECKPOINT_FORMAT,
            "config": msgspec.to_builtins(self.config),
            "data": self._data,
            "trainer": self.trainer.state(),
            "history": (self.log, self._recent, self.seconds, self.cpu_seconds),
        }
        torch.save(state, checkpoint := io.BytesIO())
        write_whole(self.folder / "checkpoint.pt", checkpoint.getvalue())
        write_whole(
            self.folder / "config.json", msgspec.json.format(msgspec.json.encode(self.config)) + b"\n"
        )
        save_weights(self.folder / WEIGHTS_FILE, self.trainer.average.network, self.config)
        if self.log:
            writer = csv.DictWriter(table := io.StringIO(), max(self.log, key=len), lineterminator="\n")
            writer.writeheader()
            writer.writerows(self.log)
            write_whole(self.folder / "log.csv", table.getvalue().encode())
            write_whole(self.folder / "curves.svg", plot(self.log).encode())

    def _resume(self, state: dict[str, Any]) -> None:
        settings, former = msgspec.to_builtins(self.config), msgspec.to_builtins(Config()) | state["config"]
        changed = [name for name, value in settings.items() if former[name] != value]
        if changed or state["data"] != self._data:
            what = ", ".join(changed) or "training labels"
            raise SSDDError(f"{self.folder} holds a run with other settings ({what}). Choose another folder.")
        self.trainer.restore(state["trainer"])
        self.log, self._recent, self.seconds, self.cpu_seconds = state["history"]

    def _held_out_scores(self) -> dict[str, float]:
        found = predict(self.detector(), images_of_test_split(self.dataset))
        return {
            column: round(evaluate(found[task], self.dataset, task, bootstrap=0).subsets["all"]["AP"] or 0, 4)
            for task, column in HELD_OUT_COLUMNS.items()
            if task in found and task in tasks_of(self.dataset)
        }


def _checkpoint(folder: Path) -> dict[str, Any] | None:
    """None if a new run can start in the folder without overwriting anything."""
    file = folder / "checkpoint.pt"
    if not file.exists():
        if taken := [name for name in RESULTS if (folder / name).exists()]:
            raise SSDDError(
                f"{folder} holds {', '.join(taken)}, but no checkpoint to resume. Choose another folder."
            )
        return None
    try:
        state = torch.load(file, map_location="cpu", weights_only=True)
    except pickle.UnpicklingError, RuntimeError, EOFError:
        state = None
    if not isinstance(state, dict) or state.get("format") != CHECKPOINT_FORMAT:
        raise SSDDError(f"{file} is not a checkpoint that this release can resume. Choose another folder.")
    return state
