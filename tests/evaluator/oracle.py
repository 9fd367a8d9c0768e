"""The protocol in slow, literal code: pycocotools for the COCO metrics, plain loops for the rest."""

import contextlib
import copy
import io
import math
import statistics

import numpy as np
import shapely
from pycocotools import mask as coco_mask
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

COCO_KEYS = ["AP", "AP50", "AP75", "APS", "APM", "APL", "AR1", "AR10", "AR100", "ARS", "ARM", "ARL"]
SSDD_EDGES = {"bbox": (1000, 8000), "rbox": (625, 7500), "segm": (625, 6875)}


def hull(corners):
    return shapely.MultiPoint(np.reshape(corners, (4, 2))).convex_hull


def quad_iou(a, b, is_crowd=False):
    a, b = hull(a), hull(b)
    shared = a.intersection(b).area
    return (
        round(shared / (a.area if is_crowd else a.area + b.area - shared), 12) if a.area and b.area else 0.0
    )


def long_axes(corners):
    """The directions, in degrees, of the longest lines between the middles of opposite sides."""
    points = np.reshape(corners, (4, 2))
    middles = [(points[side] + points[(side + 1) % 4]) / 2 for side in range(4)]
    lines = [middles[2] - middles[0], middles[3] - middles[1]]
    longest = max(math.hypot(*line) for line in lines)
    return [math.degrees(math.atan2(y, x)) for x, y in lines if math.isclose(math.hypot(x, y), longest)]


def axis_angle(a, b):
    turns = [(one - other) % 180 for one in long_axes(a) for other in long_axes(b)]
    return min(min(turn, 180 - turn) for turn in turns)


class RotatedEval(COCOeval):
    def computeIoU(self, image_id, category):
        rows = sorted(self._dts[image_id, category], key=lambda row: -row["score"])[: self.params.maxDets[-1]]
        ships = self._gts[image_id, category]
        return np.array(
            [[quad_iou(row["poly"], ship["poly"], ship["iscrowd"]) for ship in ships] for row in rows]
        )


def _index(images, annotations):
    coco = COCO()
    numbered = [{"iscrowd": 0, **row, "id": at + 1, "category_id": 1} for at, row in enumerate(annotations)]
    coco.dataset = {"images": images, "annotations": copy.deepcopy(numbered), "categories": [{"id": 1}]}
    coco.createIndex()
    return coco


def _with_area(row, image):
    if "poly" in row:
        return {**row, "area": hull(row["poly"]).area}
    if "bbox" in row:
        return {**row, "area": row["bbox"][2] * row["bbox"][3]}
    mask = row["segmentation"]
    if isinstance(mask, list):
        mask = coco_mask.merge(coco_mask.frPyObjects(mask, image["height"], image["width"]))
    return {**row, "area": float(coco_mask.area(mask))}


def images_of(dataset, chosen=slice(None)):
    pairs = zip(dataset.test.ids[chosen].tolist(), dataset.test.size[chosen].tolist(), strict=True)
    return [{"id": image_id, "width": width, "height": height} for image_id, (width, height) in pairs]


def cocoeval(task, images, ships, rows, sizes=None, cap=100):
    """`sizes` replaces COCO's four area ranges."""
    by_id = {image["id"]: image for image in images}
    ships = [ship for ship in ships if ship["image_id"] in by_id]
    rows = [_with_area(row, by_id[row["image_id"]]) for row in rows if row["image_id"] in by_id]
    with contextlib.redirect_stdout(io.StringIO()):
        kind = RotatedEval if task == "rbox" else COCOeval
        run = kind(_index(images, ships), _index(images, rows), "segm" if task == "segm" else "bbox")
        if sizes:
            run.params.areaRng = sizes
        run.params.maxDets = [min(count, cap) for count in (1, 10, 100)] + [cap] * (cap > 100)
        run.evaluate()
        run.accumulate()
        if not sizes and cap == 100:
            run.summarize()
    return run


def mean_precision(run, size=0):
    table = run.eval["precision"][:, :, 0, size, -1]
    return None if (table < 0).all() else table.mean()


def _summary(run):
    """COCO's twelve. Its own summary gives no AP unless 100 is the cap, so that is used only then."""
    if run.params.maxDets == [1, 10, 100]:
        return [None if value < 0 else value for value in run.stats]
    precision, recall = run.eval["precision"][:, :, 0, :, -1], run.eval["recall"][:, 0]
    tables = [precision[:, :, 0], precision[0, :, 0], precision[5, :, 0]]
    tables += [precision[:, :, size] for size in (1, 2, 3)]
    tables += [recall[:, 0, count] for count in (0, 1, 2)] + [recall[:, size, -1] for size in (1, 2, 3)]
    return [None if (table < 0).all() else table.mean() for table in tables]


def metrics(task, images, ships, rows, threshold="best", cap=100):
    """All of one subset's metrics but the interval, and its error counts, at a threshold or its own best."""
    run = cocoeval(task, images, ships, rows, cap=cap)
    found = dict(zip(COCO_KEYS, _summary(run), strict=True))
    small, large = SSDD_EDGES[task]
    by_ssdd = cocoeval(
        task, images, ships, rows, [[0, small - 1e-9], [small, large], [large + 1e-9, 1e10]], cap
    )
    found |= {f"AP{name}_ssdd": mean_precision(by_ssdd, size) for size, name in enumerate("SML")}
    ranked, count = _ranked(run), sum(not ship["iscrowd"] for ship in run.cocoGt.anns.values())
    if threshold == "best":
        threshold = _best_threshold(ranked, count)
    found |= {
        "AP50_voc07": _voc07(_ranked(run, with_ignored=True), count),
        **_operating_point(ranked, count, threshold),
    }
    if task == "rbox":
        found["angle_error"] = _angle_error(run, found["F1_threshold"])
    return found, _errors(ranked, count, found["F1_threshold"])


def _ranked(run, with_ignored=False):
    """Each counted detection's score, image, IoU with each ship, and whether it is a hit at IoU 0.5.

    `with_ignored` keeps those that a crowd region takes, and ends each with whether it lies in one.
    """
    ranked = []
    for image in filter(None, run.evalImgs[: len(run.params.imgIds)]):
        table = run.ious[image["image_id"], 1]
        is_crowd = np.array([ship["iscrowd"] for ship in run._gts[image["image_id"], 1]], dtype=bool)
        for at, score in enumerate(image["dtScores"]):
            overlaps = np.array(table[at] if image["gtIds"] else [])
            found = (score, image["image_id"], list(overlaps[~is_crowd]))
            if with_ignored:
                ranked.append((*found, (overlaps[is_crowd] >= 0.5).any()))
            elif not image["dtIgnore"][0, at]:
                ranked.append((*found, image["dtMatches"][0, at] > 0))
    return sorted(ranked, key=lambda detection: -detection[0])


def _voc07(ranked, ships):
    if not ships:
        return None
    taken, curve = set(), []
    for _, image, ious, in_crowd in ranked:
        found = len(taken)
        if max(ious, default=0) >= 0.5:
            taken.add((image, np.argmax(ious)))
        if len(taken) > found or not in_crowd:
            curve.append((len(taken) / ships, len(taken) / (len(curve) + 1)))
    return np.mean([max((p for r, p in curve if r >= at), default=0) for at in np.linspace(0, 1, 11)])


def _operating_point(ranked, ships, threshold):
    hits = [hit for score, _, _, hit in ranked if threshold is None or score >= threshold]
    values = (None,) * 3
    if ships:
        values = np.mean(hits or [0]), sum(hits) / ships, 2 * sum(hits) / (len(hits) + ships)
    return dict(zip(("precision", "recall", "F1", "F1_threshold"), (*values, threshold), strict=True))


def _best_threshold(ranked, ships):
    scores = sorted({score for score, _, _, hit in ranked if hit}, reverse=True)
    return max(scores, key=lambda score: _operating_point(ranked, ships, score)["F1"], default=None)


def _angle_error(run, threshold):
    angles = []
    for image in filter(None, run.evalImgs[: len(run.params.imgIds)]):
        for row, score, ship in zip(image["dtIds"], image["dtScores"], image["dtMatches"][0], strict=True):
            if ship and not run.cocoGt.anns[ship]["iscrowd"] and score >= threshold:
                angles.append(axis_angle(run.cocoDt.anns[row]["poly"], run.cocoGt.anns[ship]["poly"]))
    return statistics.median(angles) if angles else None


def _errors(ranked, ships, threshold):
    counts = dict.fromkeys(["hits", "duplicates", "badly_placed", "false_alarms"], 0)
    for score, _, ious, hit in ranked:
        if threshold is None or score >= threshold:
            best = max(ious, default=0)
            missing = "duplicates" if best >= 0.5 else "badly_placed" if best >= 0.1 else "false_alarms"
            counts["hits" if hit else missing] += 1
    return {**counts, "found": counts["hits"], "missed": ships - counts["hits"]}
