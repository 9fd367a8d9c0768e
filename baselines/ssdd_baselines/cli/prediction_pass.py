"""One detector's pass over many images, in which a bad image costs only itself."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

import click
from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeRemainingColumn

from ssdd_eval import SSDDError
from ssdd_eval.present.tables import printable

from ..drawing import draw
from ..geography import Feature, features
from ..pixels import ImageFile
from ..raster import RasterFile, opened
from ..results import Details, Results, gather
from ..ships import ShipFinder, as_results
from ..tiling import search


class PredictionPass:
    def __init__(
        self,
        finder: ShipFinder,
        hardware: str,
        values: str = "auto",
        drawings: Path | None = None,
        draw_above: float = 0,
    ) -> None:
        self.finder, self.values, self.drawings, self.draw_above = finder, values, drawings, draw_above
        self.details: Details = finder.details | {"hardware": hardware}
        self.results: Results = {}
        self.features: list[Feature] | None = None  # None while no image is georeferenced
        self.unread = 0
        self._seconds: list[float] = []
        self._console = Console(stderr=True, markup=False, highlight=False, emoji=False, soft_wrap=True)

    def run(self, files: list[ImageFile]) -> None:
        """The speed is from pixels to final shapes, one image at a time, and leaves out reading the files."""
        columns = (
            BarColumn(),
            TaskProgressColumn(),
            TimeRemainingColumn(),
            TextColumn("{task.description}", markup=False),
        )
        with Progress(
            *columns, console=self._console, refresh_per_second=2, disable=not self._console.is_terminal
        ) as bar:
            bar_row = bar.add_task("", total=len(files))

            def show(index: int, done: int, tiles: int) -> None:
                status = printable(f"{files[index].name}: tile {done} of {tiles}")
                bar.update(bar_row, completed=index + done / tiles, description=status)
                if bar.disable and tiles > 1 and 10 * done // tiles > 10 * (done - 1) // tiles:
                    self._say(status)

            for index, file in enumerate(files):
                try:
                    self._search(file, partial(show, index))
                except SSDDError as error:
                    self.unread += 1
                    self._say(f"Skipped: {error}")
        if self.unread == len(files):
            raise SSDDError("No image could be read.")
        summary = f"{len(self.results['bbox'])} detections in {len(files) - self.unread} images"
        if self._seconds:
            self.details["fps"] = fps = float(f"{len(self._seconds) / sum(self._seconds):.3g}")
            summary += f"; {fps:g} FPS on {self.details['hardware']}"
        click.echo(summary)

    def _search(self, file: ImageFile, progress: Callable[[int, int], None]) -> None:
        with opened(file, self.values) as raster:
            ships, blank, seconds = search(self.finder, raster, progress)
            if blank:
                self._say(f"{file.name} is empty: every pixel is 0 or no data.")
            else:
                self._seconds.append(seconds)
            if isinstance(raster, RasterFile) and raster.coloured and raster.source.driver == "GTiff":
                self._say(f"{file.name} has red, green and blue bands, which are read as one grey.")
            if self.drawings:
                draw(raster, ships, self.draw_above, self.drawings / f"{file.name}.png")
            gather(self.results, file.id, as_results(ships, self.finder.tasks, raster.height, raster.width))
            try:
                if (located := features(ships, raster, file.name)) is not None:
                    self.features = (self.features or []) + located
            except SSDDError as error:
                self._say(f"{error} Its ships are left out of the GeoJSON.")

    def _say(self, message: str) -> None:
        self._console.print(printable(message))
