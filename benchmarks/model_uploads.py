"""Models on a running site: upload to score beside `yolo val`, and a file's wait while models use every core.

The peer needs SSDD and an environment with Ultralytics and onnxruntime. Both run on this machine's cores.
Give it a trained model: an untrained one finds nothing, and so is refused.
"""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from _scoring_inputs import data_path
from _server_inputs import SET_UPS, services, set_ups, show

from ssdd_client import Client, Submission
from ssdd_eval import load_dataset
from ssdd_eval.datasets import sample_predictions
from tests.models import graphs
from tests.server.processes import Site, wait_for

CORES = min(os.process_cpu_count() or 1, 4)


def arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument(
        "model", nargs="?", type=Path, help="an Ultralytics detector; by default a tiny graph"
    )
    parser.add_argument("--yolo", type=Path, help="the peer's `yolo` program")
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--only", choices=SET_UPS)
    return parser.parse_args()


def peer_seconds(yolo: Path, model: Path, data: Path, scratch: Path, runs: int) -> float:
    """Of the whole command. Its first run, which caches the labels, is not counted."""
    folder = scratch / "yolo"
    export = [sys.executable, "-c", "from ssdd_client.cli import main; main()", "export", folder]
    subprocess.run([*export, "--task=bbox", "--format=yolo", "--data", data], check=True, capture_output=True)
    [description] = folder.glob("*.yaml")
    command = [
        yolo,
        "val",
        f"model={model}",
        f"data={description}",
        "split=test",
        "device=cpu",
        "plots=False",
    ]
    env = os.environ | {"YOLO_OFFLINE": "1", "YOLO_AUTOINSTALL": "false", "YOLO_CONFIG_DIR": str(scratch)}
    seconds = []
    for _ in range(runs + 1):
        started = time.perf_counter()
        subprocess.run(
            command, check=True, capture_output=True, cwd=scratch, env=env | {"ORT_DISABLE_TELEMETRY": "1"}
        )
        seconds.append(time.perf_counter() - started)
    return statistics.median(seconds[1:])


def timed(client: Client, source: bytes) -> tuple[float, Submission]:
    started = time.perf_counter()
    entry = client.submit(source, "bbox", "Timed")
    return time.perf_counter() - started, entry


def measure(site: Site, model: bytes, file: bytes, runs: int, peer: float | None) -> None:
    client = Client(site.url, site.token("alice"))
    timed(client, file)
    alone = [timed(client, model) for _ in range(runs)]
    seconds = statistics.median(each for each, _ in alone)
    show("A model, from upload to score", f"{seconds:.1f} s")
    if peer:
        show("`yolo val` of the same file", f"{peer:.1f} s")
        show("Ours over the peer's", f"{seconds / peer:.2f}", seconds <= peer, "1 or less; the aim is 0.5")

    busy = [client.submit(graphs.endless(), "bbox", "Endless", wait=False) for _ in range(CORES)]
    wait_for(lambda: all(client.submission(entry).status == "running" for entry in busy))
    time.sleep(3)  # until their processes have started
    waits = [timed(client, file)[0] for _ in range(5 * runs)]
    assert all(client.submission(entry).status == "running" for entry in busy)
    figure = f"{statistics.median(waits):.2f} s, at most {max(waits):.2f} s"
    show("A file, with models on every core", figure, max(waits) <= 2, "2 s")
    for entry in busy:
        client.delete(entry)

    together = [client.submit(model, "bbox", "Together", wait=False) for _ in range(runs)]
    finished = [entry for _, entry in alone] + [client.wait(entry) for entry in together]
    times = [entry.cost["milliseconds"] for entry in finished]
    figure = f"{min(times):.1f} to {max(times):.1f} ms"
    show(f"Its scaled time, {runs} alone and {runs} at once", figure, max(times) <= 1.1 * min(times), "10%")


def main() -> None:
    options = arguments()
    model = options.model.read_bytes() if options.model else graphs.bright_spots()
    with tempfile.TemporaryDirectory() as folder:
        data, peer = data_path(Path(folder)), None
        if options.yolo and options.model:
            peer = peer_seconds(options.yolo, options.model.absolute(), data, Path(folder), options.runs)
        file = sample_predictions(load_dataset(data), "bbox")
        limits = {"SSDD_MODEL_QUOTA": 1000, "SSDD_DAILY_QUOTA": 1000, "SSDD_PROCESSES": CORES}
        limits["SSDD_MODEL_NICENESS"] = ""  # the site's default, and not that of the tests
        for set_up in set_ups(options.only):
            with services(set_up) as (broker, database):
                urls = {"REDIS_URL": broker.url, "DATABASE_URL": database.new_database()} if broker else {}
                with Site(SSDD_DATA=data, **limits, **urls) as site:
                    measure(site, model, file, options.runs, peer)


if __name__ == "__main__":
    main()
