"""The one rule for when a difference is real, against SciPy and against its own promises."""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from scipy import stats

from ssdd_eval import TASKS, SSDDError, evaluate
from ssdd_eval.protocol import FEWEST_IMAGES, SEED_SD
from ssdd_eval.statistics.differences import Difference, paired_difference
from ssdd_eval.statistics.estimates import TOO_FEW_IMAGES, Estimate, mean_of_runs
from ssdd_eval.statistics.resamples import times_drawn
from ssdd_eval.statistics.student import critical_t, two_sided_p
from ssdd_eval.statistics.variances import effective_images


def run(by_image, assumed_sd=0.0, resamples=400):
    """Its metric is the plain mean of a number for each image, for which Student's tests are exact."""
    images = len(by_image)
    resampled = np.asarray(by_image) @ times_drawn("test", images, resamples) / images
    return Estimate((float(np.mean(by_image)),), resampled, images, assumed_sd)


def seeds(*values, assumed_sd=0.0):
    """Runs that score alike on every image, so that they differ by their seeds alone."""
    return mean_of_runs(run([value] * 8, assumed_sd) for value in values)


def width(a, b):
    low, high = paired_difference(a, b).interval
    return high - low


@pytest.mark.parametrize("degrees", [1, 1.3, 2, 3, 7.8, 30, 59.9, 60, 231, 10_000])
def test_students_t_is_scipys(degrees):
    assert critical_t(degrees) == pytest.approx(stats.t.ppf(0.975, degrees), rel=1e-9)
    for t in (0, 1e-200, 1e-3, 0.5, -1.7, 1.8, 2, 5, 20, 1e9):
        assert two_sided_p(t, degrees) == pytest.approx(2 * stats.t.sf(abs(t), degrees), rel=1e-9, abs=1e-300)


def test_on_a_plain_mean_of_images_it_is_the_paired_t_test():
    a, b = np.random.default_rng(0).normal(0.5, 0.1, (2, 9))
    own, paired = run(a, resamples=40_000), stats.ttest_rel(a, b)
    difference = paired_difference(own, run(b, resamples=40_000))
    assert difference.interval == pytest.approx(paired.confidence_interval(), abs=0.002)
    assert difference.p_value == pytest.approx(paired.pvalue, abs=0.01)
    assert own.interval == pytest.approx(stats.ttest_1samp(a, 0).confidence_interval(), abs=0.001)


def test_on_seeds_alone_it_is_welchs_test():
    a, b = (0.61, 0.66, 0.63), (0.58, 0.6, 0.57, 0.59, 0.6)
    difference, welch = paired_difference(seeds(*a), seeds(*b)), stats.ttest_ind(a, b, equal_var=False)
    assert difference.interval == pytest.approx(welch.confidence_interval())
    assert difference.p_value == pytest.approx(welch.pvalue)
    assert (seeds(*a).mean, seeds(*a).sd, seeds(*a).runs) == pytest.approx((np.mean(a), stats.tstd(a), 3))


def test_a_single_run_is_given_the_spread_of_the_other_side():
    group = (0.58, 0.6, 0.57, 0.59)
    expected = stats.ttest_ind([0.65], group).confidence_interval()
    assert paired_difference(seeds(0.65), seeds(*group)).interval == pytest.approx(expected)


def test_the_assumed_spread_is_a_floor_that_more_seeds_divide():
    for count in (1, 2, 5):
        a, b = (seeds(*(level + 1e-6 * np.arange(count)), assumed_sd=0.005) for level in (0.6, 0.7))
        assert width(a, b) == pytest.approx(2 * 1.96 * 0.005 * np.sqrt(2 / count), rel=1e-3)


def test_a_second_seed_narrows_the_interval_unless_it_shows_much_more_spread():
    rival, first = seeds(0.6, assumed_sd=0.005), seeds(0.7, assumed_sd=0.005)
    usual, far = (seeds(0.7, second, assumed_sd=0.005) for second in (0.707, 0.74))
    assert width(usual, rival) < width(first, rival) < width(far, rival)


def test_luck_on_single_images_is_not_counted_again_as_spread_between_seeds():
    runs = np.random.default_rng(1).normal(0.5, 0.1, (200, 10))
    group = mean_of_runs(map(run, runs))
    assert group.luck == pytest.approx(0.1**2 / 10, rel=0.15)
    assert group.seed_variance().value < 0.3 * group.sd**2


@pytest.mark.parametrize("seed", range(20))
def test_interval_p_value_and_verdict_agree_even_on_the_edge(seed):
    rng = np.random.default_rng(seed)
    a, b = (
        mean_of_runs(run(rng.normal(rng.normal(0.5, 0.05), 0.1, 6), 0.005) for _ in range(count))
        for count in rng.integers(1, 5, 2)
    )
    edge = paired_difference(a, b).interval[0]
    for shift in (0, 0.5, *(step * 1e-16 - edge for step in range(-4, 5))):
        moved = replace(a, values=tuple(value + shift for value in a.values))
        one, back = paired_difference(moved, b), paired_difference(b, moved)
        low, high = one.interval
        assert one.significant is (one.p_value < 0.05) is (low > 0 or high < 0)
        assert (back.value, *back.interval) == pytest.approx((-one.value, -high, -low), abs=1e-12)


def test_runs_can_be_joined_in_any_order_and_in_steps():
    runs = [run(values, 0.005) for values in np.random.default_rng(2).random((5, 8))]
    whole, in_steps = mean_of_runs(runs), mean_of_runs([mean_of_runs(runs[2:]), runs[1], runs[0]])
    assert (in_steps.mean, in_steps.sd) == (whole.mean, whole.sd)
    assert in_steps.interval == pytest.approx(whole.interval)
    assert in_steps.luck == pytest.approx(whole.luck)
    stored = Estimate.from_bytes(in_steps.to_bytes())
    assert paired_difference(whole, stored) == Difference(0, (0, 0), 1, False)
    with pytest.raises(SSDDError, match="different numbers of resamples"):
        mean_of_runs([runs[0], run(np.ones(8), resamples=5)])


@pytest.mark.parametrize("task", TASKS)
def test_every_estimate_survives_storage(demo, task):
    reports = [evaluate(TASKS[task].sample(demo, seed), demo, task, bootstrap=20) for seed in (0, 1)]
    for key in TASKS[task].metrics:
        own = mean_of_runs(report.estimate("inshore", key) for report in reports)
        plain = json.loads(json.dumps(own.to_dict(), allow_nan=False))
        for stored in (Estimate.from_dict(plain), Estimate.from_bytes(memoryview(own.to_bytes()))):
            assert (stored.values, stored.why_untested) == (own.values, own.why_untested)
            assert stored.interval == pytest.approx(own.interval, abs=1e-6)


def test_the_images_that_count_are_those_that_carry_the_metric(demo):
    assert effective_images(np.array([3, 3, 0, 0, 0, 3])) == 3
    assert effective_images(np.array([1000] + [1] * 50)) < 1.2
    labels, number = demo.labels("bbox"), np.arange(len(demo.test.names))
    # Only three images have small ships, and the subset "few" has only three images.
    area = np.where(labels.image < 3, 10.0, 5000.0)
    test = replace(demo.test, labels={"bbox": replace(labels, area=area)})
    dataset = replace(demo, test=test, subsets={"all": number >= 0, "few": number < 3})
    a, b = (evaluate(TASKS["bbox"].sample(demo, seed), dataset, bootstrap=20) for seed in (0, 1))

    def difference(*column):
        return paired_difference(a.estimate(*column), b.estimate(*column))

    assert a.estimate("all", "APM").images > FEWEST_IMAGES
    assert difference("all", "APM").significant is not None
    assert a.subsets["few"]["AP_ci"] is None
    for subset, key in (("few", "AP"), ("all", "APS")):
        gap = a.subsets[subset][key] - b.subsets[subset][key]
        assert difference(subset, key) == Difference(gap, None, None, None, TOO_FEW_IMAGES)
    assert "no value" in difference("all", "APL").why_untested
    assert "not tested" in difference("all", "F1").why_untested


def test_the_assumed_spread_is_larger_for_a_rare_size(demo):
    report, area = evaluate(TASKS["bbox"].sample(demo), demo, bootstrap=2), demo.labels("bbox").area
    assert report.estimate("inshore").assumed_sd == SEED_SD
    assert report.estimate("inshore", "APS").assumed_sd == pytest.approx(
        SEED_SD / np.mean(area <= 32**2) ** 0.5
    )


def test_an_estimate_does_not_need_a_report_with_intervals(demo):
    sample = TASKS["bbox"].sample(demo)
    bare = evaluate(sample, demo, bootstrap=0)
    assert list(bare.estimate("all").interval) == evaluate(sample, demo).subsets["all"]["AP_ci"]
    for arguments, cause in ((["sea"], "no subset sea"), (["all", "IoU"], "no metric IoU")):
        with pytest.raises(SSDDError, match=cause):
            bare.estimate(*arguments)


def test_in_a_small_simulation_equal_methods_are_seldom_called_different(demo, monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[2] / "benchmarks")
    import verdicts

    random = np.random.default_rng(0)
    detectors = verdicts.Detectors(
        replace(demo, subsets={"all": demo.subsets["all"], "inshore": demo.subsets["inshore"]}), random
    )
    columns = [column for column in verdicts.columns_of(detectors.dataset) if column.metric in ("AP", "IoU")]
    scenario = verdicts.SCENARIOS["Independent errors, the assumed seed spread"]
    pool = verdicts.score_pool(detectors, scenario, columns, methods=150)
    for count in (1, 3, 5):
        pairs = [verdicts.draw_pair(pool, (count, count), random) for _ in range(300)]
        rates = [verdicts.judge(pairs, column)[2].mean() for column in columns]
        assert 0.005 < np.mean(rates) <= 0.065
