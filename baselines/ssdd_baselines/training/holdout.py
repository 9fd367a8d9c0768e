"""Training images set aside for choosing settings."""

import hashlib

from ssdd_eval import Dataset


def held_out(dataset: Dataset, share: float) -> Dataset:
    """Chooses by a hash of each file, so identical images fall on one side and every run gets the same."""

    def place(name: str) -> float:
        return int.from_bytes(hashlib.sha256(dataset.read_image(name)).digest()[:4], "big") / 2**32

    return dataset.holdout(name for name in dataset.train.names if place(name) < share)
