"""Masks as tools save them give the clean file's result, or a refusal that names the cause."""

import io
import json
import os
import random
import zlib
from collections import Counter
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from ssdd_eval import TASKS, Refusal, evaluate, read_predictions, to_file
from tests.evaluator.mutation import mutate
from tests.evaluator.pixel_masks import (
    BLACK,
    ENCODINGS,
    WHITE,
    assembled,
    chunk,
    coloured,
    grey,
    labelled,
    pixel_chunk,
    png,
    score,
    upload,
    with_palette,
)
from tests.evaluator.spellings import zipped

ROUNDS = int(os.environ.get("SSDD_TEST_SEEDS", 10)) * 2


@pytest.fixture(scope="module")
def masks(demo):
    """A fair model's masks of four images. The last is empty."""
    chosen = [(name, label) for name, label in labelled(demo).items() if len(label) != len(label.T)][:4]
    return {name: np.roll(label, 2, 1) & (at < 3) for at, (name, label) in enumerate(chosen)}


@pytest.fixture(scope="module")
def clean(demo, masks):
    subsets = score(upload(masks), demo).subsets
    assert 0 < subsets["all"]["IoU"] < 1
    return subsets


def refusal(source, dataset, **options):
    with pytest.raises(Refusal) as caught:
        score(source, dataset, **options)
    return str(caught.value)


def soft(mask):
    return (mask + np.roll(mask, 1, 0) * 0.5 + np.roll(mask, 1, 1) * 0.25) / 1.75


def both_classes(mask):
    return np.stack([~mask, mask])


@pytest.mark.parametrize("encoding", ENCODINGS)
def test_every_encoding_gives_the_same_scores(demo, masks, clean, encoding):
    assert score(upload(masks, ENCODINGS[encoding]), demo).subsets == clean


@pytest.mark.parametrize(
    "name",
    [
        "{}.PNG",
        "{}_mask.png",
        "pred-{}.png",
        "mask{}.png",
        "unet2_{}_pred_mask.png",
        "{}.jpg.png",
        "{}.jpg_mask.png",
        "{}_jpg.rf.0a1b2c_mask.png",
        "runs/7/masks/{}.png",
        "runs\\masks\\{}.png",
        "{}/mask.png",
    ],
)
def test_words_and_folders_around_a_name_are_left_out(demo, masks, clean, name):
    assert score(upload(masks, name=name), demo).subsets == clean


def test_an_id_map_ties_renumbered_files_to_their_images(demo, masks, clean):
    ids = dict(zip(masks, (9, 1, 0, 500), strict=True))
    id_map = json.dumps({"images": [{"id": id_, "file_name": f"{name}.jpg"} for name, id_ in ids.items()]})
    renumbered = {ids[name]: mask for name, mask in masks.items()}
    for source in (upload(renumbered), upload(renumbered, name="out/{}_mask.png"), renumbered, upload(masks)):
        assert score(source, demo, id_map=id_map.encode()).subsets == clean


def test_a_folder_is_read_without_what_lies_beside_the_masks(demo, masks, clean, tmp_path):
    (tmp_path / "__MACOSX").mkdir()
    for name, mask in masks.items():
        (tmp_path / f"{name}.png").write_bytes(grey(mask))
        (tmp_path / f"{name}.jpg").write_bytes(png(mask, "JPEG"))
        (tmp_path / f"__MACOSX/._{name}.png").write_bytes(b"\0\5\26\7")
    (tmp_path / "metrics.json").write_text('{"mIoU": 0.8}')
    (tmp_path / "log.txt").write_text("epoch 1 loss 0.5\n")
    report = score(tmp_path, demo)
    assert report.subsets == clean and report.read_as == "PNG masks: 4 images"
    [warning] = report.warnings
    assert f"Only 4 of the {len(demo.test.names)}" in warning and "all background" in warning


ARRAYS = {
    "booleans": lambda mask: mask,
    "class ids": lambda mask: mask.astype(np.int64),
    "0 and 255 as floats": lambda mask: mask * 255.0,
    "probabilities": lambda mask: soft(mask).astype(np.float16),
    "one channel first": lambda mask: soft(mask)[None],
    "a batch of one": lambda mask: mask[None, None],
    "one channel last": lambda mask: mask[:, :, None],
    "column by column": np.asfortranarray,
    "one-hot": both_classes,
    "softmax, channels last": lambda mask: np.dstack([1 - soft(mask), soft(mask)]),
    "the logits of both classes": lambda mask: both_classes(mask)[None] * 300.0 - 1000,
    "a Pillow image": Image.fromarray,
}


@pytest.mark.parametrize("kind", ARRAYS)
def test_arrays_score_alike_in_memory_and_as_an_upload(demo, masks, clean, kind):
    outputs = {f"images/{name}.jpg": ARRAYS[kind](mask) for name, mask in masks.items()}
    assert score(outputs, demo).subsets == score(to_file(outputs, "semantic"), demo).subsets == clean


def test_tensors_under_their_ids_score_alike(demo, masks, clean):
    torch = pytest.importorskip("torch")
    ids = dict(zip(demo.test.names, demo.test.ids.tolist(), strict=True))
    renumbered = replace(demo, test=replace(demo.test, ids=demo.test.ids + 8))
    outputs = {
        torch.tensor(ids[name] + 8): torch.tensor(soft(mask)[None], dtype=torch.bfloat16, requires_grad=True)
        for name, mask in masks.items()
    }
    assert (
        score(outputs, renumbered).subsets == score(to_file(outputs, "semantic"), renumbered).subsets == clean
    )


def test_probabilities_are_cut_at_the_threshold(demo, masks, clean):
    outputs = {Path(name): soft(mask) for name, mask in masks.items()}
    expected = score({name: values > 0.2 for name, values in outputs.items()}, demo).subsets
    assert score(outputs, demo, threshold=0.2).subsets == expected != clean
    assert score(to_file(outputs, "semantic", threshold=0.2), demo, threshold=0.2).subsets == expected


def through_jpeg(mask):
    return png(Image.open(io.BytesIO(png(mask * np.uint8(255), "JPEG"))))


def with_two_classes(mask):
    return mask * (1 + np.arange(mask.shape[1]) % 2).astype(np.uint8)


def with_a_flipped_bit(mask):
    data = bytearray(grey(mask))
    data[-30] ^= 1
    return bytes(data)


BAD_PNGS = {
    "transposed": lambda mask: grey(mask.T),
    "network's fixed input": lambda mask: grey(np.resize(mask, (512, 512))),
    "matplotlib figure": lambda mask: grey(np.resize(mask, (480, 640))),
    "wrong size.* not a plot or a crop": lambda mask: grey(mask[1:]),
    "2000000000 wide": lambda mask: assembled(2 * 10**9, 2 * 10**9, pixel_chunk(mask)),
    "grey levels.* probabilities": lambda mask: png((soft(mask) * 255).astype(np.uint8)),
    "grey levels.* JPEG": through_jpeg,
    "grey levels.* classes": lambda mask: png(with_two_classes(mask)),
    "3 colours": lambda mask: with_palette(with_two_classes(mask), BLACK, (128, 0, 0), (0, 128, 0)),
    "level 1 and level 2.* which is the background": lambda mask: png(mask + np.uint8(1)),
    "inverted": lambda mask: grey(~mask),
    "inverted: the sea": lambda mask: coloured(mask, WHITE, BLACK),
    "16 bits for each colour": lambda mask: assembled(
        *mask.shape[::-1], pixel_chunk(np.dstack([mask] * 3).astype(">u2")), bits=16, colour_type=2
    ),
    "is a JPEG file": lambda mask: png(mask, "JPEG"),
    "is empty": lambda mask: b"",
    "damaged: it is cut short": lambda mask: grey(mask)[:-20],
    "damaged: a checksum": with_a_flipped_bit,
    "damaged: its pixels do not fit": lambda mask: assembled(*mask.shape[::-1], pixel_chunk(mask[:-1])),
    "damaged: its pixels do not fit its size": lambda mask: assembled(
        *mask.shape[::-1], chunk(b"IDAT", zlib.compress(bytes(10**7)))
    ),
    "damaged: it has no palette": lambda mask: assembled(*mask.shape[::-1], pixel_chunk(mask), colour_type=3),
    "damaged: it has too many chunks": lambda mask: assembled(*mask.shape[::-1], chunk(b"IDAT") * 10**4),
}


@pytest.mark.parametrize("cause", BAD_PNGS)
def test_one_unclear_png_is_refused_by_name_with_the_cause(demo, masks, cause):
    files = {f"{name}.png": grey(mask) for name, mask in masks.items()}
    name = list(masks)[1]
    with pytest.raises(Refusal, match=f"{name}.*{cause}"):
        score(zipped(files | {f"{name}.png": BAD_PNGS[cause](masks[name])}), demo)


BAD_ARRAYS = {
    "logits.sigmoid": lambda mask: soft(mask) * 8 - 4,
    "NaN": lambda mask: np.where(mask, np.nan, 0),
    "grey levels.* probabilities": lambda mask: (soft(mask) * 255).astype(np.uint8),
    "grey levels.* classes": with_two_classes,
    r"shape \(3, .*argmax": lambda mask: np.stack([mask] * 3),
    "two ships": lambda mask: np.stack([mask, mask]),
    "transposed": np.transpose,
    "inverted": lambda mask: both_classes(~mask),
    "not an array": lambda mask: {"out": mask},
}


@pytest.mark.parametrize("cause", BAD_ARRAYS)
def test_one_unclear_array_is_refused_in_memory_and_as_an_upload(demo, masks, cause):
    name = list(masks)[1]
    outputs = masks | {name: BAD_ARRAYS[cause](masks[name])}
    for prepare in (dict, TASKS["semantic"].to_file):
        with pytest.raises(Refusal, match=f"{name}.*{cause}"):
            score(prepare(outputs), demo)


def test_uploads_that_are_not_one_mask_for_each_test_image_are_refused(demo, masks):
    (first, mask), (second, other), *_ = masks.items()
    training = demo.train.names[0]
    for files, cause in [
        ({f"{first}_pred.png": grey(mask), f"{first}_gt.png": grey(mask)}, f"both for the image {first}"),
        ({f"a/{first}.png": grey(mask), f"b/{first}.png": grey(mask)}, f"both for the image {first}"),
        ({f"{first}.png": grey(mask), f"{training}_mask.png": grey(mask)}, "training images"),
        ({f"{first}_0_512.png": grey(mask)}, "outside the test split"),
        ({f"{first}.png": grey(mask, 1), f"{second}.png": grey(other, 2)}, "several colours"),
        ({f"{first}.jpg": png(mask, "JPEG")}, "as a PNG file"),
        ({f"{first}.npy": b"\x93NUMPY"}, "as a PNG file"),
    ]:
        assert cause in refusal(zipped(files), demo)
    assert "folder or a zip" in refusal(grey(mask), demo)
    assert "dict(zip(names, masks))" in refusal(list(masks.values()), demo)
    assert f"both for the image {first}" in refusal({first: mask, f"{first}.jpg": mask}, demo)
    with pytest.raises(Refusal, match="one mask for each image"):
        to_file({first: mask, f"{first}.jpg": mask}, "semantic")


def test_a_file_for_another_task_is_pointed_there(demo, masks):
    assert "the task bbox" in refusal(TASKS["bbox"].sample(demo), demo)
    for source in (upload(masks), masks):
        with pytest.raises(Refusal, match="the task semantic"):
            evaluate(source, demo, "segm")


def test_a_weak_model_that_is_inverted_is_refused_but_one_that_floods_is_scored(demo, masks):
    weak = {name: ~(mask | np.roll(mask, 40, 0) | np.roll(mask, 80, 0)) for name, mask in masks.items()}
    assert "The masks look inverted" in refusal(weak, demo)
    flooded = score({name: label | True for name, label in labelled(demo).items()}, demo)
    assert flooded.subsets["all"]["recall"] == 1 and "100% of all pixels" in flooded.warnings[0]


def test_masks_of_withdrawn_images_are_dropped_and_a_stored_file_still_opens(demo, masks):
    name = next(iter(masks))
    kept = np.array(demo.test.names) != name
    corrected = replace(
        demo,
        test=demo.test.of_images(kept),
        subsets={"all": np.ones(kept.sum(), bool)},
        withdrawn={name: int(demo.test.ids[~kept][0])},
    )
    report = score(upload(masks, name="{}_mask.png"), corrected)
    assert report.subsets == score({key: masks[key] for key in list(masks)[1:]}, corrected).subsets
    assert any("withdrawn" in warning and name in warning for warning in report.warnings)

    alone = upload({name: masks[name]})
    assert "withdrawn" in refusal(alone, corrected)
    stored = read_predictions(alone, demo, "semantic").reading
    assert (
        score(read_predictions(alone, corrected, "semantic", reading=stored), corrected).subsets["all"]["IoU"]
        == 0
    )


def test_instance_masks_that_the_threshold_or_the_limit_cuts_off_are_noted(demo):
    rows = json.loads(TASKS["segm"].sample(demo))
    assert any("lower `threshold`" in warning for warning in score(rows, demo, threshold=50).warnings)
    crowded = rows + [rows[0] | {"score": 0.9}] * 100
    [warning] = [warning for warning in score(crowded, demo).warnings if "have detections" not in warning]
    assert "Only the best 100" in warning


def damaged(data, rng):
    """Mostly with sound checksums, so that the damage reaches the decoder."""
    if rng.random() < 0.3:
        return mutate(data, rng)
    chunks, at = [], 8
    while at < len(data):
        length = int.from_bytes(data[at : at + 4], "big")
        chunks.append([data[at + 4 : at + 8], data[at + 8 : at + 8 + length]])
        at += length + 12
    kind, content = chosen = rng.choice(chunks[:-1])
    if kind == b"IHDR":
        chosen[1] = bytearray(content)
        chosen[1][rng.randrange(8, 13)] = rng.choice([0, 1, 2, 3, 4, 6, 8, 16, 255])
    elif kind == b"IDAT" and rng.random() < 0.7:
        rows = bytearray(zlib.decompress(content))
        rows[rng.choice([0, rng.randrange(len(rows))])] = rng.choice([1, 2, 4, 5, 255])
        chosen[1] = zlib.compress(rows, 1)
    else:
        chosen[1] = mutate(content, rng)
    return data[:8] + b"".join(chunk(kind, bytes(content)) for kind, content in chunks)


@pytest.mark.filterwarnings("error::RuntimeWarning", "error::UserWarning")
def test_a_damaged_png_ends_in_a_report_or_a_refusal(demo, masks):
    rng, outcomes = random.Random(0), Counter()
    name, mask = next(iter(masks.items()))
    for encode in ENCODINGS.values():
        sound = encode(mask)
        for _ in range(ROUNDS):
            try:
                report = score(zipped({f"{name}.png": damaged(sound, rng)}), demo)
            except Refusal as refused:
                assert len(str(refused)) < 500 and str(refused).isprintable()
                outcomes["refused"] += 1
            else:
                assert 0 <= report.subsets["all"]["IoU"] <= 1
                outcomes["scored"] += 1
    assert min(outcomes["refused"], outcomes["scored"]) > ROUNDS
