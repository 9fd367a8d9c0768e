"""A file that cannot be scored as it stands is refused with the cause, the place and the fix."""

import gzip
import json
import math
import pickle
import zipfile
from dataclasses import replace

import numpy as np
import pytest

from ssdd_eval import Refusal, evaluate, read_predictions
from ssdd_eval.options import with_flags, with_labels
from ssdd_eval.reading import limits
from ssdd_eval.reading.archives import zip_files
from tests.evaluator.spellings import DEGREES, SPELLINGS, detections, labels, plain, rows, text, zipped

BOX = {"image_id": 1, "score": 0.9, "bbox": [10, 10, 20, 20]}
JSON = json.dumps([BOX])
LABEL = "0 0.5 0.5 0.1 0.1 0.9\n"
LABELME = json.dumps({"shapes": [{"label": "ship", "score": 0.9, "points": []}], "imagePath": "000001.jpg"})


def boxes(**second):
    return [BOX, BOX | second]


def mask(segmentation):
    return [{"image_id": 1, "score": 0.9, "segmentation": segmentation}]


REFUSED_BOXES = {
    "Row 2 holds NaN": boxes(bbox=[1, math.nan, 2, 2]),
    "Row 2 holds NaN or an infinite": boxes(score=-math.inf),
    "Row 2 holds NaN or": boxes(score="nan"),
    "Row 2 has null .* for bbox": boxes(bbox=[1, None, 2, 2]),
    "Line 2 holds NaN": b"000001 0.9 1 1 5 5\n000001 0.9 1 nan 5 5",
    "Row 2 has a negative width or height": boxes(bbox=[5, 5, -1, 2]),
    "Row 2 cannot be read.*length 4": boxes(bbox=[5, 5, 1]),
    "Row 2 lies over the limit of 10 image sizes": boxes(bbox=[5000, 5, 1, 1]),
    "Row 2 has no image_id": boxes(image_id=None),
    "Row 1 has no score": [{"image_id": 1, "bbox": [1, 1, 2, 2]}],
    "Row 1 has no shape": [{"image_id": 1, "score": 1, "box": [1, 1, 2, 2]}],
    "Line 1 has no score": b"000001 1 1 5 5",
    "Line 3 is '000001 0.9 1 1 5'": b"000001 0.9 1 1 5 5\n\n000001 0.9 1 1 5",
    "score looks like the last number": b"000001 10 10 50 50 0.9",
    "'000009.txt' has no score.*save_conf=True": zipped({"000001.txt": LABEL, "000009.txt": LABEL[:-4]}),
    "'000009.txt'": zipped({"000001.txt": LABEL, "000009.txt": "\0\0\0\0"}),
    "Zip the whole labels folder": LABEL.encode(),
    "no detections": b"",
    "holds no detections": b" [ ] ",
    r"several categories \(0, 1\)": [BOX | {"category_id": 0}, BOX | {"category_id": 1}],
    "several categories": zipped({"000001.txt": LABEL, "000009.txt": "1" + LABEL[1:]}),
    "Row 2 names an image outside the test split.*another split": boxes(image_id="000042.jpg"),
    "'P0003'.*named like '000001'": boxes(image_id="P0003"),
    "sequential.*`id_map`": [BOX | {"image_id": id} for id in range(30)],
    "JSON is truncated": JSON[:-5].encode(),
    "Line 1 is not valid JSON": str([BOX]).encode(),
    "without `annotations`": b'{"000001": []}',
    "nested too deeply": b'[{"x":' + b"[" * 5_000_000,
    "as UTF-8": JSON.encode("utf-16"),
    "pickle.*never loaded.*save_json": pickle.dumps([BOX]),
    "checkpoint": zipped({"last/data.pkl": pickle.dumps([BOX]), "last/data/0": b"\1\2", "last/version": "3"}),
    "'a/p.json', 'b/p.json'": zipped({"a/p.json": JSON, "b/p.json": JSON}),
    "more than one set": zipped({"p.json": JSON, "labels/000001.txt": LABEL}),
    "holds the archive 'inner.zip'": zipped({"inner.zip": zipped({"p.json": JSON})}),
    "zip file is damaged": zipped({"p.json": JSON})[:-9],
    "not compressed with deflate": zipped({"p.json": JSON}, zipfile.ZIP_BZIP2),
    "gzip file is truncated": gzip.compress(JSON.encode())[:-9],
    "rar, 7z, tar": b"Rar!\x1a\x07",
    "format is not known.*Accepted": b"epoch,loss\n1,0.5",
    "LabelMe's format": LABELME.encode(),
    "LabelMe": zipped({"000001.json": LABELME, "000009.json": LABELME}),
    "tiles.*merge_patches": b"000001__1024__0___0 0.9 1 1 5 5",
    "look like tiles": boxes(image_id="000009_0_512.png"),
    "Merge the tiles": zipped({f"000001_tile{at}.txt": "ship 0.9 1 1 5 5" for at in range(2)}),
    "outside the test split.*--split val": zipped({f"00000{at}.txt": "0 0.9 1 1 5 5" for at in (2, 3, 4)}),
    "one image's text file.*Zip the whole folder": b"ship 0.9 1 1 5 5",
    "'000001.txt' has no score after its class": zipped({"000001.txt": "ship 1 1 5 5"}),
    "Line 2 of '000001.txt' is 'ship 7 0.9": zipped({"000001.txt": "ship 0.9 1 1 5 5\nship 7 0.9 1 1 5 5"}),
    "score looks like the last.*`class score": zipped({"000001.txt": "ship 10 10 50 50 0.9"}),
    r"several categories \('car', 'ship'\)": zipped({"000001.txt": "ship 0.9 1 1 5 5\ncar 0.9 1 1 5 5"}),
    "'a/', 'b/'": zipped({f"{run}/00000{n}.txt": "ship 0.9 1 1 5 5" for run in "ab" for n in (1, 9)}),
}
REFUSED_MASKS = {
    r"size \[640, 640\].*\[262, 357\]": mask({"size": [640, 640], "counts": [640 * 640]}),
    "do not add up": mask({"size": [262, 357], "counts": [5, 5]}),
    "counts that do not add up": mask({"size": [262, 357], "counts": "55"}),
    r"counts\.decode": mask({"size": [262, 357], "counts": "b'55'"}),
    "odd count": mask([[1, 1, 9, 9, 5]]),
    "pairs": mask([[1, 1], [9, 9], [5, 9]]),
    "neither RLE": mask([1, 1, 9, 9, 5, 9]),
    "NaN": mask([[1, 1, 9, math.nan, 5, 9]]),
    "image sizes": mask([[1, 1, 9, 1e9, 5, 9]]),
}


@pytest.mark.parametrize("message", REFUSED_BOXES)
def test_box_files(demo, message):
    with pytest.raises(Refusal, match=message):
        evaluate(REFUSED_BOXES[message], demo, "bbox")


@pytest.mark.parametrize("message", REFUSED_MASKS)
def test_mask_files(demo, message):
    with pytest.raises(Refusal, match=message):
        evaluate(REFUSED_MASKS[message], demo, "segm")


@pytest.mark.parametrize("task", SPELLINGS)
def test_the_wrong_task_names_the_right_one(demo, task):
    found = detections(demo, task, 0, ships=20)
    for name, write in SPELLINGS[task].items():
        if (task, name) in {("segm", "MMDetection"), ("segm", "uncompressed")}:  # the first holds boxes too
            continue
        files, options = write(found)
        for other in set(SPELLINGS) - {task}:
            with pytest.raises(Refusal, match=f'task="{task}"'):
                evaluate(plain(files), demo, other, **options)


def letterboxed(d, side=640):
    scale = side / max(d.size)
    left, top = ((side - length * scale) / 2 for length in d.size)
    x, y, width, height = (value * scale for value in d.box)
    return [x + left, y + top, width, height]


OTHER_CONVENTIONS = {
    'box_format="xyxy"': ("bbox", lambda d: {"bbox": d.xyxy}),
    'box_format="cxcywh"': ("bbox", lambda d: {"bbox": d.cxcywh}),
    "normalised": ("bbox", lambda d: {"bbox": d.scaled(d.box)}),
    "look normalised": ("segm", lambda d: {"segmentation": [d.scaled(d.corners)]}),
    "resized to 512×512.*`id_map`": ("bbox", lambda d: {"bbox": d.scaled(d.box, 512)}),
    "resized to 640×640 with padding": ("bbox", lambda d: {"bbox": letterboxed(d)}),
    "resized to 800×800": ("rbox", lambda d: {"poly": d.scaled(d.corners, 800)}),
    "resized to 416×416": ("segm", lambda d: {"segmentation": [d.scaled(d.corners, 416)]}),
    "resized images": ("bbox", lambda d: {"bbox": [value * 6 for value in d.box]}),
    'angle="rad-ccw"': ("rbox", lambda d: {"bbox": [*d.cxcywh, -d.angle]}),
    'angle="deg-cw"': ("rbox", lambda d: {"bbox": [*d.cxcywh, d.angle * DEGREES]}),
}


@pytest.mark.parametrize("message", OTHER_CONVENTIONS)
def test_another_convention_is_named_and_never_guessed(demo, message):
    task, fields = OTHER_CONVENTIONS[message]
    with pytest.raises(Refusal, match=message):
        evaluate(rows(detections(demo, task, 0), fields), demo, task)


def test_text_formats_in_the_wrong_unit(demo):
    found = detections(demo, "bbox", 0)
    with pytest.raises(Refusal, match="look normalised"):
        evaluate(plain(text(lambda d: d.scaled(d.xyxy))(found)[0]), demo)
    with pytest.raises(Refusal, match="normalised to 0–1, not pixels"):
        evaluate(plain(labels(lambda d: [value * 300 for value in d.cxcywh])(found)[0]), demo)


@pytest.mark.parametrize(
    ("task", "numbers", "stated", "advice"),
    [
        ("bbox", lambda d: d.box, {"box_format": "cxcywh"}, 'Leave out `box_format="cxcywh"`'),
        ("bbox", lambda d: d.box, {"box_format": "xyxy"}, 'Check `box_format="xyxy"`: without it'),
        ("bbox", lambda d: d.xyxy, {"box_format": "xywh"}, 'Give `box_format="xyxy"`\\.'),
        ("bbox", lambda d: d.xyxy, {"box_format": "cxcywh"}, 'Give `box_format="xyxy"`\\.'),
        ("rbox", lambda d: [*d.cxcywh, d.angle], {"angle": "deg-cw"}, 'Leave out `angle="deg-cw"`'),
        ("rbox", lambda d: [*d.cxcywh, d.angle], {"angle": "rad-ccw"}, 'Leave out `angle="rad-ccw"`'),
    ],
)
def test_a_stated_convention_that_does_not_fit_is_refused(demo, task, numbers, stated, advice):
    with pytest.raises(Refusal, match=advice):
        evaluate(rows(detections(demo, task, 0), lambda d: {"bbox": numbers(d)}), demo, task, **stated)


def test_with_little_evidence_a_stated_convention_gets_a_warning(demo):
    ship = [{"image_id": 1, "score": 1, "bbox": demo.labels("bbox").numbers()[0]}]
    warnings = " ".join(evaluate(ship, demo, box_format="cxcywh", bootstrap=0).warnings)
    assert 'Check `box_format="cxcywh"`' in warnings
    assert "No detection finds a ship" in warnings


def test_boxes_off_the_image_are_scored_once_their_format_is_confirmed(demo):
    width, height = demo.test.size[0]
    astray = [BOX | {"bbox": [width - 20, height - 20 - at, width - 5, height - 5]} for at in range(5)]
    with pytest.raises(Refusal, match='`box_format="xywh"` to have them scored'):
        evaluate(astray, demo)
    assert evaluate(astray, demo, box_format="xywh", bootstrap=0).subsets["all"]["AP"] == 0


def test_an_id_map_with_sizes_that_the_file_does_not_use_is_refused(demo):
    images = [{"id": int(name), "file_name": name, "width": 640, "height": 640} for name in demo.test.names]
    in_pixels = rows(detections(demo, "bbox", 0), lambda d: {"bbox": d.box})
    with pytest.raises(Refusal, match="pixels of the original images"):
        evaluate(in_pixels, demo, id_map=json.dumps({"images": images}).encode())


def test_each_interface_names_the_options_in_its_own_words(demo):
    with pytest.raises(Refusal) as refusal:
        evaluate(boxes(image_id="`id_map`"), demo)
    assert "--" not in str(refusal.value)
    assert with_flags(str(refusal.value)).count("--id-map") == 1
    message = 'Give `box_format="xyxy"` or `id_map`, beside `images`.'
    assert with_flags(message) == "Give --box-format xyxy or --id-map, beside `images`."
    labelled = with_labels(message, {"id_map": "Annotations"})
    assert labelled == "Give “Box format: xyxy” or “Annotations”, beside `images`."


@pytest.mark.parametrize("noise", [3, 10, 40])
@pytest.mark.parametrize("task", ["bbox", "rbox"])
def test_a_merely_bad_detector_is_scored(demo, task, noise):
    rng = np.random.default_rng(noise)

    def fields(d):
        numbers = [*d.box] if task == "bbox" else [*d.cxcywh, d.angle]
        return {"bbox": np.abs(numbers + rng.normal(0, [noise] * 4 + [0.5])[: len(numbers)])}

    report = evaluate(rows(detections(demo, task, 0) * 3, fields), demo, task, bootstrap=0)
    assert report.subsets["all"]["AP"] < 0.3


@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_a_huge_score_in_yolo_labels_is_only_a_score(demo):
    file = zipped({"000001.txt": LABEL.replace("0.9", "1e308"), "000009.txt": LABEL})
    assert evaluate(file, demo, bootstrap=0).score_range == (0.9, 1e308)


def test_warnings(demo):
    found = detections(demo, "bbox", 0)
    good = rows(found, lambda d: {"bbox": d.box})
    inshore = set(demo.test.ids[demo.subsets["inshore"]].tolist())
    crowd = [BOX | {"bbox": [at, 1, 5, 5], "score": 0.001} for at in range(120)]
    for listed, warning in (
        ([row for row in good if row["image_id"] not in inshore], "no image of inshore"),
        (good + crowd, "past the best 100"),
        ([row | {"score": 0.25 + row["score"] / 2} for row in good], "The lowest score is 0.275"),
        ([row | {"bbox": row["bbox"] - np.array([0, 2, 0, 0])} for row in good], " px up. "),
        ([row | {"score": 1} for row in good], "All scores are equal"),
        (good + good, f"repeat another exactly count as false alarms: {len(good)}"),
    ):
        (given,) = evaluate(listed, demo, bootstrap=0).warnings
        assert warning in given


def test_labels_that_are_off_by_a_pixel_are_noticed_unless_the_labels_are_hidden(demo):
    ships = demo.labels("bbox")
    moved = np.array(ships.numbers()) - [1, 1, 0, 0]
    array = np.column_stack(
        [demo.test.ids[ships.image], moved, np.linspace(0, 1, len(moved)), ships.image * 0]
    )
    assert "1.0 px to the left and 1.0 px up" in read_predictions(array, demo, "bbox").warnings[-1]
    assert "shifted" not in str(read_predictions(array, replace(demo, labels_hidden=True), "bbox").warnings)


def test_a_file_with_no_more_than_is_scored_is_not_told_to_keep_fewer(demo, monkeypatch):
    monkeypatch.setattr(limits, "MAX_DETECTIONS", 50)  # as a million is to a large dataset
    full = [
        BOX | {"image_id": id, "bbox": [at, 1, 5, 5], "score": at / 100}
        for id in demo.test.ids.tolist()
        for at in range(100)
    ]
    assert "100" not in str(read_predictions(full, demo, "bbox").warnings)
    with pytest.raises(Refusal, match="limit of 3,000 detections"):
        read_predictions([*full, BOX], demo, "bbox")
    monkeypatch.setattr(limits, "MAX_BYTES", 1000)
    with pytest.raises(Refusal, match="Round its numbers") as refusal:
        read_predictions(full, demo, "bbox")
    assert "100" not in str(refusal.value)


@pytest.mark.filterwarnings("error")
def test_a_zip_whose_members_lie_at_one_place_is_damaged(demo):
    data = bytearray(zip_files([("000001.txt", b"0 .5 .5 .1 .1 .9"), ("000009.txt", b"0 .5 .5 .1 .1 .9")]))
    offset_of_second = data.rindex(b"PK\x01\x02") + 42
    data[offset_of_second : offset_of_second + 4] = bytes(4)
    with pytest.raises(Refusal, match=r"damaged.*one place"):
        evaluate(bytes(data), demo)


def test_boxes_in_a_networks_padding_are_false_alarms_but_those_past_it_are_refused(demo):
    def boxes_at(corner):
        return [
            {"image_id": id, "score": 0.01, "bbox": [*corner(width, height), 1, 1]}
            for id, (width, height) in zip(demo.test.ids.tolist(), demo.test.size.tolist(), strict=True)
        ]

    in_padding = boxes_at(lambda *size: [max(size) - 2] * 2)
    report = evaluate(in_padding, demo, bootstrap=0)
    assert report.errors()["all"]["false_alarms"] == len(in_padding)
    assert "wholly outside" in report.warnings[0]
    with pytest.raises(Refusal, match="wholly outside"):
        evaluate(boxes_at(lambda *size: [max(size) + 2, 0]), demo, box_format="xywh")
    with pytest.raises(Refusal, match="wholly outside"):
        read_predictions(in_padding, demo.without_labels, "bbox", box_format="xywh")
