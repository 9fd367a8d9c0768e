import json

import pytest
from pytest import approx

from ssdd_eval import evaluate
from ssdd_eval.running import lookup, prediction_file
from ssdd_eval.running.model import Model


@pytest.mark.parametrize("file", ["detect.onnx", "end_to_end.onnx", "obb.onnx", "segment.onnx"])
def test_an_export_scores_as_under_ultralytics_and_is_not_held(file, real_models, ssdd, ssdd_pixels):
    [case] = [case for case in json.loads((real_models / "cases.json").read_text()) if case["file"] == file]
    model = Model((real_models / file).read_bytes(), case["task"])
    found = [model.run(pixels) for pixels in ssdd_pixels]
    report = evaluate(prediction_file(ssdd.test.names, found), ssdd, case["task"], bootstrap=0)
    assert report.subsets["all"]["AP"] == approx(case["AP"], abs=0.001)
    assert report.subsets["all"]["AP50"] == approx(case["AP50"], abs=0.001)

    again = {
        each: model.run(lookup.disturb(ssdd_pixels[each.image], 1, each)) for each in lookup.choose(found, 1)
    }
    assert len(again) == 24
    assert lookup.reason_to_hold(found, again, 1) is None
