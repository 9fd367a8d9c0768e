"""The `ssdd` command and the Python client against a site on this machine, beside curl.

It also times the scoring of a model's outputs in memory, which needs no site.

SSDD_DATA=path/to/Official-SSDD-OPEN python benchmarks/client.py
"""

import json
import statistics
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path

import numpy as np
from _scoring_inputs import data_path, make_rows
from pycocotools import mask as coco_mask

import ssdd_client
import ssdd_eval

sys.path.append(str(Path(__file__).parents[1]))
from tests.server.processes import Site

RUNS = 7
SSDD = Path(sys.executable).with_name("ssdd")


def show(what: str, work: Callable[[], object]) -> None:
    seconds = []
    for _ in range(RUNS):
        start = time.perf_counter()
        work()
        seconds.append(time.perf_counter() - start)
    print(f"  {what:32}{statistics.median(seconds):6.3f} s")


def measure(site: Site, dataset: ssdd_eval.Dataset, file: Path) -> None:
    token = site.token("bench")

    def run(*command: str | Path) -> bytes:
        env = site.env | {"SSDD_URL": site.url, "SSDD_TOKEN": token, "no_proxy": "127.0.0.1"}
        return subprocess.run(command, env=env, capture_output=True, check=True).stdout

    def curl_until_scored() -> None:
        curl, url = (
            ["curl", "--fail", "-H", f"Authorization: Bearer {token}"],
            f"{site.url}/api/v1/submissions",
        )
        entry = json.loads(run(*curl, "-F", f"file=@{file}", "-F", "task=bbox", "-F", "method=Net", url))
        while entry["status"] in ("queued", "running"):
            time.sleep(0.03)
            entry = json.loads(run(*curl, f"{url}/{entry['id']}"))

    show("python -c pass", lambda: run(sys.executable, "-c", "pass"))
    show("ssdd --help", lambda: run(SSDD, "--help"))
    show("ssdd leaderboard", lambda: run(SSDD, "leaderboard"))
    for per_image in (10, 100):
        file.write_text(json.dumps(make_rows(dataset, "bbox", per_image)))
        print(f"From a file of {per_image} boxes an image ({file.stat().st_size / 1e6:.1f} MB) to its report")
        show("curl, polling every 30 ms", curl_until_scored)
        show("ssdd_client.submit", lambda: ssdd_client.submit(file, "bbox", "Net", url=site.url, token=token))
        show("ssdd submit", lambda: run(SSDD, "submit", file, "--task", "bbox", "--method", "Net"))


def model_outputs(dataset: ssdd_eval.Dataset, task: str, per_image: int) -> dict[int, dict[str, np.ndarray]]:
    """By image id: scores, with boxes as corners or with masks as booleans."""
    by_image: dict[int, dict[str, list]] = defaultdict(lambda: defaultdict(list))
    for row in make_rows(dataset, task, per_image):
        parts = by_image[row["image_id"]]
        parts["scores"].append(row["score"])
        if "segmentation" in row:
            parts["masks"].append(coco_mask.decode(row["segmentation"]).astype(bool))
        else:
            x, y, width, height = row["bbox"]
            parts["boxes"].append([x, y, x + width, y + height])
    return {
        image: {key: np.array(values, order="C") for key, values in parts.items()}
        for image, parts in by_image.items()
    }


def measure_in_memory(dataset: ssdd_eval.Dataset, task: str, per_image: int) -> None:
    outputs = model_outputs(dataset, task, per_image)
    print(f"Arrays of {per_image} {ssdd_eval.TASKS[task].shapes} an image")
    show("evaluate, without intervals", lambda: ssdd_eval.evaluate(outputs, dataset, task, bootstrap=0))
    show("to_file, for an upload", lambda: ssdd_eval.to_file(outputs, task))


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        data = data_path(Path(scratch)).resolve()
        dataset = ssdd_eval.load_dataset(data)
        print(f"Medians of {RUNS} runs")
        with Site(SSDD_DATA=data, SSDD_DAILY_QUOTA=1000) as site:
            measure(site, dataset, Path(scratch, "rows.json"))
        measure_in_memory(dataset, "bbox", 100)
        measure_in_memory(dataset, "segm", 20)


if __name__ == "__main__":
    main()
