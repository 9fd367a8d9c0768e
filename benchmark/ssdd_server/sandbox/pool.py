"""One model in several children, each on one thread, so that it uses the cores that are free."""

import queue
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import NamedTuple, Self

from ssdd_eval import Refusal
from ssdd_eval.reading.limits import MAX_BYTES
from ssdd_eval.running import MAX_FOUND_BYTES, Found, Pixels

from .messages import Message
from .process import Child, Limits, ModelFault

CHILD = f"{__package__}.child"
TICK_SECONDS = 0.5
# A model that takes this long over one image is stopped, if at that pace it is far from finishing in time.
SLOW_IMAGE_SECONDS, HOPELESS_PACE = 60, 4
TOO_SLOW = "It is too slow, or has a loop that never ends."


class Picture(NamedTuple):
    title: str  # for a message, such as "the test image 000001"
    load: Callable[[], Pixels]


class Ended(Exception):
    """The pool is closing."""


class Pool:
    """Each child has a thread here, which feeds it. The first fault in any of them ends them all.

    The caller's thread calls `tick` twice a second, with the number of images done.
    It returns how many children the model may have now, or raises to end the run.
    """

    def __init__(
        self,
        model: bytes,
        task: str,
        threshold: float | None,
        images: int,
        limits: Limits,
        tick: Callable[[int], int],
    ) -> None:
        self.loading = Message({"task": task, "threshold": threshold}, model)
        self.limits, self.tick = limits, tick
        self.run_as = ""
        self.done = self.allowed = self.output_bytes = 0
        self.image_seconds = max(SLOW_IMAGE_SECONDS, HOPELESS_PACE * limits.cpu_seconds / images)
        self.next_tick = 0.0
        self.waiting: queue.SimpleQueue[tuple[int, Picture] | None] = queue.SimpleQueue()
        self.results: queue.SimpleQueue[tuple[int, Found, int] | BaseException] = queue.SimpleQueue()
        self.feeders: dict[int, threading.Thread] = {}
        self.children: list[Child] = []
        self.ended = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.ended = True
        for _feeder in self.feeders:
            self.waiting.put(None)
        for feeder in self.feeders.values():
            feeder.join()

    @property
    def cpu_seconds(self) -> float:
        return sum(child.cpu_seconds for child in self.children)

    def run(self, pictures: Sequence[Picture]) -> list[Found]:
        """No child sees a picture of a later call before this one has returned."""
        for numbered in enumerate(pictures):
            self.waiting.put(numbered)
        found: dict[int, Found] = {}
        while len(found) < len(pictures):
            self.tick_if_due(len(pictures) - len(found))
            try:
                result = self.results.get(timeout=TICK_SECONDS)
            except queue.Empty:
                continue
            if isinstance(result, BaseException):
                raise result
            index, found[index], size = result
            self.done += 1
            self.output_bytes += size
            if self.output_bytes > MAX_BYTES:
                raise ModelFault(f"The model's predictions are over the limit of {MAX_BYTES >> 20} MB.")
        return [found[index] for index in range(len(pictures))]

    def tick_if_due(self, images_left: int) -> None:
        if time.monotonic() < self.next_tick:
            return
        self.next_tick = time.monotonic() + TICK_SECONDS
        self.allowed = max(1, self.tick(self.done))
        for number in range(min(self.allowed, images_left)):
            if number not in self.feeders or not self.feeders[number].is_alive():
                self.feeders[number] = threading.Thread(target=self.feed, args=[number], daemon=True)
                self.feeders[number].start()

    def feed(self, number: int) -> None:
        try:
            with Child(CHILD, self.limits, self.watch) as child:
                self.children.append(child)
                child.wait_until_locked()
                child.tell(self.loading)
                loaded = self.answer(child).values
                self.run_as = self.run_as or str(loaded.get("run_as"))
                at_once = max(given, 1) if isinstance(given := loaded.get("at_once"), int) else 1
                while number < self.allowed and (batch := self.take(at_once)):
                    self.look_at(child, batch)
        except BaseException as error:
            self.results.put(error)

    def take(self, most: int) -> dict[int, Picture]:
        """Waits for the first picture only. The answer is empty when the pool is closing."""
        batch: dict[int, Picture] = {}
        with suppress(queue.Empty):
            while len(batch) < most:
                if (numbered := self.waiting.get(block=not batch)) is None:
                    return {}
                batch[numbered[0]] = numbered[1]
        return batch

    def look_at(self, child: Child, batch: dict[int, Picture]) -> None:
        shapes = []
        try:
            for picture in batch.values():
                pixels = picture.load()
                shapes.append(pixels.shape)
                values = {"shape": pixels.shape, "is_last": len(shapes) == len(batch)}
                child.tell(Message(values, pixels.tobytes()))
            for index, (height, width, *_) in zip(batch, shapes, strict=True):
                data = self.answer(child).data
                self.results.put((index, Found.from_bytes(data, width, height), len(data)))
        except (ModelFault, Refusal) as error:
            where = picture.title if len(batch) == 1 else f"a batch with {picture.title}"
            raise ModelFault(f"{error} This happened on {where}.") from None

    def answer(self, child: Child) -> Message:
        answer = child.answer(MAX_FOUND_BYTES)
        if "out_of_memory" in answer.values:
            raise ModelFault(f"The model needs more than the limit of {self.limits.memory_mb} MB of memory.")
        if "error" in answer.values:
            raise ModelFault(str(answer.values["error"]))
        return answer

    def watch(self, child: Child) -> None:
        if self.ended:
            raise Ended
        if self.cpu_seconds > self.limits.cpu_seconds:
            raise ModelFault(
                f"The model took more than the limit of {self.limits.cpu_seconds} s of CPU time. {TOO_SLOW}"
            )
        if child.requests_made > 1 and child.seconds_on_request > self.image_seconds:
            raise ModelFault(
                f"The model took more than {self.image_seconds:.0f} s of CPU time for one image, and the "
                f"limit for all is {self.limits.cpu_seconds} s. {TOO_SLOW}"
            )
