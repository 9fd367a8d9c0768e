"""`ssdd export` holds out the images that `ssdd score --split val` scores."""

import json

import pytest

from ssdd_eval.export.download import write_download


@pytest.mark.parametrize("is_download", [False, True])
@pytest.mark.parametrize(("val", "count"), [((), 12), (("--val", "0.25"), 30)])
def test_the_held_out_labels_score_1(ssdd_command, demo, demo_path, tmp_path, is_download, val, count):
    data, out = demo_path, tmp_path / "out"
    if is_download:
        with (data := tmp_path / "demo.zip").open("wb") as file:
            write_download(demo, file)
    wrote = ssdd_command("export", out, "--task=bbox", "--format=coco", "--data", data, "--json", *val)
    assert [json.loads(wrote.out)[part] for part in ("train", "val", "test")] == [120 - count, count, 30]
    ships = json.loads((out / "annotations/val.json").read_text())["annotations"]
    (tmp_path / "val.json").write_text(json.dumps([ship | {"score": 0.9} for ship in ships]))
    for given in (("--data", data, *val), ("--data", out)):
        run = ssdd_command("score", tmp_path / "val.json", "--task=bbox", "--split=val", "--json", *given)
        assert json.loads(run.out)["subsets"]["all"]["AP"] == pytest.approx(1)


def test_a_share_needs_the_validation_split(ssdd_command, demo_path):
    run = ssdd_command("score", demo_path, "--task=bbox", "--val=0.2", "--data", demo_path)
    assert (run.status, "--val needs --split val" in run.err) == (1, True)
