import csv
import json
import shutil
import subprocess
import sys
from dataclasses import replace
from xml.etree import ElementTree

import numpy as np
import pytest
import torch

from ssdd_baselines.ablation import ROWS, table
from ssdd_baselines.detector import load_weights
from ssdd_baselines.pixels import images_of_test_split
from ssdd_baselines.results import predict
from ssdd_baselines.training.run import Run
from ssdd_eval import compare, evaluate
from ssdd_eval.datasets import sample_predictions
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
    found = predict(run.detector(), images_of_test_split(few))["bbox"]
    assert evaluate(found, few, bootstrap=0).subsets["all"]["AP50"] > 0.8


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


def test_a_checkpoint_keeps_the_false_alarms(demo, tmp_path):
    run = Run(demo, tiny(), tmp_path, CPU)
    run.trainer.mosaics.alarms.append((2, 30.5, 40.0))
    run.save()
    assert list(Run(demo, tiny(), tmp_path, CPU).trainer.mosaics.alarms) == [(2, 30.5, 40.0)]


def test_a_run_on_the_clock_leaves_weights_config_log_and_curves(command, demo_path, tmp_path):
    printed = command(
        "train", "--data", demo_path, "--out", tmp_path, "--minutes=0.003", "--holdout=0.2", *OPTIONS
    )
    assert "held-out images" in printed
    assert float(log_of(tmp_path)[-1]["seconds"]) >= 0.18
    assert json.loads((tmp_path / "config.json").read_text())["holdout"] == 0.2
    assert load_weights(tmp_path / "weights.safetensors")[1].minutes == 0.003
    assert len(ElementTree.parse(tmp_path / "curves.svg").findall(".//{*}polyline")) == 5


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
    rows = ["--row=yolox", "--row=printed-iou"]
    printed = command(
        "ablate", "--data", demo_path, "--out", tmp_path, "--steps=2", "--holdout=0.1", *rows, *OPTIONS
    )
    assert (tmp_path / "table.md").read_text() in printed
    configs = [load_weights(tmp_path / row / "weights.safetensors")[1] for row in ("yolox", "printed-iou")]
    assert [(each.steps, each.s2d, each.k1) for each in configs] == [(2, False, -2), (2, True, 2)]


def test_the_ablation_table_gives_paired_intervals(demo):
    first, second = (sample_predictions(demo, "bbox", seed) for seed in (0, 1))
    lines = table(
        {"yolox": evaluate(first, demo), "backbone": evaluate(second, demo), "neck": None}
    ).splitlines()
    paired = compare(second, first, demo).to_dict()["subsets"]["all"]
    figures = np.r_[paired["difference"], paired["difference_ci"]]
    assert lines[3].endswith("| yolox | {:+.3f} [{:+.3f}, {:+.3f}] | 0.707 |".format(*figures))
    assert "nothing found" in lines[4]


def test_another_programs_checkpoint_is_left_alone(command, demo_path, tmp_path):
    torch.save({"model": torch.ones(2)}, file := tmp_path / "checkpoint.pt")
    for contents in (file.read_bytes(), file.read_bytes()[:100], b""):
        file.write_bytes(contents)
        assert "Choose another folder" in command(
            "train", "--data", demo_path, "--out", tmp_path, *OPTIONS, status=1
        )
        assert file.read_bytes() == contents
