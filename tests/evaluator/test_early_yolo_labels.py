"""What Ultralytics writes after one epoch is odd, and is still read as YOLO's labels."""

import pytest

from ssdd_eval import evaluate


@pytest.mark.parametrize(
    ("task", "line", "shapes"),
    [
        ("rbox", "0 0.84 4.4 3.27 0.7 0.41 -2.42 -2.02 1.28 0.012", "4 rotated boxes"),
        ("segm", "0 0 0 0 0.99 0.98 0.99 0.98 0 0.012", "4 masks"),
    ],
)
def test_shapes_as_large_as_the_image(demo, tmp_path, task, line, shapes):
    for name in demo.test.names[:4]:
        (tmp_path / f"{name}.txt").write_text(line)
    assert (
        evaluate(tmp_path, demo, task, bootstrap=0).to_dict()["read_as"].startswith(f"YOLO labels: {shapes}")
    )
