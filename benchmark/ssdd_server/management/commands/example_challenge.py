from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from ...errors import Invalid
from ...models import Challenge
from ...services import example_challenge
from . import load_challenge


class Command(load_challenge.Command):
    help = "Write a small challenge on generated images, which opens now, and load it."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("folder", type=Path, help="a new folder for its TOML file, rules and data")

    def run(self, **options: Any) -> None:
        folder = options["folder"]
        if (
            Challenge.objects.filter(name="example").exists()
            and not (folder / example_challenge.FILE_NAME).exists()
        ):
            raise Invalid("The site already has an example. To start again, run `remove_challenge example`.")
        file = example_challenge.write(folder)
        self.load(file)
        self.stdout.write(f"Its settings are in {file}. A file to upload is {folder / 'predictions.json'}.")
