import numpy as np
import pytest
import shapely
from pycocotools import mask as coco_mask

from ssdd_eval.geometry import Masks, Quads
from ssdd_eval.geometry.raster import compress, encode_pixels
from ssdd_eval.geometry.rle import BrokenRuns, checked_areas
from tests.evaluator import oracle


@pytest.mark.parametrize("grid", [4, 30, None], ids=["coarse grid", "fine grid", "any points"])
def test_any_four_points_overlap_as_their_hulls_do_in_shapely(grid):
    # A coarse grid gives shared corners, collinear edges, bow ties, darts, lines and points.
    rng = np.random.default_rng(grid or 0)
    a, b = (rng.integers(0, grid, (2, 600, 8)) if grid else rng.uniform(0, 500, (2, 600, 8))).astype(float)
    pair = np.arange(len(a))
    overlaps = Quads.hulls(a).overlaps(pair, Quads.hulls(b), pair)
    iou = np.bincount(overlaps.detection, overlaps.iou, len(a))
    assert iou == pytest.approx(list(map(oracle.quad_iou, a, b, strict=True)), abs=1e-11)
    assert Quads.hulls(a).area == pytest.approx([oracle.hull(row).area for row in a], abs=1e-9)


def bitmaps(seed, count=60):
    rng = np.random.default_rng(seed)
    for _ in range(count):
        height, width = rng.integers(1, 400 if rng.random() < 0.2 else 12, 2)
        yield rng.random((height, width)) < rng.choice([0, 0.001, 0.5, 0.999, 1])


def test_run_lengths_are_written_and_measured_as_by_pycocotools():
    masks = list(bitmaps(0))
    counts = [coco_mask.encode(np.asfortranarray(mask, np.uint8))["counts"] for mask in masks]
    assert [encode_pixels(mask.T, mask.shape[1]) for mask in masks] == counts
    areas = checked_areas(counts, np.array([mask.size for mask in masks]))
    assert areas.tolist() == [mask.sum() for mask in masks]


def runs_of(text):
    """A literal decoder. None if the text is malformed."""
    runs, number, digits = [], 0, 0
    for code in (byte - 48 for byte in text):
        if not 0 <= code < 64 or digits == 6:
            return None
        number, digits = number | (code & 31) << 5 * digits, digits + 1
        if code < 32:
            number -= (code >= 16) << 5 * digits
            runs.append(number + (runs[-2] if len(runs) > 2 else 0))
            number = digits = 0
    return None if digits else runs


def test_damaged_run_lengths_pass_only_if_they_still_cover_the_image():
    rng, sound = np.random.default_rng(1), encode_pixels(np.eye(3, dtype=bool), 3)
    outcomes = set()
    for mask in bitmaps(1, 600):
        text = bytearray(encode_pixels(mask.T, mask.shape[1])[:300])
        at = rng.integers(len(text))
        text[at : at + rng.integers(3)] = bytes(rng.integers(46, 114, rng.integers(3)).tolist())
        runs = runs_of(text)
        is_sound = bool(runs) and min(runs) >= 0 and sum(runs) == mask.size
        arguments = [sound, bytes(text), sound], np.array([9, mask.size, 9])
        if is_sound:
            assert checked_areas(*arguments).tolist() == [3, sum(runs[1::2]), 3]
        else:
            with pytest.raises(BrokenRuns) as broken:
                checked_areas(*arguments)
            assert broken.value.mask == 1
        outcomes.add(is_sound)
    assert outcomes == {True, False}


@pytest.mark.filterwarnings("ignore:__array__ implementation")  # pycocotools' decode
@pytest.mark.parametrize("seed", range(10))
def test_an_outline_encloses_exactly_the_masks_pixels(seed):
    mask = np.random.default_rng(seed).random((12, 10)) < seed / 9
    rings = Masks.from_counts([encode_pixels(mask.T, 10)], np.array([[10, 12]])).outline(0)
    y, x = np.indices(mask.shape) + 0.5
    inside = sum(shapely.contains_xy(shapely.Polygon(np.reshape(ring, (-1, 2))), x, y) for ring in rings)
    assert (inside % 2 == mask).all()


@pytest.mark.parametrize("are_crowds", [False, True])
def test_mask_overlaps_equal_a_count_of_pixels(are_crowds, monkeypatch):
    """Empty and full masks, pixels in the corners and runs of no length, in several batches."""
    monkeypatch.setattr("ssdd_eval.geometry.rle.CHARACTERS_IN_CACHE", 200)
    monkeypatch.setattr("ssdd_eval.geometry.shared_pixels.RUN_ENDS_IN_CACHE", 50)
    rng, size = np.random.default_rng(0), np.array([[7, 5], [3, 9], [4, 4], [6, 2]])

    def draw(image):
        pixels, counts = [], []
        for width, height in size[image].tolist():
            ends = np.sort(rng.integers(0, width * height + 1, rng.integers(0, 7)))
            runs = np.diff(ends, prepend=0, append=width * height)
            pixels.append(np.repeat(np.arange(len(runs)) % 2, runs))
            counts.append(compress(runs.tolist(), width, height))
        return pixels, Masks.from_counts(counts, size[image])

    image, ship_image = rng.integers(0, 4, 200), np.sort(rng.integers(0, 3, 40))
    (pixels, masks), (ship_pixels, ships) = draw(image), draw(ship_image)
    expected = []
    for own, ship in np.argwhere(image[:, None] == ship_image).tolist():
        a, b = pixels[own], ship_pixels[ship]
        if shared := (a & b).sum():
            expected.append((own, ship, shared / (a if are_crowds else a | b).sum()))
    assert list(zip(*masks.overlaps(image, ships, ship_image, are_crowds), strict=True)) == expected
