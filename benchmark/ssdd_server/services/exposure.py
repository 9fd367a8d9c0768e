"""Finds where a challenge's hidden labels, or its secret images, can be had all the same."""

from contextlib import suppress
from dataclasses import replace

import ssdd_eval
from ssdd_eval.datasets import official

from ..errors import LostFile
from ..models import Challenge, Dataset
from . import labels
from .downloads import image_holder
from .load_checks import mostly_found, ship_bounds

DEMO_IMAGES = 30  # its test images are named as SSDD's first ones


def warnings(challenge: Challenge) -> list[str]:
    """A sentence for each way that the site can see. It knows nothing of other copies."""
    if challenge.dataset.public_labels:
        return []
    found = []
    with suppress(LostFile):
        private = labels_of(challenge.final_dataset)
        names = list(private.test_images.names)
        if names == official.TEST_NAMES:
            found.append("The test images are SSDD's, and anyone can download their labels.")
        elif private.synthetic and names == official.TEST_NAMES[:DEMO_IMAGES]:
            found.append("The test images are the demo's, and anyone can make their labels again.")
        for other in Dataset.objects.exclude(challenge=challenge).filter(is_final=False):
            with suppress(LostFile):
                found += warnings_about(other, challenge, private)
    return found


def warnings_about(other: Dataset, challenge: Challenge, private: ssdd_eval.Dataset) -> list[str]:
    ships, theirs = ship_bounds(private), labels_of(other)
    if theirs.train.names and mostly_found(ships, ship_bounds(replace(theirs, test=theirs.train))):
        return [f"The test images are in the training split of {other}, whose labels this site gives out."]
    same_pixels = other.images.filter(sha256__in=challenge.dataset.images.values("sha256")).count()
    if not (same_pixels or mostly_found(ships, ship_bounds(theirs))):
        return []
    shared = f"{named(other)} has {f'{same_pixels:,}' if same_pixels else 'most'} of the test images"
    if other.public_labels:
        found = [f"{shared}, and shows their labels to everyone. Remove it, or use other images."]
    else:
        found = [
            f"{shared}, so its scores tell entrants about the private part. Remove it, or use other images."
        ]
    if same_pixels and challenge.dataset.secret_images and not other.secret_images:
        found.append(f"The test images are meant to be secret, but {other} gives them out.")
    return found


def publishing_warnings(dataset: Dataset) -> list[str]:
    """What else would be given away with this dataset's labels."""
    hidden = Dataset.objects.filter(public_labels=False).exclude(pk=dataset.pk)
    sharing = hidden.filter(images__sha256__in=image_holder(dataset).images.values("sha256")).distinct()
    return [
        f"{named(other)} has some of the same test images, so this gives away its hidden labels too."
        for other in sharing
        if other != image_holder(dataset)
    ]


def named(dataset: Dataset) -> str:
    return f"The {'challenge' if dataset.challenge_id else 'dataset'} {dataset}"


def labels_of(dataset: Dataset) -> ssdd_eval.Dataset:
    return labels.for_scoring(dataset.boards.all()[0].last_loaded_version)
