"""How often equally good methods are called different, and the smallest gain that is found 80% of the time.

SSDD_DATA=… python benchmarks/verdicts.py [--seed 1] [--batches 10] [--only TEXT]
"""

import argparse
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
PAIRS, MOST_SEEDS = 150, 5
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


WHOLE_SPLIT = Column("bbox", "all", "AP")

Cell = tuple[Column, tuple[int, int]]  # with the numbers of seeds on the two sides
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
) -> dict[Cell, Floats]:
    """One batch: what `judge` gives for each column and numbers of seeds."""
    pool, judged = score_pool(detectors, scenario, columns, methods), {}
    for seeds in SEEDS:
        count = PAIRS if seeds in SEEDS[:3] else PAIRS // 2
        pairs = [draw_pair(pool, seeds, detectors.random) for _ in range(count)]
        judged |= {(column, seeds): judge(pairs, column) for column in columns}
    return judged


def false_rate(batches: Sequence[Floats]) -> str:
    """The batches are independent, so their spread gives the error."""
    rates = 100 * np.array([verdicts.mean() for _, _, verdicts in batches])
    error = rates.std(ddof=1) / np.sqrt(len(rates))
    return "none" if np.isnan(error) else f"{rates.mean():.1f} ± {error:.1f}"


def gains_needed(batches: Sequence[Floats]) -> Floats:
    """For each pair, either way round: the gain that lifts its difference past the margin."""
    value, margin, _ = np.hstack(batches)
    return np.concatenate([margin - value, margin + value])


def share_found(detectors: Detectors, gain: float, seeds: int) -> tuple[float, float]:
    """The gain of methods whose boxes really are tighter, and how often it is found."""
    column = WHOLE_SPLIT
    better, usual = (score_pool(detectors, SCENARIOS[REALISTIC], [column], 30, by) for by in (gain, 0.0))
    value, _, verdicts = judge(((a[:seeds], b[:seeds]) for a in better for b in usual), column)
    return float(value.mean()), float((verdicts * (value > 0)).mean())


def print_table(title: str, cells: dict[Cell, str]) -> None:
    print(f"\n{title}\n{'Seeds':20}" + "".join(f"{f'{a} and {b}':>12}" for a, b in SEEDS))
    for column in dict.fromkeys(column for column, _ in cells):
        print(f"{column!s:20}" + "".join(f"{cells[column, seeds]:>12}" for seeds in SEEDS), flush=True)


def print_gains(detectors: Detectors, batches: dict[Cell, list[Floats]]) -> None:
    gains = {
        cell: float(np.quantile(gains_needed(one), POWER))
        for cell, one in batches.items()
        if cell[0].task == "bbox"
    }
    cells = {cell: "none" if np.isnan(gain) else f"{100 * gain:.1f}" for cell, gain in gains.items()}
    print_table(f"The smallest gain that is found {POWER:.0%} of the time", cells)
    cell = WHOLE_SPLIT, (3, 3)
    gain, found = share_found(detectors, gains[cell], seeds=3)
    foreseen = np.mean(gains_needed(batches[cell]) < gain)
    print(f"With 3 seeds, tighter boxes that gain {100 * gain:.1f} were found {found:.0%} of the time.")
    print(f"The table's method foresees {foreseen:.0%}.")


def main(dataset: Dataset, seed: int, batches: int, only: str) -> None:
    random, every_column = np.random.default_rng(seed), columns_of(dataset)
    print("Rates are in percent, with their standard errors. Spreads and gains are in points of AP.")
    by_scenario = {}
    for title, scenario in SCENARIOS.items():
        if only not in title:
            continue
        columns = every_column if scenario.seed_sd <= SEED_SD else every_column[: len(dataset.subsets)]
        methods = 20 if scenario.of_the_method else 32
        judged = [simulate(Detectors(dataset, random), scenario, columns, methods) for _ in range(batches)]
        by_scenario[title] = by_cell = {cell: [batch[cell] for batch in judged] for cell in judged[0]}
        print_table(f"Called different. {title}", {cell: false_rate(one) for cell, one in by_cell.items()})
    if REALISTIC in by_scenario:
        print_gains(Detectors(dataset, random), by_scenario[REALISTIC])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--batches", type=int, default=10, help="more give smaller errors")
    parser.add_argument("--only", default="", help="the scenarios whose titles have this text")
    options = vars(parser.parse_args())
    with tempfile.TemporaryDirectory() as scratch:
        main(load_dataset(data_path(Path(scratch))), **options)
