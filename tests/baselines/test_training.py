import csv
import json
import re
import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
import torch
from pytest import approx

from ssdd_baselines.ablation import ROWS, table
from ssdd_baselines.detector import Detector
from ssdd_baselines.files import SHIPPED
from ssdd_baselines.pixels import images_of_test_split
from ssdd_baselines.results import predict
from ssdd_baselines.training.run import Run
from ssdd_baselines.weights import load_weights
from ssdd_eval import Comparison, evaluate
from ssdd_eval.datasets import sample_predictions
from ssdd_eval.statistics.differences import paired_difference
from ssdd_eval.statistics.estimates import mean_of_runs
from tests.baselines.tiny import CPU, OPTIONS, tiny

KILLED_AT_STEP_4 = """
import os, signal, sys
from ssdd_baselines.cli import main
from ssdd_baselines.training import run
run.CHECKPOINT_SECONDS, step = 0, run.Run.step
run.Run.step = lambda self: os.kill(os.getpid(), signal.SIGKILL) if self.trainer.steps == 4 else step(self)
main(sys.argv[1:])
"""


def log_of(folder):
    return list(csv.DictReader((folder / "log.csv").read_text().splitlines()))


def test_a_tiny_model_overfits_a_few_demo_images(demo, tmp_path):
    few = demo.holdout(demo.train.names[:3])
    few = replace(few, load_train=lambda: few.test)
    run = Run(few, tiny(steps=200, warmup=10, rate=0.02, zoom=1.0, rotated=0.0), tmp_path, CPU)
    run.finish()
    found = predict(run.detector(), images_of_test_split(few))
    for task in ("bbox", "rbox", "segm"):
        assert evaluate(found[task], few, task, bootstrap=0).subsets["all"]["AP50"] > 0.8


def test_a_killed_run_resumes_and_ends_as_an_unbroken_one(command, demo_path, tmp_path):
    train = ["train", f"--data={demo_path}", "--steps=8", "--threads=1", *OPTIONS]
    killed = subprocess.run([sys.executable, "-c", KILLED_AT_STEP_4, *train, f"--out={tmp_path / 'broken'}"])
    assert killed.returncode == -9
    assert "at step 4." in command(*train, "--out", tmp_path / "broken")
    command(*train, "--out", tmp_path / "unbroken")
    command(*train, "--out", tmp_path / "reseeded", "--seed=1")

    broken, unbroken, reseeded = (
        torch.nn.utils.parameters_to_vector(
            load_weights(tmp_path / name / "weights.safetensors")[0].parameters()
        )
        for name in ("broken", "unbroken", "reseeded")
    )
    assert torch.equal(broken, unbroken)
    assert not torch.equal(reseeded, unbroken)
    assert [row["step"] for row in log_of(tmp_path / "broken")] == list("12345678")
    assert "other settings (seed)" in command(*train, "--out", tmp_path / "broken", "--seed=1", status=1)


def test_a_checkpoint_keeps_the_false_alarms_and_the_proposals(demo, tmp_path):
    run = Run(demo, tiny(), tmp_path, CPU)
    run.trainer.mosaics.alarms.append((2, 30.5, 40.0))
    run.trainer.cropper.proposals.latest[2] = torch.tensor([[1.0, 2, 30, 40, -1]])
    run.save()
    resumed = Run(demo, tiny(), tmp_path, CPU).trainer
    assert list(resumed.mosaics.alarms) == [(2, 30.5, 40.0)]
    assert resumed.cropper.proposals.latest[2].tolist() == [[1, 2, 30, 40, -1]]


def test_a_run_on_the_clock_leaves_weights_config_log_and_curves(command, demo_path, tmp_path):
    printed = command(
        "train", "--data", demo_path, "--out", tmp_path, "--minutes=0.003", "--holdout=0.2", *OPTIONS
    )
    assert "held-out images" in printed
    assert float(log_of(tmp_path)[-1]["seconds"]) >= 0.18
    assert json.loads((tmp_path / "config.json").read_text())["holdout"] == 0.2
    assert load_weights(tmp_path / "weights.safetensors")[1].minutes == 0.003
    assert (
        len(ElementTree.parse(tmp_path / "curves.svg").findall(".//{*}polyline")) == 8 + 3
    )  # losses, and tasks


def test_a_plain_coco_set_with_boxes_alone_can_be_trained_on(command, demo, tmp_path):
    (tmp_path / "ships/images").mkdir(parents=True)
    for name, split in (("train", demo.train), ("test", demo.test)):
        labels = split.labels["bbox"]
        images = [
            {"id": index, "file_name": f"{image}.jpg", "width": width, "height": height}
            for index, (image, (width, height)) in enumerate(
                zip(split.names, split.size.tolist(), strict=True)
            )
        ]
        ships = [
            {"id": index, "image_id": image, "category_id": 1, "bbox": box}
            for index, (image, box) in enumerate(zip(labels.image.tolist(), labels.numbers(), strict=True))
        ]
        document = {"images": images, "annotations": ships, "categories": [{"id": 1, "name": "ship"}]}
        (tmp_path / f"ships/{name}.json").write_text(json.dumps(document))
        for image in split.names:
            (tmp_path / f"ships/images/{image}.jpg").write_bytes(demo.read_image(image))
    train = ["train", "--data", tmp_path / "ships", "--steps=2", *OPTIONS]
    assert "Trained 2 steps" in command(*train, "--out", tmp_path / "run")
    assert load_weights(tmp_path / "run/weights.safetensors")[1].tasks == ("bbox",)
    shutil.rmtree(tmp_path / "ships/images")
    assert "no file for the image" in command(*train, "--out", tmp_path / "other", status=1)


@pytest.mark.parametrize(
    ("option", "message"),
    [
        ("--set=s3d=true", "unknown field `s3d`"),
        ("--set=canvas=100", "multiple of 32"),
        ("--set=gain=more", "`$.gain`"),
        ("--set=depths=[1]", "equally long"),
        ("--steps=0", "`$.steps`"),
        ("--holdout=1", "`$.holdout`"),
        ("--seed=1", "Give --data"),
    ],
)
def test_bad_settings_are_named(command, tmp_path, option, message):
    assert message in command("train", "--out", tmp_path, option, status=1)


def test_each_ablation_row_changes_one_setting():
    defaults = {"k1": tiny().k1}
    for row in filter(lambda row: row.against, ROWS.values()):
        own, other = defaults | row.settings, defaults | ROWS[row.against].settings
        assert sum(own[key] != other[key] for key in own) == 1


def test_ablate_trains_each_row_on_the_same_budget(command, demo_path, tmp_path):
    rows = ["--row=yolox", "--row=printed-iou", "--seeds=2"]
    printed = command(
        "ablate", "--data", demo_path, "--out", tmp_path, "--steps=2", "--holdout=0.1", *rows, *OPTIONS
    )
    assert (tmp_path / "table.md").read_text() in printed
    configs = [
        load_weights(tmp_path / row / "weights.safetensors")[1] for row in ("yolox", "printed-iou-seed1")
    ]
    assert [(each.steps, each.s2d, each.k1, each.seed) for each in configs] == [
        (2, False, -2, 0),
        (2, True, 2, 1),
    ]
    assert not any(each.look_widths for each in configs)


def interval_in(line):
    return [float(figure) for figure in re.search(r"(\S+) \[(\S+), (\S+)\]", line).groups()]


def test_the_ablation_intervals_cover_test_images_and_seeds(demo):
    a, b, c, d = (evaluate(sample_predictions(demo, "bbox", seed), demo) for seed in range(4))
    paired = Comparison(b, a).to_dict()["subsets"]["all"]
    one_seed = interval_in(table({"yolox": [a], "backbone": [b]}).splitlines()[3])
    assert one_seed == approx([paired["difference"], *paired["difference_ci"]], abs=0.0005)

    gap = paired_difference(*(mean_of_runs(run.estimate("all") for run in runs) for runs in ([b, d], [a, c])))
    two_seeds = interval_in(table({"yolox": [a, c], "backbone": [b, d]}).splitlines()[3])
    assert two_seeds == approx([gap.value, *gap.interval], abs=0.0005)


@pytest.mark.parametrize(("labels", "tasks"), [("rbox", ("bbox", "rbox")), ("segm", ("bbox", "segm"))])
def test_a_detector_gives_the_shapes_that_its_dataset_has(demo, tmp_path, labels, tasks):
    train = replace(demo.train, labels={labels: demo.train.labels[labels]})
    run = Run(replace(demo, load_train=lambda: train), tiny(steps=2), tmp_path, CPU)
    run.finish()
    assert tuple(run.detector()(np.zeros((40, 40), np.uint8))) == tasks
    assert (run.log[-1]["rotated_box"] > 0, run.log[-1]["mask"] > 0) == (labels == "rbox", labels == "segm")


@pytest.mark.parametrize("weights", ["nano", SHIPPED / "nano"], ids=["with a second look", "without"])
def test_fine_tuning_starts_from_the_weights_and_says_so(command, demo, demo_path, tmp_path, weights):
    train = [
        "train",
        "--data",
        demo_path,
        "--out",
        tmp_path,
        "--steps=2",
        "--set=batch=1",
        "--set=look_batch=2",
    ]
    command(*train, "--weights", weights)
    detector = Detector(*load_weights(tmp_path / "weights.safetensors"), CPU, boxes_only=weights != "nano")
    found = predict(detector, images_of_test_split(demo))
    assert evaluate(found["bbox"], demo, bootstrap=0).subsets["all"]["AP50"] > 0.5
    assert detector.details["pretrained"]
    assert "fine-tuned" in detector.details["description"]
    assert load_weights(tmp_path / "weights.safetensors")[1].tasks == ("bbox", "rbox", "segm")
    assert "started_from" in command(*train, status=1)
    assert "do not fit" in command(*train, "--weights", weights, "--set=neck_width=8", status=1)
    assert "leave out --size" in command(*train, "--weights", weights, "--size=large", status=1)


def test_a_run_of_the_first_release_resumes_and_predicts(command, demo_path, tmp_path):
    """Release 0.1 wrote the folder, on the demo. It was killed at step 4 of 6."""
    run = shutil.copytree(Path(__file__).with_name("run-0.1"), tmp_path / "run")
    assert "FPS" in command("predict", "--data", demo_path, "--weights", run, "--out", tmp_path / "found")
    printed = command(
        "train", "--data", demo_path, "--out", run, "--config", run / "config.json", "--device=cpu"
    )
    assert "at step 4." in printed
    assert [row["step"] for row in log_of(run)] == list("123456")


def test_another_programs_checkpoint_is_left_alone(command, demo_path, tmp_path):
    torch.save({"model": torch.ones(2)}, file := tmp_path / "checkpoint.pt")
    for contents in (file.read_bytes(), file.read_bytes()[:100], b""):
        file.write_bytes(contents)
        assert "Choose another folder" in command(
            "train", "--data", demo_path, "--out", tmp_path, *OPTIONS, status=1
        )
        assert file.read_bytes() == contents
