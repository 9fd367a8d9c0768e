"""Each image's share of a difference, against plain loops over pycocotools' matches."""

import json

import numpy as np
import pytest

from ssdd_eval import TASKS, evaluate
from ssdd_eval.statistics.shares import image_shares
from tests.evaluator import oracle
from tests.evaluator.generated import generate


def literal_losses(case, rows, subset):
    images = oracle.images_of(case.dataset, case.dataset.subsets[subset])
    run = oracle.cocoeval(case.task, images, case.ships, rows, [[0, 1e10]])
    lost, scored = dict.fromkeys(case.dataset.test.ids.tolist(), 0.0), list(filter(None, run.evalImgs))
    for threshold in range(10):
        ranked = []
        for image in scored:
            lost[image["image_id"]] += np.sum(image["gtMatches"][threshold] == 0)
            found = zip(image["dtScores"], image["dtMatches"][threshold] > 0, strict=True)
            ranked += [(score, image["image_id"], is_hit) for score, is_hit in found]
        ranked.sort(key=lambda detection: -detection[0])
        precision = np.cumsum([is_hit for *_, is_hit in ranked]) / np.arange(1, len(ranked) + 1)
        for at in (at for at, (*_, is_hit) in enumerate(ranked) if is_hit):
            counted = ranked[: at + precision[at:].argmax() + 1]
            for _, image_id, is_hit in counted:
                lost[image_id] += (not is_hit) / len(counted)
    lost, ap = np.array(list(lost.values())), oracle.mean_precision(run)
    # Before any scaling, the parts are within one step of COCO's curve of what they must add up to.
    assert lost.sum() / 10 / len(run.cocoGt.anns) == pytest.approx(1 - ap, abs=0.01)
    return lost * (1 - ap) / lost.sum()


@pytest.mark.parametrize(("task", "seed"), [("bbox", 1), ("bbox", 2), ("bbox", 8), ("rbox", 7), ("segm", 9)])
def test_shares_are_the_differences_in_what_each_image_loses(task, seed):
    case = generate(seed, task)
    files = case.rows, case.rows[::2], case.rows[1::2]
    a, *b = (evaluate(rows, case.dataset, task, bootstrap=0) for rows in files)
    for subset in ("all", "some"):
        lost_a, *lost_b = (literal_losses(case, rows, subset) for rows in files)
        assert image_shares([a], b, subset) == pytest.approx(np.mean(lost_b, axis=0) - lost_a, abs=1e-12)


@pytest.mark.parametrize("task", TASKS)
def test_shares_add_up_to_the_difference(demo, task):
    nothing = evaluate([], demo, task, bootstrap=0)
    a, b = (evaluate(TASKS[task].sample(demo, seed), demo, task, bootstrap=0) for seed in (0, 1))
    for subset, images in demo.subsets.items():
        value_a, value_b = (report.subsets[subset][report.ranking_metric.key] for report in (a, b))
        shares = image_shares([a], [b, nothing], subset)
        assert shares.sum() == pytest.approx(value_a - value_b / 2)
        assert not shares[~images].any()
        assert not image_shares([a], [a], subset).any()


def test_a_gain_from_tighter_boxes_is_traced_to_their_images(demo):
    labels, tighter = demo.labels("bbox"), [3, 11, 20]

    def report(exact):
        rows = [
            {
                "image_id": int(demo.test.ids[image]),
                "score": score,
                "bbox": [x, y, width * (1 if image in exact else 1.3), height],
            }
            for image, (x, y, width, height), score in zip(
                labels.image,
                labels.numbers(),
                np.random.default_rng(0).random(len(labels.image)),
                strict=True,
            )
        ]
        return evaluate(json.dumps(rows).encode(), demo, box_format="xywh", bootstrap=0)

    a, b = report({*range(0, 30, 2), *tighter}), report(set(range(0, 30, 2)) - set(tighter))
    assert a.errors() == b.errors()
    assert set(np.argsort(-image_shares([a], [b], "all"))[:3]) == set(tighter)
