"""Masks of whole images for the semantic task's tests, and the ways in which tools save them."""

import io
import struct
import zlib

import numpy as np
from PIL import Image
from pycocotools import mask as coco_mask

from ssdd_eval import evaluate
from tests.evaluator.spellings import zipped


def labelled(dataset, split="test"):
    """Each image's label by name, filled by pycocotools from the polygons."""
    split = getattr(dataset, split)
    masks = [np.zeros((height, width), bool) for width, height in split.size.tolist()]
    ships = split.labels["segm"]
    for image, rings in zip(ships.image, ships.polygons, strict=True):
        masks[image] |= coco_mask.decode(coco_mask.frPyObjects(rings, *masks[image].shape)).any(axis=2)
    return dict(zip(split.names, masks, strict=True))


def score(source, dataset, bootstrap=0, **options):
    return evaluate(source, dataset, "semantic", bootstrap=bootstrap, **options)


def png(image, format="PNG", **options):
    file = io.BytesIO()
    (Image.fromarray(image) if isinstance(image, np.ndarray) else image).save(file, format, **options)
    return file.getvalue()


def grey(mask, ship=255):
    return png(mask * np.uint8(ship))


def coloured(mask, background, ship):
    return png(np.array([background, ship], np.uint8)[mask.astype(int)])


def with_palette(indices, *colours, **options):
    image = Image.frombytes("P", indices.shape[::-1], indices.astype(np.uint8).tobytes())
    image.putpalette([level for colour in colours for level in colour])
    return png(image, **options)


def chunk(kind, content=b""):
    return struct.pack(">I", len(content)) + kind + content + struct.pack(">I", zlib.crc32(kind + content))


def assembled(width, height, *chunks, bits=8, colour_type=0, interlaced=False):
    """A PNG with sound checksums, of a kind that Pillow does not write."""
    header = struct.pack(">IIBBBBB", width, height, bits, colour_type, 0, 0, interlaced)
    return b"\x89PNG\r\n\x1a\n" + chunk(b"IHDR", header) + b"".join(chunks) + chunk(b"IEND")


def pixel_chunk(rows):
    return chunk(b"IDAT", zlib.compress(b"".join(b"\0" + row.tobytes() for row in rows)))


def interlaced(mask):
    passes = [mask[::8, ::8], mask[::8, 4::8], mask[4::8, ::4], mask[::4, 2::4], mask[2::4, ::2]]
    rows = [np.packbits(row) for part in (*passes, mask[::2, 1::2], mask[1::2]) for row in part]
    return assembled(*mask.shape[::-1], pixel_chunk(rows), bits=1, interlaced=True)


BLACK, WHITE = (0, 0, 0), (255, 255, 255)
ENCODINGS = {
    "0 and 1": lambda mask: grey(mask, 1),
    "0 and 255": grey,
    "0 and 1 or 255": lambda mask: grey(mask, 1 if mask.sum() % 2 else 255),
    "one bit": png,
    "interlaced": interlaced,
    "16 bits, 0 and 1": lambda mask: png(mask.astype(np.uint16)),
    "16 bits, 0 and 65535": lambda mask: png(mask * np.uint16(65535)),
    "grey and alpha": lambda mask: coloured(mask, (0, 255), (255, 255)),
    "torchvision": lambda mask: coloured(mask, BLACK, WHITE),
    "green on black": lambda mask: coloured(mask, BLACK, (0, 255, 0)),
    "imsave": lambda mask: coloured(mask, (68, 1, 84, 255), (253, 231, 36, 255)),
    "imsave in grey": lambda mask: coloured(mask, (*BLACK, 255), (*WHITE, 255)),
    "alpha alone": lambda mask: coloured(mask, (*BLACK, 0), (*BLACK, 255)),
    "red on transparent white": lambda mask: coloured(mask, (*WHITE, 0), (255, 0, 0, 128)),
    "VOC's palette": lambda mask: with_palette(mask, BLACK, (128, 0, 0)),
    "a palette with a grey background": lambda mask: with_palette(mask, (120, 120, 120), (6, 230, 230)),
    "a palette with black last": lambda mask: with_palette(~mask, WHITE, BLACK),
    "a palette that is all black": lambda mask: with_palette(mask, BLACK, BLACK),
    "a palette with black twice": lambda mask: with_palette(
        np.where(mask, 2, np.arange(mask.shape[1]) % 2), BLACK, BLACK, WHITE
    ),
}


def upload(masks, encode=grey, name="{}.png"):
    return zipped({name.format(image): encode(mask) for image, mask in masks.items()})
