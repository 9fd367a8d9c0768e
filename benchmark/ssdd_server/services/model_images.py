"""The images that a model is run on."""

import zipfile
from functools import partial

import numpy as np

from ssdd_eval import SSDDError
from ssdd_eval.datasets.model import Split
from ssdd_eval.running import Pixels, decode_image, lookup

from ..errors import LostFile
from ..models import Dataset
from ..sandbox.pool import Picture
from . import files
from .downloads import image_holder

TRIAL_IMAGES = 24


def test_pictures(dataset: Dataset, split: Split) -> list[Picture]:
    stored = dict(image_holder(dataset).images.values_list("name", "file"))
    if missing := [name for name in split.names if name not in stored]:
        raise LostFile(f"The server lacks the pixels of {len(missing)} of the test images.")
    return [Picture(f"the test image {name}", partial(load, stored[name], name)) for name in split.names]


def load(file: str, name: str) -> Pixels:
    return decoded(files.read(file), name)


def decoded(data: bytes, name: str) -> Pixels:
    try:
        return decode_image(data, name)
    except SSDDError:
        raise LostFile(f"The server's copy of the image {name} is damaged.") from None


def disturbed(picture: Picture, seed: int, copy: lookup.Trial) -> Picture:
    """The seed stays in this process."""
    return Picture(f"a moved copy of {picture.title}", lambda: lookup.disturb(picture.load(), seed, copy))


def trial_pictures(dataset: Dataset, split: Split) -> list[Picture]:
    """Images that are no secret: from the entrants' download, or else noise of the test images' sizes."""
    with files.open_stored(str(image_holder(dataset).downloads)) as file, zipfile.ZipFile(file) as archive:
        members = [name for name in archive.namelist() if name.split("/")[1:3] == ["images", "train"]]
        chosen = {name.rpartition("/")[2]: archive.read(name) for name in spread(members)}
    training = [
        Picture(f"the training image {name}", partial(decoded, data, name)) for name, data in chosen.items()
    ]
    return training or [
        Picture(f"a made-up image of {width}×{height} pixels", partial(noise, width, height))
        for width, height in spread(split.size.tolist())
    ]


def spread[T](items: list[T]) -> list[T]:
    return items[:: max(1, len(items) // TRIAL_IMAGES)][:TRIAL_IMAGES]


def noise(width: int, height: int) -> Pixels:
    return np.random.default_rng(0).integers(0, 64, (height, width), dtype=np.uint8)
