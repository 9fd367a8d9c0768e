import json

import numpy as np
import pytest
import rasterio
import shapely
from PIL import Image
from pycocotools import mask as coco_mask
from pytest import approx
from rasterio.control import GroundControlPoint
from rasterio.windows import Window

from ssdd_baselines import tiling
from ssdd_baselines.files import shipped_weights
from ssdd_baselines.pixels import ImageFile, images_of_test_split
from ssdd_baselines.raster import opened
from ssdd_eval import evaluate
from tests.baselines.mosaic import handed_back, mosaic

pytestmark = pytest.mark.filterwarnings("ignore::rasterio.errors.NotGeoreferencedWarning")

EARTH_RADIUS = 6_378_137  # of EPSG:3857


def write(path, pixels, **profile):
    bands = pixels.reshape(-1, *pixels.shape[-2:])
    with rasterio.open(
        path, "w", "GTiff", *bands.shape[:0:-1], len(bands), dtype=pixels.dtype, **profile
    ) as file:
        file.write(bands)
    return path


def sea_with_ships(centres, shape=(150, 210)):
    """16-bit amplitudes. Each ship is 40 pixels long and 14 wide."""
    pixels = np.random.default_rng(0).rayleigh(300, shape) + 1
    y, x = np.indices(shape) + 0.5
    for across, down in centres:
        pixels[((x - across) / 20) ** 2 + ((y - down) / 7) ** 2 < 1] = 9000
    return pixels.astype(np.uint16)


def sure(file):
    return [row for row in json.loads(file.read_text()) if row["score"] > 0.3]


def grey(path, values="auto"):
    with opened(ImageFile(path.name, path.name, path.read_bytes, path), values) as raster:
        return raster.read(Window(0, 0, raster.width, raster.height)).astype(int)


@pytest.fixture
def small_tiles(monkeypatch):
    monkeypatch.setattr(tiling, "CORE", 192)
    monkeypatch.setattr(tiling, "MARGIN", 64)


def test_a_16_bit_mosaic_scores_as_its_images_do_one_by_one(command, ssdd, tmp_path):
    pictures = list(images_of_test_split(ssdd))
    scene, corners_of = mosaic(pictures)
    labels = ssdd.labels("bbox")
    ships = np.array(labels.numbers())
    ships[:, :2] += [corners_of[number] for number in ssdd.test.ids[labels.image].tolist()]
    seams = [np.add(tile.core[:2], tile.window.flatten()[:2]) for tile in tiling.tiles(*scene.shape)]
    assert sum(((ship[:2] < seams) & (ship[:2] + ship[2:] > seams)).any() for ship in ships) >= 10

    command("predict", write(tmp_path / "mosaic.tif", scene * np.uint16(100)), "--out", tmp_path)
    for task in ("bbox", "rbox"):
        rows = handed_back(json.loads((tmp_path / f"{task}.json").read_text()), task, pictures, corners_of)
        whole, one_by_one = (
            evaluate(source, ssdd, task, bootstrap=0).subsets["all"]["AP50"]
            for source in (rows, shipped_weights("nano").with_name(f"{task}.json"))
        )
        assert whole == approx(one_by_one, abs=0.02)


@pytest.mark.parametrize("detector", [[], ["--cfar"]])
def test_ships_on_seams_are_found_once_and_whole(command, small_tiles, tmp_path, detector):
    centres = [(60, 60), (192, 70), (192, 192), (200, 300), (300, 190), (384, 120), (416, 250), (500, 160)]
    file = write(tmp_path / "scene.tif", sea_with_ships(centres, (384, 576)))
    assert "tile 6 of 6" in command("predict", file, "--out", tmp_path, "--draw", *detector)
    expected = np.array([(x - 20, y - 7, x + 20, y + 7) for x, y in centres])
    boxes = [row["bbox"] for row in sure(tmp_path / "bbox.json")]
    masks = [coco_mask.toBbox(row["segmentation"]) for row in sure(tmp_path / "segm.json")]
    for found in (np.reshape(each, (-1, 2, 2)).cumsum(1).reshape(-1, 4) for each in (boxes, masks)):
        assert len(found) == len(centres)
        assert np.abs(found[:, None] - expected).max(2).min(0).max() < 5
    assert Image.open(tmp_path / "drawn/scene.tif.png").size == (576, 384)
    assert not (tmp_path / "ships.geojson").exists()


@pytest.mark.parametrize("seed", range(5))
def test_the_tiles_cores_cover_a_scene_once(small_tiles, seed):
    covered = np.zeros(np.random.default_rng(seed).integers(1, 1200, 2))
    for tile in tiling.tiles(*covered.shape):
        x1, y1, x2, y2 = tile.core.astype(int)
        covered[tile.window.toslices()][y1:y2, x1:x2] += 1
    assert (covered == 1).all()


def test_every_kind_of_deep_pixel_gives_the_same_picture(tmp_path):
    amplitude = sea_with_ships([(60, 100)])
    expected = grey(write(tmp_path / "a.tif", amplitude))
    assert (expected.max(), np.median(expected)) == approx((255, 30), abs=6)
    Image.fromarray(amplitude).save(tmp_path / "a.png")
    small = amplitude / np.float32(10_000)
    for picture in (
        grey(tmp_path / "a.png"),
        grey(write(tmp_path / "float.tif", small)),
        grey(write(tmp_path / "db.tif", 20 * np.log10(small))),
        grey(write(tmp_path / "power.tif", small**2), "power"),
    ):
        assert np.abs(picture - expected).max() <= 1


@pytest.mark.parametrize(("fill", "declared"), [(0, None), (np.nan, None), (-9999, -9999), (65535, 65535)])
def test_a_border_without_data_is_black_and_does_not_sway_the_stretch(tmp_path, fill, declared):
    sea = sea_with_ships([(60, 100)]).astype(np.float32)
    framed = grey(write(tmp_path / "framed.tif", np.pad(sea, 200, constant_values=fill), nodata=declared))
    assert np.array_equal(framed, np.pad(grey(write(tmp_path / "sea.tif", sea)), 200))


@pytest.mark.parametrize("mode", ["1", "L", "LA", "P", "RGB", "RGBA"])
@pytest.mark.parametrize("suffix", ["png", "tif"])
def test_bytes_are_not_stretched(tmp_path, mode, suffix):
    image = Image.fromarray(np.random.default_rng(0).integers(90, size=(20, 30, 3), dtype=np.uint8)).convert(
        mode
    )
    image.save(file := tmp_path / f"image.{suffix}")
    assert np.array_equal(grey(file), image.convert("L"))


def mercator_to_degrees(x, y):
    return np.degrees([x / EARTH_RADIUS, np.arctan(np.sinh(y / EARTH_RADIUS))]).T


def test_geojson_is_in_longitude_and_latitude(command, tmp_path):
    pixels, (a, b, c, d, e, f) = sea_with_ships([(60, 100)]), (8, 3, 1_500_000, 2, -9, 7_000_000)
    points = [
        GroundControlPoint(row, col, 20 + col / 1e4, 50 - row / 1e4)
        for row in (0, 75, 150)
        for col in (0, 210)
    ]
    write(tmp_path / "affine.tif", pixels, crs="EPSG:3857", transform=rasterio.Affine(a, b, c, d, e, f))
    write(tmp_path / "points.tif", pixels, crs="EPSG:4326", gcps=points)
    write(tmp_path / "nowhere.tif", pixels)
    command("predict", tmp_path, "--out", tmp_path / "out")
    x, y = np.reshape(sure(tmp_path / "out/rbox.json")[0]["bbox"], (4, 2)).T
    expected = {
        "affine.tif": mercator_to_degrees(a * x + b * y + c, d * x + e * y + f),
        "points.tif": np.transpose([20 + x / 1e4, 50 - y / 1e4]),
    }
    features = json.loads((tmp_path / "out/ships.geojson").read_text())["features"]
    ships = [feature for feature in features if feature["properties"]["score"] > 0.3]
    assert [ship["properties"]["image"] for ship in ships] == list(expected)
    for ship, corners in zip(ships, expected.values(), strict=True):
        outline = shapely.geometry.shape(ship["geometry"])
        assert outline.hausdorff_distance(shapely.Polygon(corners)) < 2e-6  # a pixel is 1e-4
        assert outline.exterior.is_ccw


def test_a_scene_with_local_coordinates_keeps_its_pixel_results(command, tmp_path):
    georeference = {"crs": 'LOCAL_CS["dock",UNIT["metre",1]]', "transform": rasterio.Affine.scale(2, -2)}
    file = write(tmp_path / "dock.tif", sea_with_ships([(60, 100)]), **georeference)
    assert "dock.tif has coordinates that cannot" in command("predict", file, "--out", tmp_path)
    assert len(sure(tmp_path / "bbox.json")) == 1


def test_unusable_scenes_are_named_and_the_others_kept(command, small_tiles, tmp_path):
    pixels = sea_with_ships([(60, 100)], (400, 400))
    whole = write(tmp_path / "good.tif", pixels).read_bytes()
    (tmp_path / "cut.tif").write_bytes(whole[: len(whole) * 3 // 4])
    Image.fromarray((pixels // 40).astype(np.uint8)).save(png := tmp_path / "short.png")
    png.write_bytes(png.read_bytes()[:20_000])
    (tmp_path / "virtual.tif").write_text(
        '<VRTDataset rasterXSize="9" rasterYSize="9"><VRTRasterBand/></VRTDataset>'
    )
    write(tmp_path / "bands.tif", np.stack([pixels] * 3))
    write(tmp_path / "complex.tif", pixels.astype(np.complex64))
    write(tmp_path / "long.tif", np.ones((1, 50_001), np.uint16))
    write(tmp_path / "blank.tif", np.full((40, 40), np.nan, np.float32))
    printed = command("predict", tmp_path, "--out", tmp_path / "out", status=1)
    for message in (
        "cut.tif cannot be read",
        "short.png cannot be read",
        "virtual.tif cannot be read",
        "bands.tif has 3 bands",
        "complex.tif has complex pixels",
        "long.tif is more than 50,000",
        "blank.tif is empty",
    ):
        assert message in printed
    assert [row["image_id"] for row in sure(tmp_path / "out/bbox.json")] == ["good.tif"]


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_no_damaged_header_stops_the_others(command, tmp_path):
    georeference = {"crs": "EPSG:4326", "transform": rasterio.Affine(1e-4, 0, 20, 0, -1e-4, 50)}
    whole = write(tmp_path / "good.tif", sea_with_ships([(60, 40)], (80, 120)), **georeference).read_bytes()
    random = np.random.default_rng(0)
    for index in range(30):
        damaged = bytearray(whole)
        damaged[random.integers(40, len(whole) - 2 * 80 * 120)] = random.integers(256)  # leaves its size
        (tmp_path / f"{index}.tif").write_bytes(damaged)
    assert "could not be read" in command("predict", tmp_path, "--out", tmp_path, "--cfar", status=1)
    features = json.loads((tmp_path / "ships.geojson").read_text(), parse_constant=pytest.fail)["features"]
    assert features[-1]["properties"]["image"] == "good.tif"
