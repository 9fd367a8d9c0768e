"""Measured costs beside stated ones, and the frontier of score against time."""

from dataclasses import replace

import numpy as np

from ssdd_eval import TASKS
from ssdd_eval.present.frontier import frontier, time_chart
from ssdd_eval.present.method_table import make_table
from ssdd_eval.present.methods import Method
from ssdd_eval.present.notation import TEXT
from tests.present.made_up import method

BBOX = TASKS["bbox"]


def measured(name, *milliseconds, **stated):
    """A run for each time. One with no time is not verified."""
    runs = method(name, *np.linspace(0.5, 0.6, len(milliseconds)), **stated).runs
    costs = [time and {"parameters": 2.5, "gflops": 6.0, "milliseconds": time} for time in milliseconds]
    return Method(name, [replace(run, cost=cost) for run, cost in zip(runs, costs, strict=True)])


def test_stated_and_measured_costs_never_share_a_column():
    rows = [measured("Run", 10, 20, gflops=1), measured("Half", 10, None), method("Typed", 0.7, gflops=9)]
    table = make_table(BBOX, rows)
    written = table.written(TEXT)
    assert [" ".join(lines) for lines in written.headings[-4:]] == [
        *("Stated GFLOPs", "Measured params (M)", "Measured GFLOPs", "Measured ms")
    ]
    assert [lines[0][-4:] for lines in written.rows] == [
        ["1.0", "2.50", "6.0", "15.0"],
        ["–", "–", "–", "–"],
        ["9.0", "–", "–", "–"],
    ]
    assert "ran the model" in table.markdown()
    assert "Other costs are as the authors state them" in table.markdown()


def test_the_frontier_holds_just_the_methods_that_none_beats_in_both():
    for seed in range(50):
        random = np.random.default_rng(seed)
        times, scores = random.integers(1, 8, (2, 1 + seed % 20)) / [[1], [7]]
        points = set(zip(times, scores, strict=True))
        unbeaten = [a for a in points if not any(b[0] <= a[0] and b[1] >= a[1] for b in points - {a})]
        assert [(times[at], scores[at]) for at in frontier(times, scores)] == sorted(unbeaten)
        chart = time_chart(BBOX.ranking_metric, times, scores)
        for series in chart.series:
            shares = np.r_[chart.x.share(series.x), chart.y.share(series.y)]
            assert ((shares >= 0) & (shares <= 1)).all()
