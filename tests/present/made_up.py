"""Methods with chosen scores, for tests of how tables are written."""

import numpy as np

from ssdd_eval import TASKS
from ssdd_eval.present.methods import Method, Run
from ssdd_eval.statistics.estimates import Estimate

IMAGES = {"all": 232, "inshore": 46, "offshore": 186, "dense_berthed": 3}


def method(name, *scores, owner="", task="bbox", **details):
    """A run for each score, which it has in every metric and on every subset."""
    return Method(name, [_run(f"{name}{at}", score, task, details) for at, score in enumerate(scores)], owner)


def _run(source, score, task, details):
    report = {
        "task": task,
        "dataset": "ssdd",
        "labels": "0123456789abcdef",
        "protocol": 2,
        "predictions": f"{source} {score}",
        "subsets": {subset: dict.fromkeys(TASKS[task].metrics, score) for subset in IMAGES},
    }
    resampled = score + np.random.default_rng(round(1e4 * score)).normal(0, 0.005, 50)
    return Run(source, report, lambda subset, _: Estimate((score,), resampled, IMAGES[subset]), details)
