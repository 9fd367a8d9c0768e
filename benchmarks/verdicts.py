"""How often equally good methods are called different, and the smallest gain that is found 80% of the time.

SSDD_DATA=… python benchmarks/verdicts.py [SEED]
"""

import sys
import tempfile
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from _scoring_inputs import data_path
from _simulated_runs import Detectors, Scenario

from ssdd_eval import Dataset, load_dataset
from ssdd_eval.arrays import Floats
from ssdd_eval.protocol import SEED_SD
from ssdd_eval.statistics.differences import paired_difference
from ssdd_eval.statistics.estimates import Estimate, mean_of_runs

# Fewer than a report's, to save time. Their noise can only make the rates a little higher.
RESAMPLES = 200
BATCHES, PAIRS, MOST_SEEDS = 10, 150, 5  # batches are independent, so their spread gives the error of a rate
SEEDS = ((1, 1), (3, 3), (5, 5), (2, 2), (1, 3), (2, 5))  # on the two sides
POWER = 0.8

REALISTIC = "Shared errors, seed spread 0.5"
SCENARIOS = {
    "Independent errors, no seed spread": Scenario(0.0, 0.0),
    "Independent errors, the assumed seed spread": Scenario(0.0, SEED_SD),
    "Shared errors, no seed spread": Scenario(0.5, 0.0),
    REALISTIC: Scenario(0.5, 0.005),
    "Independent errors, seed spread 1, above the assumed": Scenario(0.0, 0.01),
    "Independent errors, seed spread 2, above the assumed": Scenario(0.0, 0.02),
}


class Column(NamedTuple):
    task: str
    subset: str
    metric: str

    def __str__(self) -> str:
        return f"{self.subset}.{self.metric}"


Scores = dict[Column, Estimate]  # of one run
Pool = list[list[Scores]]  # by method and seed
Pair = tuple[list[Scores], list[Scores]]


def columns_of(dataset: Dataset) -> list[Column]:
    return [
        *(Column("bbox", subset, "AP") for subset in dataset.subsets),
        *(Column("bbox", "all", metric) for metric in ("AP50", "AP75", "APS", "APM", "APL")),
        *(Column("semantic", subset, "IoU") for subset in dataset.subsets if "segm" in dataset.label_kinds),
    ]


def score_pool(
    detectors: Detectors, scenario: Scenario, columns: Sequence[Column], methods: int, gain: float = 0.0
) -> Pool:
    """Where seeds share no errors, any runs of the pool can stand for a method, so each needs only one."""
    pool: Pool = [[] for _ in range(methods)]
    for method in pool:
        for run in detectors.method(scenario, MOST_SEEDS if scenario.of_the_method else 1, gain):
            reports = {task: detectors.score(run, task, RESAMPLES) for task in {one.task for one in columns}}
            method.append({one: reports[one.task].estimate(one.subset, one.metric) for one in columns})
    return pool


def draw_pair(pool: Pool, seeds: tuple[int, int], random: np.random.Generator) -> Pair:
    order = random.permutation(len(pool))
    if len(pool[0]) == 1:
        runs = [pool[method][0] for method in order[: sum(seeds)]]
        return runs[: seeds[0]], runs[seeds[0] :]
    a, b = (
        [pool[method][seed] for seed in random.permutation(MOST_SEEDS)[:count]]
        for method, count in zip(order, seeds, strict=False)
    )
    return a, b


def judge(pairs: Iterable[Pair], column: Column) -> Floats:
    """As rows: each pair's difference, the margin of its interval, and its verdict, or NaN."""
    judged = []
    for pair in pairs:
        one = paired_difference(*(mean_of_runs(run[column] for run in runs) for runs in pair))
        low, high = one.interval or (np.nan, np.nan)
        judged.append((one.value, (high - low) / 2, one.significant))
    return np.array(judged, dtype=float).T


def simulate(
    detectors: Detectors, scenario: Scenario, columns: Sequence[Column], methods: int
) -> dict[tuple[Column, tuple[int, int]], Floats]:
    """One batch: what `judge` gives for each column and numbers of seeds."""
    pool, judged = score_pool(detectors, scenario, columns, methods), {}
    for seeds in SEEDS:
        count = PAIRS if seeds in SEEDS[:3] else PAIRS // 2
        pairs = [draw_pair(pool, seeds, detectors.random) for _ in range(count)]
        judged |= {(column, seeds): judge(pairs, column) for column in columns}
    return judged


def false_rate(batches: Sequence[Floats]) -> str:
    rates = 100 * np.array([verdicts.mean() for _, _, verdicts in batches])
    error = rates.std(ddof=1) / np.sqrt(len(rates))
    return "none" if np.isnan(error) else f"{rates.mean():.1f} ± {error:.1f}"


def smallest_gain(batches: Sequence[Floats]) -> float:
    """A gain is found where it lifts the difference of two equal methods past the margin."""
    value, margin, _ = np.hstack(batches)
    return float(np.quantile([margin - value, margin + value], POWER))


def share_found(detectors: Detectors, gain: float, seeds: int) -> tuple[float, float]:
    """The gain of methods whose boxes really are tighter, and how often it is found."""
    column = Column("bbox", "all", "AP")
    better, usual = (score_pool(detectors, SCENARIOS[REALISTIC], [column], 30, by) for by in (gain, 0.0))
    value, _, verdicts = judge(((a[:seeds], b[:seeds]) for a in better for b in usual), column)
    return float(value.mean()), float((verdicts * (value > 0)).mean())


def print_table(title: str, cells: dict[tuple[Column, tuple[int, int]], str]) -> None:
    print(f"\n{title}\n{'Seeds':20}" + "".join(f"{f'{a} and {b}':>12}" for a, b in SEEDS))
    for column in dict.fromkeys(column for column, _ in cells):
        print(f"{column!s:20}" + "".join(f"{cells[column, seeds]:>12}" for seeds in SEEDS), flush=True)


def main(dataset: Dataset, seed: int) -> None:
    random, every_column = np.random.default_rng(seed), columns_of(dataset)
    print("Rates are in percent, with their standard errors. Spreads and gains are in points of AP.")
    for title, scenario in SCENARIOS.items():
        columns = every_column if scenario.seed_sd <= SEED_SD else every_column[: len(dataset.subsets)]
        methods = 20 if scenario.of_the_method else 32
        batches = [simulate(Detectors(dataset, random), scenario, columns, methods) for _ in range(BATCHES)]
        by_cell = {cell: [batch[cell] for batch in batches] for cell in batches[0]}
        print_table(f"Called different. {title}", {cell: false_rate(one) for cell, one in by_cell.items()})
        if title == REALISTIC:
            gains = {cell: smallest_gain(one) for cell, one in by_cell.items() if cell[0].task == "bbox"}

    cells = {cell: "none" if np.isnan(gain) else f"{100 * gain:.1f}" for cell, gain in gains.items()}
    print_table(f"The smallest gain that is found {POWER:.0%} of the time. {REALISTIC}", cells)
    gain, found = share_found(Detectors(dataset, random), gains[every_column[0], (3, 3)], seeds=3)
    print(f"\nWith 3 seeds, tighter boxes that gain {100 * gain:.1f} were found {found:.0%} of the time.")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(load_dataset(data_path(Path(scratch))), int(sys.argv[1]) if sys.argv[1:] else 1)
