import pytest

import ssdd_eval
from ssdd_client.cli import figures
from ssdd_eval.present.figures import COLUMN_WIDTH

pytestmark = pytest.mark.filterwarnings("ignore:.*test images have detections")


@pytest.mark.parametrize(
    ("command", "flags", "options"),
    [
        ("plot", ["--on", "inshore, all", "--iou", "0.75"], {"on": ["inshore", "all"], "iou": 0.75}),
        ("draw", ["--images", "9,1", "--threshold", "0.3"], {"images": [9, 1], "threshold": 0.3}),
    ],
)
def test_a_command_writes_what_its_python_call_does(
    ssdd_command, sample, demo, demo_path, tmp_path, command, flags, options
):
    out = tmp_path / "figure.SVG"
    given = ["--task", "bbox", "--data", demo_path, "--out", out, "--width", 3, "--no-zoom", *flags]
    run = ssdd_command(command, f"Ours={sample}", *given)
    figure = getattr(ssdd_eval, command)({"Ours": sample}, demo, width=3, zoom=False, **options)
    assert (run.status, run.out) == (0, f"{figure.caption}\n")
    assert out.read_bytes() == figure.render("svg").data
    assert figures.COLUMN_WIDTH == COLUMN_WIDTH


@pytest.mark.parametrize(
    ("command", "task", "out", "message"),
    [
        ("plot", "semantic", "curves.pdf", "has no precision-recall curves"),
        ("plot", "bbox", "curves.jpg", ".pdf, .svg or .png"),
        ("draw", "bbox", "absent/figure.pdf", "there is no folder"),
    ],
)
def test_a_figure_that_cannot_be_made_is_refused_before_anything_is_read(
    ssdd_command, tmp_path, command, task, out, message
):
    run = ssdd_command(command, "absent.json", "--task", task, "--out", tmp_path / out)
    assert (run.status, run.out, run.err.count("\n")) == (1, "", 1)
    assert message in run.err


def test_anyone_plots_a_public_entry_and_only_its_owner_draws_it(
    ssdd_command, running_site, alice, sample, demo, demo_path, tmp_path, monkeypatch
):
    entry = alice.submit(sample, "bbox", "MyNet")
    alice.publish(entry)
    out = tmp_path / "figure.svg"
    given = [entry.id, "--task", "bbox", "--url", running_site.url, "--out", out]
    assert ssdd_command("plot", *given).status == 0
    assert out.read_bytes() == ssdd_eval.plot({"MyNet": sample}, demo).render("svg").data

    given += ["--data", demo_path, "--worst", 1]
    refused = ssdd_command("draw", *given)
    assert (refused.status, "make the figure on the site" in refused.err) == (1, True)
    monkeypatch.setenv("SSDD_URL", running_site.url)
    monkeypatch.setenv("SSDD_TOKEN", running_site.alice)
    assert ssdd_command("draw", *given).status == 0
    assert out.read_bytes() == ssdd_eval.draw({"MyNet": sample}, demo, worst=1).render("svg").data
