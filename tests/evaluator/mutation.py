"""Small sound files of every format, and ways to damage them."""

import re

from tests.evaluator.spellings import SPELLINGS, detections

ODD_VALUES = [
    *(
        b"NaN",
        b"-Infinity",
        b"1e999",
        b"1e308",
        b"-1e308",
        b"1e-320",
        b"9" * 400,
        b"9" * 5000,
        b"-0",
        b"0",
        b"-1",
    ),
    *(
        b"4294967296",
        b"3000",
        b"null",
        b"true",
        b"[]",
        b"{}",
        b"[[]]",
        b'""',
        b'"\\ud800"',
        b'"\\u0000"',
        b"",
    ),
    *(
        b"\xff\xfe",
        b"\0",
        b"\r",
        b"\x1c",
        b"\x85",
        b"\xa0",
        b"1_0",
        "٣".encode(),
        b"/",
        b"\\",
        b"#",
        b"PK\x03\x04",
    ),
]
TOKEN = re.compile(rb'"[^"]*"|[-+.\w]+|\[[^\[\]]*\]|\{[^{}]*\}')


def sound_files(dataset):
    """The task, the files and the reading options of each spelling."""
    for task, spellings in SPELLINGS.items():
        found = detections(dataset, task, 0, ships=8)
        for write in spellings.values():
            yield task, *write(found)
        if task == "segm":
            files, options = SPELLINGS["rbox"]["YOLO"](found)
            yield task, {name: text.replace("\n0 ", "\n0 0.5 0.5 ") for name, text in files.items()}, options


def mutate(data, rng):
    for _ in range(rng.choice([1, 1, 2, 5])):
        start = rng.randrange(len(data) + 1)
        stop = start + rng.choice([0, 1, 1, 4, 50])
        kind = rng.randrange(5)
        if kind < 2 and (token := TOKEN.search(data, start)):
            start, stop = token.span()
        piece = [
            rng.choice(ODD_VALUES),
            rng.choice(ODD_VALUES),
            rng.randbytes(stop - start),
            data[start:stop] * 2,
        ]
        data = data[:start] + piece[kind] + data[stop:] if kind < 4 else data[:start] + data[stop:]
    return data[: rng.randrange(len(data) + 1)] if rng.random() < 0.05 else data
