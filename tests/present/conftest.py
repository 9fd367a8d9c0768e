from functools import cache

import pytest

from ssdd_eval import TASKS, evaluate


@pytest.fixture(scope="session")
def sample_report(demo):
    """The report of a task's sample file, by its seed."""
    return cache(lambda task, seed=0: evaluate(TASKS[task].sample(demo, seed), demo, task, bootstrap=0))
