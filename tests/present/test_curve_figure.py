"""The figure of precision-recall curves shows the reports' own numbers."""

import json

import numpy as np
import pytest

from ssdd_eval import SSDDError, evaluate, plot
from ssdd_eval.datasets import sample_predictions
from ssdd_eval.present.curves import charts_by_overlap, mean_curves
from ssdd_eval.present.figures.rendering import laid_out
from ssdd_eval.present.figures.rendering.curves import style_of
from ssdd_eval.present.methods import score_methods

pytestmark = pytest.mark.filterwarnings("ignore:.*(test images have detections|is also a run of)")


@pytest.fixture(scope="module")
def weak(demo):
    """It looks at two images in five."""
    rows = json.loads(sample_predictions(demo, "bbox"))
    return evaluate(rows[: len(rows) * 2 // 5], demo, bootstrap=0)


@pytest.mark.parametrize(
    ("iou", "key", "metric"), [(0.5, "0.50", "AP50"), (0.75, "0.75", "AP75"), ("mean", "mean", "AP")]
)
def test_a_curve_is_the_mean_of_the_runs_and_its_area_is_in_the_legend(sample_report, iou, key, metric):
    runs = [sample_report("bbox", seed) for seed in range(3)]
    figure = plot({"Ours": runs}, on="inshore", iou=iou)
    curves = 100 * np.array([run.curves()["inshore"][key] for run in runs])
    values = 100 * np.array([run.subsets["inshore"][metric] for run in runs])
    with laid_out(figure.content, figure.width) as sheet:
        (axes,) = sheet.figure.axes
        (curve,) = (line for line in axes.lines if line.get_label() == "Ours")
        band = axes.collections[0].get_paths()[0].vertices
        texts = [text.get_text() for text in sheet.figure.texts]
    assert curve.get_ydata() == pytest.approx(curves.mean(axis=0))
    assert curve.get_ydata().mean() == pytest.approx(values.mean())
    assert set(band[:, 1].round(6)) == set(np.round([curves.min(axis=0), curves.max(axis=0)], 6).flat)
    assert {"Ours", metric, f"{values.mean():.1f} ± {values.std(ddof=1):.1f}"} <= set(texts)


def test_pages_chart_the_same_curves(sample_report):
    rows = {"Ours": [sample_report("bbox", seed) for seed in range(2)]}
    (method,) = score_methods(rows, None, "bbox")
    on_a_page = charts_by_overlap({"Ours": mean_curves(method, "all")})
    in_a_figure = plot(rows, iou=[0.5, 0.75, "mean"]).content.panels
    for chart, panel in zip(on_a_page, in_a_figure, strict=True):
        assert chart.series[0].y == pytest.approx(panel.chart.series[0].y)


def test_the_axes_zoom_to_a_corner_that_holds_each_best_f1_point(sample_report):
    rows = {str(seed): sample_report("bbox", seed) for seed in range(3)}
    (panel,) = plot(rows).content.panels
    assert panel.enlarged is None
    for report in rows.values():
        assert 0 < panel.chart.x.low < 100 * report.subsets["all"]["recall"]
        assert 0 < panel.chart.y.low < 100 * report.subsets["all"]["precision"]
    (whole,) = plot(rows, zoom=False).content.panels
    assert (whole.chart.x.low, whole.chart.y.low, whole.enlarged) == (0, 0, None)


def test_a_weak_method_is_shown_whole_beside_the_enlarged_leaders(sample_report, weak):
    figure = plot({"A": sample_report("bbox"), "B": sample_report("bbox", 1), "Weak": weak})
    (panel,) = figure.content.panels
    assert (panel.chart.x.low, panel.enlarged.x.low >= 50) == (0, True)
    assert "enlarges the marked corner" in figure.caption


def test_curves_differ_without_their_colours():
    assert len({(style["marker"], style["linestyle"]) for style in map(style_of, range(60))}) == 60
    assert len({style_of(index)["marker"] for index in range(12)}) == 12


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"task": "semantic"}, "semantic has no precision-recall curves"),
        ({"task": "rbox"}, "is of the task bbox, not rbox"),
        ({"on": "harbour"}, 'no subset "harbour". There are: all, inshore'),
        ({"on": []}, "1 to 18 panels"),
        ({"iou": 0.6}, "Choose 0.5, 0.75 or mean"),
        ({"width": 88}, "in inches, from 2 to 12"),
        ({"width": float("nan")}, "in inches, from 2 to 12"),
    ],
)
def test_what_cannot_be_plotted_is_refused_with_the_cause(sample_report, options, message):
    with pytest.raises(SSDDError, match=message):
        plot({"Ours": sample_report("bbox")}, **options)
