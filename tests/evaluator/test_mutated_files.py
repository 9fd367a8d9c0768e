import json
import os
import random
from collections import Counter

import pytest

from ssdd_eval import Refusal, evaluate
from tests.evaluator.mutation import mutate, sound_files
from tests.evaluator.spellings import WRAPPINGS, zipped

ROUNDS = int(os.environ.get("SSDD_TEST_SEEDS", 10)) * 4


def damaged(files, options, rng):
    place = rng.choice(["content", "content", "archive", "id map"])
    wrapped = rng.choice(list(WRAPPINGS.values()))(files)
    if place == "archive":
        return mutate(wrapped, rng), options
    if place == "id map" and "id_map" in options:
        return wrapped, options | {"id_map": mutate(options["id_map"], rng)}
    name = rng.choice(list(files))
    content = mutate(files[name].encode(), rng)
    return zipped(files | {name: content}) if len(files) > 1 else content, options


@pytest.mark.filterwarnings("ignore:__array__ implementation", "error::RuntimeWarning", "error::UserWarning")
def test_a_damaged_file_ends_in_a_report_or_a_refusal(demo):
    rng, outcomes = random.Random(0), Counter()
    for task, files, options in sound_files(demo):
        for _ in range(ROUNDS):
            data, chosen = damaged(files, options, rng)
            try:
                report = evaluate(data, demo, task, bootstrap=2, **chosen)
            except Refusal as refusal:
                message = str(refusal)
                assert len(message.encode()) < 1500 and message.isprintable(), message
                outcomes["refused"] += 1
            else:
                assert 0 <= report.subsets["all"]["AP"] <= 1
                json.dumps(report.to_dict(), allow_nan=False, ensure_ascii=False).encode()
                outcomes["scored"] += 1
    assert min(outcomes["refused"], outcomes["scored"]) > ROUNDS
