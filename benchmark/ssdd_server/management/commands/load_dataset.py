from argparse import ArgumentParser, ArgumentTypeError
from pathlib import Path
from typing import Any

import ssdd_eval

from ...locks import set_up_lock
from ...services import loading, upgrading
from ...serving import startup
from ..base import SiteCommand

PUBLIC = "Its test labels are public."
HIDDEN = "Its test labels are hidden from all but staff. To publish them, load it with --public-labels."


def subset_file(text: str) -> tuple[str, Path]:
    name, _, path = text.partition("=")
    if not path:
        raise ArgumentTypeError("write it as NAME=FILE")
    return name, Path(path)


class Command(SiteCommand):
    help = "Load a dataset, or new labels or subsets for one. New ones make its scores stale."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument(
            "path", help="the SSDD release, or a COCO, VOC, YOLO or DOTA set: a folder or zip"
        )
        parser.add_argument("--name", help="the dataset's name in addresses")
        parser.add_argument("--correction", default="", help="what was changed in the labels; boards show it")
        parser.add_argument(
            "--subset",
            action="append",
            default=[],
            type=subset_file,
            metavar="NAME=FILE",
            help="add or replace a subset, with a file of image names",
        )
        parser.add_argument("--category", metavar="NAME", help="the class to score, if it labels several")
        parser.add_argument(
            "--max-detections", type=int, metavar="N", help="how many of each image's best detections count"
        )
        parser.add_argument(
            "--revert", action="store_true", help="allow this load to undo a correction, or to drop subsets"
        )
        parser.add_argument(
            "--public-labels",
            action="store_true",
            help="show the test labels to everyone; this also publishes those of a dataset that is loaded",
        )

    def run(self, **options: Any) -> None:
        source = ssdd_eval.load_dataset(
            options["path"],
            options["name"],
            correction=options["correction"],
            subsets=dict(options["subset"]),
            category=options["category"],
            max_detections=options["max_detections"],
        )
        with set_up_lock():
            upgrading.add_boards_of_new_tasks()
            dataset = loading.load(
                source, revert=options["revert"], public_labels=options["public_labels"] or None
            )
            startup.enter_references(dataset)
        self.stdout.write(
            f"{dataset.name}: {len(source.test.names)} test images; {', '.join(source.subsets)}"
        )
        self.stdout.write(PUBLIC if dataset.public_labels else HIDDEN)
        for note in (*source.notes, *source.own_rules):
            self.stdout.write(note)
        for board in dataset.boards.all():
            loaded = board.last_loaded_version
            stale = f"; `ssdd-server rescore` moves it to {loaded}" if board.next_version else ""
            self.stdout.write(f"{board} shows {board.version}{stale}")
