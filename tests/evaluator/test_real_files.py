"""Files that real detectors wrote, their other spellings and bad files, each with its right outcome."""

import json
import re

import pytest

from ssdd_eval import Refusal, evaluate
from ssdd_eval.options import with_flags


@pytest.fixture(scope="module")
def cases(real_predictions):
    return json.loads((real_predictions / "cases.json").read_text())


def score(case, folder, ssdd):
    words = case.get("options", [])
    options = {flag[2:].replace("-", "_"): value for flag, value in zip(words[::2], words[1::2], strict=True)}
    if "id_map" in options:
        options["id_map"] = folder / options["id_map"]
    return evaluate(folder / case["file"], ssdd, case["task"], bootstrap=0, **options)


def test_good_files_get_the_recorded_scores(cases, real_predictions, ssdd):
    good = [case for case in cases if "scores" in case]
    assert good
    for case in good:
        report = score(case, real_predictions, ssdd)
        for subset, right in json.loads((real_predictions / case["scores"]).read_text()).items():
            got = {key: report.subsets[subset][key] for key in right}
            assert got == pytest.approx(right, abs=case.get("tolerance", 1e-9)), (case["file"], subset)
        assert report.warnings or not case.get("warns"), case["file"]
        if case["file"].startswith("real/"):
            assert not re.search("shifted|lowest score", str(report.warnings)), case["file"]
        assert report.hold_reason() is None, case["file"]


def test_bad_files_are_refused_with_their_cause(cases, real_predictions, ssdd):
    bad = [case for case in cases if "refused" in case]
    assert bad
    for case in bad:
        with pytest.raises(Refusal) as refusal:
            score(case, real_predictions, ssdd)
        assert re.search(case["refused"], with_flags(str(refusal.value)), re.IGNORECASE), case["file"]
