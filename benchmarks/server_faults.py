"""500 uploads while the site's processes are killed, and Redis and PostgreSQL are stopped.

It ends in an error unless every accepted upload gets exactly one score, and the right one.
"""

import math
import tempfile
from pathlib import Path

from _scoring_inputs import data_path
from _server_inputs import arguments, prediction_files, services, set_ups, show

from ssdd_eval import evaluate, load_dataset
from tests.server.faults import fault_run

BATCH = 20
OUTAGE_SECONDS = 12  # longer than a lease, and than the workers' patience with Redis


def main(scratch: Path) -> None:
    options, data = arguments(__doc__, uploads=500), data_path(scratch)
    dataset = load_dataset(data)
    files = [
        (task, file, evaluate(file, dataset, task).to_dict())
        for task, file in prediction_files(options.files, dataset, scratch)
    ]
    for set_up in set_ups(options.only):
        with services(set_up) as (broker, database), fault_run(data, files, broker, database) as site:
            kinds = site.kinds() + ([site.crash_postgres] if database else [])
            site.run(kinds, math.ceil(options.uploads / BATCH), BATCH, OUTAGE_SECONDS)
        for fault, count in site.faults.items():
            show(fault.replace("_", " "), f"{count} times")
        show("uploads with one right score", f"{len(site.accepted)} of {len(site.accepted)}")
        show("requests sent again", str(site.retries.total()))
        show("jobs cut short and taken up again", str(site.interrupted))
        seconds = site.recovery_seconds
        show("from the last fault to the last score", f"{seconds:.1f} s", seconds < 60, "60 s")
        if site.frozen_uploads:
            show("restarts of a Celery that had stalled", str(site.stalls))
            seconds = max(site.frozen_uploads)
            show("slowest upload with Redis frozen", f"{seconds:.2f} s", seconds < 2, "2 s")
            show("slowest board page with Redis frozen", f"{max(site.frozen_boards):.2f} s")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder))
