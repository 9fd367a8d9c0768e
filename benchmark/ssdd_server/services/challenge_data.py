"""Loads a challenge's data as two datasets, so that its public boards hold nothing of the private labels."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace

import ssdd_eval
from ssdd_eval import TASKS, DatasetError
from ssdd_eval.datasets.parts import cut, draw_public
from ssdd_eval.tasks import find_task

from ..errors import Invalid
from ..models import Accepts, Board, Challenge, Dataset
from . import downloads, files
from .loading import Load, image_digests, read_snapshots, stored_snapshots

# Not the times of its close, which the sweep may set during a long load.
EDITED_FIELDS = ["title", "description", "accepts", "public_share", "team_size", "final_entries"]


@contextmanager
def loading(
    challenge: Challenge,
    source: ssdd_eval.Dataset,
    tasks: Sequence[str],
    *,
    redraw: bool = False,
    revert: bool = False,
) -> Iterator[None]:
    """All or nothing: the block runs in the transaction that saves the challenge and its datasets.

    Each image stays in its part, unless `redraw` is given.
    """
    datasets = [find_dataset(challenge, is_final) for is_final in (False, True)]
    check_tasks(challenge, source, tasks)
    source = replace(source, name=challenge.name, title=challenge.title)
    public_part, private_part = parts_of(challenge, source, tasks, {} if redraw else sides_so_far(challenge))
    private_part = replace(private_part, name=challenge.final_name, title=f"{challenge.title[:190]}, final")
    digests = image_digests(source)
    for dataset in datasets:
        dataset.secret_images = challenge.accepts == Accepts.MODELS
        dataset.synthetic = source.synthetic
    if datasets[0].secret_images and not digests:
        raise Invalid("accepts: A model is run on the test images, and the data has no image files.")
    public, private = (
        Load(dataset, part, tasks, digests, revert=revert or redraw)
        for dataset, part in zip(datasets, (public_part, private_part), strict=True)
    )
    public.add_images()
    with (
        downloads.prepared(public.dataset, public_part) as download,
        files.storing(public.files | private.files | download.files),
    ):
        challenge.save(update_fields=EDITED_FIELDS if challenge.pk else None)  # locks it before any board
        for load in (public, private):
            load.dataset.challenge = challenge
            load.save()
        download.save()
        yield


def find_dataset(challenge: Challenge, is_final: bool) -> Dataset:
    name = challenge.final_name if is_final else challenge.name
    dataset = Dataset.objects.filter(name=name).first()
    if dataset is None:
        return Dataset(public_labels=False, is_final=is_final)
    if dataset.challenge_id is None or dataset.challenge_id != challenge.pk:
        raise Invalid(f"name: The site has a dataset named {name} already. Give the challenge another name.")
    return dataset


def check_tasks(challenge: Challenge, source: ssdd_eval.Dataset, tasks: Sequence[str]) -> None:
    if not source.has_test_labels:
        raise Invalid("This is what entrants download: it has no test labels.")
    try:
        for task in tasks:
            find_task(task, source)
    except ssdd_eval.SSDDError as error:
        raise Invalid(f"tasks: {error}") from None
    dropped = Board.objects.filter(dataset__name=challenge.name).exclude(task__in=tasks)
    if names := ", ".join(dropped.values_list("task", flat=True)):
        raise Invalid(f"tasks: The challenge has a board for {names}, and a board cannot be taken away.")


def parts_of(
    challenge: Challenge, source: ssdd_eval.Dataset, tasks: Sequence[str], sides: dict[str, bool]
) -> tuple[ssdd_eval.Dataset, ssdd_eval.Dataset]:
    public = draw_public(source.test.names, challenge.secret, challenge.public_share, sides)
    try:
        return cut(source, public, {TASKS[task].label_kind for task in tasks})
    except DatasetError as error:
        raise Invalid(f"public_share: {error}") from None


def sides_so_far(challenge: Challenge) -> dict[str, bool]:
    """Whether each image that was ever loaded is public. Each part's snapshot knows this of all images."""
    sides: dict[str, bool] = {}
    for name, is_public in ((challenge.final_name, False), (challenge.name, True)):
        for part in read_snapshots(stored_snapshots(name)).values():
            scored = zip(part.test_images.names, part.scored_images.tolist(), strict=True)
            sides |= {image: is_scored == is_public for image, is_scored in scored}
    return sides
