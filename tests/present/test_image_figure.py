"""The figure of images shows what was counted, of a typical run, where it can be seen."""

import io
from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

from ssdd_eval import TASKS, SSDDError, draw, evaluate
from ssdd_eval.present.figures import draw_images, windows
from ssdd_eval.present.figures.rendering import laid_out
from ssdd_eval.present.figures.rendering.images import LOOKS
from ssdd_eval.present.methods import score_methods
from ssdd_eval.present.overlays import Window
from ssdd_eval.present.overlays.detections import FIGURE_NUMBERS
from ssdd_eval.present.worst_images import largest_shares_first, typical_run
from ssdd_eval.statistics.shares import image_shares
from tests.web.costly import COSTLY, made_up_dataset

pytestmark = pytest.mark.filterwarnings("ignore:.*(test images have detections|is also a run of|have a mask)")


def images_of(figure, dataset):
    return [dataset.test.names.index(row.heading[0].removesuffix(", detail")) for row in figure.content.rows]


def png(pixels):
    file = io.BytesIO()
    Image.fromarray(pixels).save(file, "PNG")
    return file.getvalue()


@pytest.mark.parametrize("task", ["bbox", "rbox", "segm"])
def test_the_worst_images_have_an_outline_for_all_that_was_counted(demo, sample_report, task):
    report = sample_report(task)
    threshold = report.subsets["all"]["F1_threshold"]
    tallies = report.tallies(threshold)
    figure = draw({"Ours": report}, demo, task, worst=3, zoom=False)
    images = images_of(figure, demo)
    errors = sum(counts for key, counts in tallies.items() if key != "hits")
    assert errors[images].tolist() == sorted(errors, reverse=True)[:3]
    for image, row in zip(images, figure.content.rows, strict=True):
        labels, ours = row.panels
        counts = Counter({key: counts[image] for key, counts in tallies.items()})
        assert len(labels.outlines) == counts["hits"] + counts["missed"]
        assert Counter(outline.kind for outline in ours.outlines) == counts
        wrong = counts.total() - counts["hits"] - counts["missed"]
        assert ours.summary == {"TP": str(counts["hits"]), "FP": str(wrong), "FN": str(counts["missed"])}
    assert figure.content.headings[1] == ("Ours", f"score ≥ {threshold:.3f}")


def test_each_error_has_its_marker_and_its_line_on_the_sheet(demo, sample_report):
    figure = draw({"Ours": sample_report("bbox")}, demo, worst=1)
    (row,) = figure.content.rows
    kinds = Counter(outline.kind for outline in row.panels[1].outlines)
    with laid_out(figure.content, figure.width) as sheet:
        axes = sheet.figure.axes[1]
        assert (axes.get_xlim(), axes.get_ylim()) == (row.window[::2], row.window[::-2])
        assert {patch.get_label(): len(patch.get_path().to_polygons()) for patch in axes.patches} == kinds
        del kinds["hits"]
        assert kinds and {line.get_label(): len(line.get_xdata()) for line in axes.lines} == kinds


def test_no_two_kinds_of_detection_or_ship_differ_in_colour_alone():
    counts = TASKS["bbox"].counts
    assert len({LOOKS[count.key].marker for count in counts}) == len(counts)
    assert len({LOOKS[kind].dashes for kind in ("hits", "false_alarms", "missed")}) == 3


def test_semantic_regions_are_exactly_the_right_false_and_missed_pixels(demo):
    name, (width, height) = demo.test.names[0], demo.test.size[0]
    mask = np.zeros((height, width), bool)
    mask[20 : height // 2, 30:-30] = True
    mask[30:40, 50:60] = False  # a hole
    report = evaluate({name: mask}, demo, "semantic", bootstrap=0)
    label = report.overlay(name)["labelled"].pixels()
    (row,) = draw({"Ours": report}, demo, "semantic", images=name).content.rows
    expected = {
        "ship_pixels": label,
        "right_pixels": mask & label,
        "false_pixels": mask & ~label,
        "missed_pixels": label & ~mask,
    }
    painted = {kind: np.zeros_like(mask) for kind in expected}
    for outline in (outline for panel in row.panels for outline in panel.outlines):
        for left, top, right, _, _, bottom, *_ in outline.rings:
            painted[outline.kind][top:bottom, left:right] = True
    assert all((painted[kind] == pixels).all() for kind, pixels in expected.items())
    assert row.panels[1].summary == {"IoU": f"{100 * (mask & label).sum() / (mask | label).sum():.1f}"}


@pytest.mark.parametrize(("runs", "rank"), [(1, 0), (2, 0), (3, 1), (4, 1)])
def test_the_median_run_is_drawn_and_no_other_is_read(demo, sample_report, runs, rank):
    reports = [sample_report("bbox", seed) for seed in range(runs)]
    median = sorted(reports, key=lambda report: report.subsets["all"]["AP"])[rank]
    for order in (reports, reports[::-1]):
        (method,) = score_methods({"Ours": order}, None, "bbox")
        assert typical_run(TASKS["bbox"], method).scored is median
    asked = []
    figure = draw_images(TASKS["bbox"], demo, [method], lambda run: asked.append(run) or run.scored, worst=1)
    assert [run.scored for run in asked] == [median]
    assert (asked[0].source in figure.caption) == (runs > 1)


def test_differences_are_in_the_order_of_their_shares_whichever_method_is_first(demo, sample_report):
    a, b = [sample_report("bbox", 0), sample_report("bbox", 1)], [sample_report("bbox", 2)]
    shares = image_shares(a, b, "inshore")
    figure = draw({"A": a, "B": b}, demo, differences=3, on="inshore")
    images = images_of(figure, demo)
    assert np.abs(shares[images]).tolist() == sorted(np.abs(shares), reverse=True)[:3]
    assert figure.content.rows[0].heading[1].replace("−", "-") == f"ΔAP {100 * shares[images[0]]:+.2f}"
    assert images_of(draw({"B": b, "A": a}, demo, differences=3, on="inshore"), demo) == images
    assert largest_shares_first(image_shares(a, a[::-1], "all"), demo.subsets["all"]) == []


def test_named_images_keep_their_order_in_any_spelling(demo, sample_report):
    names = demo.test.names
    figure = draw({"Ours": sample_report("bbox")}, demo, images=[f"{names[5]}.jpg", int(names[2]), names[5]])
    assert images_of(figure, demo) == [5, 2]


def test_a_window_holds_every_mark_or_says_that_it_is_a_detail():
    random = np.random.default_rng(0)
    details = 0
    for _ in range(200):
        size = tuple(random.integers(20, 3000, 2).tolist())
        corners = random.random((2, random.integers(1, 30))) * np.array(size)[:, None]
        ships = np.vstack([corners, np.minimum(corners + random.integers(3, 200), np.array(size)[:, None])])
        errors = np.arange(ships.shape[1]) == 0
        window, is_detail = windows.choose_window(size, ships, ships, errors, points=80)
        assert 0 <= window.left < window.right <= size[0] and 0 <= window.top < window.bottom <= size[1]
        is_inside = ((window[:2] <= ships[:2].T + 1) & (window[2:] >= ships[2:].T - 1)).all(axis=1)
        assert is_inside[0] and (is_detail or is_inside.all())
        details += is_detail
    assert 20 < details < 180


def test_tiny_ships_in_a_large_image_are_enlarged_around_the_error():
    corners = np.array([[100.0, 3000, 3040, 3900], [100, 2000, 2030, 3900]])
    ships = np.vstack([corners, corners + 10])
    window, is_detail = windows.choose_window((4000, 4000), ships, ships, np.array([0, 0, 1, 0]), points=80)
    assert (window.meets(ships).tolist(), is_detail) == ([False, True, True, False], True)
    assert 10 * 80 / window.size[0] > 4  # points on paper


def test_a_large_or_deep_image_is_reduced_to_8_bit_grey():
    ramp = np.tile(np.linspace(0, 60_000, 900).astype(np.uint16), (600, 1))
    pixels = windows.crop("scene", png(ramp), (900, 600), Window(0, 0, 900, 300), longest=300)
    assert (pixels.shape, pixels[0, 0], pixels[0, -1]) == ((100, 300), 0, 255)
    assert pixels[0, 150] == pytest.approx(128, abs=2)


@pytest.mark.parametrize("name", ["specks", "pixel noise"])
def test_the_costliest_masks_are_simplified_and_the_figure_says_so(name):
    dataset, task = made_up_dataset("small", 1, 4, 500), TASKS[COSTLY[name].task]
    methods = score_methods({"Ours": COSTLY[name].write(dataset)}, dataset, task.name, bootstrap=0)
    content = draw_images(
        task, dataset, methods, read_image=lambda _: png(np.zeros((500, 500), np.uint8))
    ).content
    outlines = content.rows[0].panels[1].outlines
    assert sum(len(ring) for outline in outlines for ring in outline.rings) < FIGURE_NUMBERS
    assert "Some shapes are simplified." in content.notes


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"images": "nowhere"}, 'has no image "nowhere". Choose test images, such as 000001'),
        ({"images": "000002"}, '"000002" is a training image'),
        ({"images": "000001", "worst": 2}, "in one way"),
        ({"worst": 31}, "each image takes 2.* Choose 1 to 30 images, not 31"),
        ({"worst": 0}, "Choose 1 to 30 images, not 0"),
        ({"differences": 2}, "between two methods"),
        ({"on": "harbour"}, 'no subset "harbour"'),
    ],
)
def test_what_cannot_be_drawn_is_refused_with_the_cause(demo, sample_report, options, message):
    with pytest.raises(SSDDError, match=message):
        draw({"Ours": sample_report("bbox")}, demo, **options)


def test_absent_damaged_and_huge_images_are_refused_with_the_cause(demo, sample_report, monkeypatch):
    methods = score_methods({"Ours": sample_report("bbox")}, None, "bbox")
    with pytest.raises(SSDDError, match="has labels but no image files"):
        draw_images(TASKS["bbox"], replace(demo, files=None), methods)
    for read, message in (
        (lambda _: b"text", "it is not a picture"),
        (lambda name: demo.read_image(name)[:2000], "truncated"),
        (lambda _: png(np.zeros((5, 7), np.uint8)), "it has 7 × 5 pixels"),
    ):
        with pytest.raises(SSDDError, match=f"cannot be drawn: .*{message}"):
            draw_images(TASKS["bbox"], demo, methods, read_image=read)
    monkeypatch.setattr(windows, "MOST_IMAGE_PIXELS", 1000)
    with pytest.raises(SSDDError, match="a figure takes images of up to"):
        draw_images(TASKS["bbox"], demo, methods, read_image=pytest.fail)
