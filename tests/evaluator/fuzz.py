"""Coverage-guided fuzzing of the readers. Needs `pip install atheris`.

python -m tests.evaluator.fuzz CORPUS_FOLDER -max_total_time=600 -timeout=10
"""

import json
import sys
import tempfile
import warnings
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["ssdd_eval"]):
    from ssdd_eval import TASKS, Refusal, evaluate, load_dataset

from ssdd_eval.datasets import write_demo
from tests.evaluator.mutation import sound_files
from tests.evaluator.spellings import WRAPPINGS, zipped

# An input is a byte that picks the task and the wrapping, then parts. Zipping here keeps checksums sound.
SEPARATOR = b"\n@@"
RAW, ZIPPED, WITH_ID_MAP = range(3)


def run(data):
    task, wrapping = divmod(data[0] % (3 * len(TASKS)) if data else 0, 3)
    file, id_map = data[1:], None
    if wrapping == ZIPPED:
        parts = (part.partition(b"\n") for part in file.split(SEPARATOR))
        file = zipped(
            {name[:200].decode(errors="replace").replace("\0", "") + "t": text for name, _, text in parts}
        )
    elif wrapping == WITH_ID_MAP:
        file, _, id_map = file.partition(SEPARATOR)
    try:
        report = evaluate(file, DATASET, list(TASKS)[task], bootstrap=0, id_map=id_map)
    except Refusal as refusal:
        assert len(str(refusal).encode()) < 3000
    else:
        json.dumps(report.to_dict(), allow_nan=False, ensure_ascii=False).encode()


def seeds():
    for task, files, options in sound_files(DATASET):
        named = SEPARATOR.join(f"{name[:-1]}\n{text}".encode() for name, text in files.items())
        inputs = [(ZIPPED, named), *((RAW, WRAPPINGS[name](files)) for name in ("plain", "gzip", "stored"))]
        if "id_map" in options:
            inputs.append((WITH_ID_MAP, WRAPPINGS["plain"](files) + SEPARATOR + options["id_map"]))
        yield from (bytes([3 * list(TASKS).index(task) + wrapping]) + data for wrapping, data in inputs)
    for number, task in enumerate(TASKS.values()):
        yield bytes([3 * number + RAW]) + task.sample(DATASET)


with tempfile.TemporaryDirectory() as scratch:
    DATASET = load_dataset(write_demo(Path(scratch)))
    corpus = Path(sys.argv[1])
    corpus.mkdir(exist_ok=True)
    for number, seed in enumerate(seeds()):
        (corpus / f"seed-{number}").write_bytes(seed)
    warnings.simplefilter("error")
    atheris.Setup(sys.argv, run)
    atheris.Fuzz()
