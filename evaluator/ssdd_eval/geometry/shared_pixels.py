"""How many pixels pairs of masks share, from their run lengths.

The ships' masks lie end to end, and one function says how many of their pixels come before each position.
What a run shares with a ship is that function's rise from the run's start to its end.
"""

from collections.abc import Sequence

import numpy as np

from ..arrays import Floats, Ints, batches, group_starts, ranges
from .rle import Runs

RUN_ENDS_IN_CACHE = 1 << 16


class Spans:
    """Masks that lie end to end. Each one's runs of pixels go from `ends[first]` to `ends[first + 1]`, …"""

    def __init__(self, ends: Ints, per_mask: Ints) -> None:
        self.ends = ends
        self.first = group_starts(per_mask)
        self.stop = self.first + per_mask // 2 * 2  # without a last run of background
        self.offset = np.append(0, self.ends[self.first[1:] - 1])
        # From its first pixel to its last, within its own image. It is empty if there is none.
        self.low = self.ends[self.first] - self.offset
        self.high = np.where(self.stop > self.first, self.ends[self.stop - 1] - self.offset, 0)


class LabelledPixels:
    def __init__(self, parts: Sequence[Runs]) -> None:
        offsets = group_starts(np.array([part.ends[-1] for part in parts]))
        ends = np.concatenate([part.ends + offset for part, offset in zip(parts, offsets, strict=True)])
        self._ships = ships = Spans(ends, np.concatenate([part.per_mask for part in parts]))
        is_ship = np.zeros(len(ships.ends), dtype=bool)
        runs = (ships.stop - ships.first) // 2
        is_ship[np.repeat(ships.first + 1, runs) + 2 * ranges(np.zeros_like(runs), runs)] = True
        self._position = ships.ends.astype(float)
        self._pixels_before = np.cumsum(np.diff(self._position, prepend=0) * is_ship)

    def shared_with(self, runs: Runs, own: Ints, ship: Ints) -> tuple[Ints, Ints, Floats]:
        """Those of the pairs that may share pixels, and how many. `own` indexes the masks of `runs`."""
        masks, ships = Spans(runs.ends, runs.per_mask), self._ships
        meet = (masks.low[own] < ships.high[ship]) & (ships.low[ship] < masks.high[own])
        own, ship = own[meet], ship[meet]

        # Only the runs between the ship's first pixel and its last matter. Each has two ends.
        first, offset = masks.first[own], masks.offset[own]
        start = np.searchsorted(masks.ends, offset + ships.low[ship], side="right")
        stop = np.searchsorted(masks.ends, offset + ships.high[ship])
        start -= (start - first) % 2
        stop += (stop - first) % 2
        count = np.minimum(stop, masks.stop[own]) - start
        meet = count > 0
        own, ship, start, count = own[meet], ship[meet], start[meet], count[meet]

        shift, shared = ships.offset[ship] - masks.offset[own], np.zeros(len(own))
        for part in batches(count, RUN_ENDS_IN_CACHE):
            position = masks.ends.take(ranges(start[part], count[part]))
            position += np.repeat(shift[part], count[part])
            before = np.interp(position, self._position, self._pixels_before)
            shared[part] = np.add.reduceat(before[1::2] - before[::2], group_starts(count[part]) // 2)
        return own, ship, shared
