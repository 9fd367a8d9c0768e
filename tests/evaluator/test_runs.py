"""What makes two files one run, and what a user's threshold does and does not change."""

import gzip
import json
from dataclasses import replace

import pytest

from ssdd_eval import TASKS, evaluate, read_predictions
from ssdd_eval.datasets import sample_predictions
from tests.evaluator.generated import DETECTION_TASKS


def digest(source, dataset, task, **options):
    return evaluate(source, dataset, task, bootstrap=0, **options).to_dict()["predictions"]


@pytest.mark.parametrize("name", TASKS)
def test_the_same_predictions_have_one_digest_however_they_are_packed(demo, name):
    rows = json.loads(sample_predictions(demo, TASKS[name].label_kind))
    rows = [{**row, "score": round(row["score"], 1)} for row in rows]  # with many ties
    packed = gzip.compress(json.dumps(rows[::-1], indent=2).encode())
    assert digest(packed, demo, name) == digest(rows, demo, name) == read_predictions(rows, demo, name).digest
    assert digest(rows[1:], demo, name) != digest(rows, demo, name)


def test_instance_masks_and_their_png_files_are_one_run(demo):
    pngs, instances = TASKS["semantic"].sample(demo), TASKS["segm"].sample(demo)
    assert digest(pngs, demo, "semantic") == digest(instances, demo, "semantic")
    assert digest(pngs, demo, "semantic") != digest(instances, demo, "semantic", threshold=0.7)


@pytest.mark.parametrize("task", DETECTION_TASKS)
def test_a_threshold_changes_only_what_is_counted_at_it(demo, task):
    sample = sample_predictions(demo, task)
    usual, cut = (evaluate(sample, demo, task, bootstrap=0, threshold=at) for at in (None, 0.75))
    changed = {key for key, value in usual.subsets["all"].items() if cut.subsets["all"][key] != value}
    assert changed - {"angle_error"} == {"precision", "recall", "F1", "F1_threshold"}
    assert (cut.digest, cut.to_dict()["threshold"], usual.to_dict()["threshold"]) == (
        usual.digest,
        0.75,
        None,
    )

    read = read_predictions(sample, demo, task)
    assert evaluate(read, demo, task, bootstrap=0, threshold=0.75).subsets == cut.subsets
    stored = read_predictions(sample, demo, task, threshold=0.75).reading
    again = read_predictions(sample, demo, task, reading=stored)
    assert evaluate(again, demo, task, bootstrap=0).subsets == cut.subsets


def test_a_threshold_above_every_score_is_pointed_out(demo):
    read = read_predictions(sample_predictions(demo, "bbox"), demo, "bbox")
    report = evaluate(read, demo, bootstrap=0, threshold=50)
    assert "No detection reaches the threshold of 50" in report.warnings[-1]
    assert evaluate(read, demo, bootstrap=0).warnings == report.warnings[:-1]


def test_a_threshold_cannot_keep_an_entry_from_its_hold(demo):
    dataset, labels = replace(demo, name="ssdd"), demo.labels("bbox")
    rows = [  # every ship, each loosely in one of four ways, so that only the F1 is too good
        {"image_id": demo.test.ids[image], "score": 0.9 - ship / 1000, "bbox": [x, y, width, height]}
        for ship, (image, (x, y, width, height)) in enumerate(
            zip(labels.image, labels.numbers(), strict=True)
        )
        for width, height in [(width * (0.8, 1.25)[ship % 2], height * (0.85, 1.2)[ship // 2 % 2])]
    ]
    reports = [evaluate(rows, dataset, box_format="xywh", bootstrap=0, threshold=at) for at in (None, 0.87)]
    assert reports[1].subsets["unseen"]["F1"] < 0.9
    assert reports[0].hold_reason() == reports[1].hold_reason()
    assert "An F1 of 100.0" in reports[1].hold_reason()


@pytest.mark.parametrize("name", TASKS)
def test_a_tables_default_columns_are_tested_and_leave_out_what_the_dataset_lacks(demo, name):
    task = TASKS[name]
    assert all(task.metrics[column.partition(".")[2]].is_tested for column in task.table_columns)
    subsets = evaluate(task.sample(demo), demo, name, bootstrap=0).subsets
    del subsets["inshore"]
    left_out = set(task.table_columns) - set(task.columns_with_values(subsets))
    assert left_out == {f"inshore.{task.ranking_metric.key}", *({"all.APL"} & set(task.table_columns))}
