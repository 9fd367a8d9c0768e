"""Files just past each limit and just inside it, and a way to score one in a capped process.

Run as a script, it scores: DATA FILE TASK.
"""

import gzip
import json
import resource
import struct
import subprocess
import sys
import time
import zipfile
from collections.abc import Callable
from itertools import cycle, islice
from typing import NamedTuple

MB = 2**20
MEMORY_CAP = 1024 * MB
SECONDS_CAP = 60


class Extreme(NamedTuple):
    task: str
    write: Callable  # from the dataset to the file's bytes
    refused: str | None  # what the message says


def _zip(files):
    from tests.evaluator.spellings import zipped

    return zipped(files, zipfile.ZIP_DEFLATED if len(files) == 1 else zipfile.ZIP_STORED)


def _repeated(dataset, template, count, separator):
    """`count` rows, spread over the images, with 101 scores."""
    names = cycle(name.encode() for name in dataset.test.names)
    some = [
        template % (next(names), at % 101 / 101) for at in range(min(count, 101 * len(dataset.test.names)))
    ]
    return separator.join(islice(cycle(some), count))


def _json(dataset, shape, count, last=b""):
    row = b'{"image_id":"%s","category_id":1,"score":%.5f,' + shape + b"}"
    return b"[" + _repeated(dataset, row, count, b",") + last + b"]"


def _dota(dataset, count):
    return _repeated(dataset, b"%s %.5f 10.25 10.25 60.75 20.25 55.75 40.25 5.25 30.25", count, b"\n")


def _labels(dataset, line, count):
    names = dataset.test.names
    return _zip({f"{name}.txt": line * len(range(at, count, len(names))) for at, name in enumerate(names)})


def _csv(dataset, count):
    return b"image;score;x;y;w;h\n" + _repeated(dataset, b"%s;%.5f;10.25;10.25;60.75;20.25", count, b"\n")


def _with_members(dataset, count):
    return _zip({"p.json": _json(dataset, BOX, 9)} | {f"{at}.log": b"" for at in range(count - 1)})


def _understated(archive):
    """The directory claims that the member has 100 bytes."""
    at = archive.rindex(b"PK\x01\x02") + 24
    return archive[:at] + struct.pack("<I", 100) + archive[at + 4 :]


def _polygon(points, step=0.01):
    ring = [
        value for at in range(points) for value in (round(20 + at % 2 * step, 2), round(20 + at / 100, 2))
    ]
    return b'"segmentation":' + json.dumps([ring], separators=(",", ":")).encode()


def _stripes(dataset, size):
    """Masks of alternating pixels: the most runs that a byte can hold."""
    rows = []
    for name, (width, height) in zip(dataset.test.names, dataset.test.size.tolist(), strict=True):
        mask = {"size": [height, width], "counts": "111" + "0" * (width * height - 3)}
        rows.append(json.dumps({"image_id": name, "score": 0.5, "segmentation": mask}).encode())
    return b"[" + b",".join(islice(cycle(rows), size * len(rows) // sum(map(len, rows)) - 9)) + b"]"


BOX = b'"bbox":[10.125,20.125,30.125,40.125]'
FAR = b',{"image_id":1,"score":1,"bbox":[1e5,1,1,1]}'
FAR_LINE = b"\n000001 1 1 1 1e5 1 1e5 9 1 9"
LABEL = b"0 0.5 0.5 0.125 0.125 0.5\n"
PAST_LIMITS = {
    "129 MB": Extreme("bbox", lambda _: bytes(129 * MB), "limit of 128 MB"),
    "129 MB once gunzipped": Extreme("bbox", lambda _: gzip.compress(bytes(129 * MB), 1), "limit of 128 MB"),
    "129 MB once unzipped": Extreme("bbox", lambda _: _zip({"p": bytes(129 * MB)}), "limit of 128 MB"),
    "zip that understates its size": Extreme(
        "bbox", lambda _: _understated(_zip({"p": bytes(9 * MB)})), "damaged"
    ),
    "1,000,001 JSON rows": Extreme("bbox", lambda d: _json(d, BOX, 1_000_001), "1,000,000 detections"),
    "1,000,001 DOTA lines": Extreme("rbox", lambda d: _dota(d, 1_000_001), "1,000,000 detections"),
    "1,000,001 YOLO lines": Extreme("bbox", lambda d: _labels(d, LABEL, 1_000_001), "1,000,000 detections"),
    "100 MB of empty CSV rows": Extreme("bbox", lambda d: _csv(d, 1) + b"\n" * (100 * MB), "1,000,000"),
    "CSV line of 100 MB": Extreme("bbox", lambda d: _csv(d, 1) + b";" * (100 * MB), "100,000 characters"),
    "5,001 members": Extreme("bbox", lambda d: _with_members(d, 5001), "5,000 members"),
    "zip in a zip": Extreme("bbox", lambda d: _zip({"a.zip": _with_members(d, 1)}), "holds the archive"),
    "10,001 points": Extreme("segm", lambda d: _json(d, _polygon(10_001), 1), "10,000 points"),
    "YOLO line of 100 MB": Extreme("segm", lambda d: _labels(d, b"0 " * (50 * MB), 1), "10,000 points"),
    "mask of 100 MB": Extreme(
        "segm", lambda d: _json(d, b'"segmentation":[[' + b"0," * (50 * MB) + b"0]]", 1), "8 MB"
    ),
    "zigzag outlines": Extreme("segm", lambda d: _json(d, _polygon(10_000, 90), 100), "limit on length"),
    "far box after 999,999 rows": Extreme("bbox", lambda d: _json(d, BOX, 999_999, FAR), "10 image sizes"),
    "far corner after 999,999 lines": Extreme(
        "rbox", lambda d: _dota(d, 999_999) + FAR_LINE, "10 image sizes"
    ),
}
AT_LIMITS = {
    "1,000,000 JSON rows": Extreme("bbox", lambda d: _json(d, BOX, 1_000_000), None),
    "1,000,000 DOTA lines": Extreme("rbox", lambda d: _dota(d, 1_000_000), None),
    "1,000,000 YOLO lines": Extreme("bbox", lambda d: _labels(d, LABEL, 1_000_000), None),
    "1,000,000 lines of text for each image": Extreme(
        "bbox", lambda d: _labels(d, b"ship 0.91234 10.25 10.25 60.75 20.25\n", 1_000_000), None
    ),
    "1,000,000 CSV rows with decimal commas": Extreme(
        "bbox", lambda d: _csv(d, 1_000_000).replace(b".", b","), None
    ),
    "1,000,000 polygons": Extreme("segm", lambda d: _json(d, _polygon(5, 9), 1_000_000), None),
    "5,000 members": Extreme("bbox", lambda d: _with_members(d, 5000), None),
    "128 MB of polygons of 10,000 points": Extreme("segm", lambda d: _json(d, _polygon(10_000), 1100), None),
    "128 MB of RLE": Extreme("segm", lambda d: _stripes(d, 128 * MB), None),
}


def score_capped(data, file, task):
    """The refusal or None, the seconds taken and the peak memory in MB."""
    done = subprocess.run([sys.executable, __file__, data, file, task], capture_output=True, text=True)
    assert done.returncode == 0, f"exit {done.returncode}: {done.stderr}"
    return json.loads(done.stdout)


if __name__ == "__main__":
    resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_CAP, MEMORY_CAP))
    resource.setrlimit(resource.RLIMIT_CPU, (SECONDS_CAP, SECONDS_CAP))
    from pathlib import Path

    from ssdd_eval import Refusal, evaluate, load_dataset

    dataset, message, start = load_dataset(sys.argv[1]), None, time.perf_counter()
    try:
        evaluate(sys.argv[2], dataset, sys.argv[3]).to_dict()
    except Refusal as refusal:
        message = str(refusal)
    peak = int(Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0]) / 1024
    print(json.dumps([message, time.perf_counter() - start, peak]))
