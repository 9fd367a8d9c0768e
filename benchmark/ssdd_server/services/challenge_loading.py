"""Puts a challenge on the site from its TOML file, or applies the edits in that file."""

import re
from contextlib import suppress
from copy import copy
from dataclasses import dataclass, fields
from pathlib import Path

import ssdd_eval
from ssdd_eval.datasets.names import some

from ..errors import OUTAGES, Invalid, LostFile
from ..locks import set_up_lock
from ..models import Accepts, Board, Challenge, Dataset, Image
from . import boards, challenge_data, challenge_edits, challenge_file, challenges, labels
from .challenge_file import ChallengeFile, Mistakes

BEGINS_WITH_A_KEY = re.compile(f"({'|'.join(field.name for field in fields(ChallengeFile))}): ")


@dataclass(frozen=True)
class Loaded:
    challenge: Challenge
    is_new: bool
    changes: list[str]  # each begins with its key
    notes: tuple[str, ...]  # such as what its data lack


@dataclass(frozen=True)
class StoredData:
    """Enough of a challenge's data to tell what a load has changed."""

    versions: dict[str, tuple[int, ...]]  # by task, of both parts
    pixels: dict[str, str]  # a digest, by the image's name
    download: str  # a digest

    @classmethod
    def of(cls, name: str) -> StoredData:
        versions: dict[str, tuple[int, ...]] = {}
        for board in Board.objects.filter(dataset__challenge__name=name):
            versions[board.task] = (*versions.get(board.task, ()), board.last_loaded_version.pk)
        images = Image.objects.filter(dataset__challenge__name=name)
        downloads = Dataset.objects.filter(challenge__name=name).values_list("downloads_sha256", flat=True)
        return cls(versions, dict(images.values_list("name", "sha256")), "".join(downloads))


def load(path: Path, *, revert: bool = False) -> Loaded:
    """All or nothing. With `revert`, it may undo a correction of the labels, or an edit from the admin."""
    plan = challenge_file.read(path)
    with set_up_lock():
        try:
            return apply(plan, revert=revert)
        except (Mistakes, *OUTAGES):
            raise
        except ssdd_eval.SSDDError as error:
            raise Mistakes(str(error) if BEGINS_WITH_A_KEY.match(str(error)) else f"data: {error}") from error


def apply(plan: ChallengeFile, *, revert: bool) -> Loaded:
    former = Challenge.objects.filter(name=plan.name).first()
    if former:
        challenge_edits.check_edit(former, plan, revert=revert)
    else:
        challenge_edits.check_new(plan)
    source = ssdd_eval.load_dataset(plan.data, plan.name)
    if former:
        refuse_new_images(former, source)
    data_before = StoredData.of(plan.name)
    challenge = copy(former) or Challenge(name=plan.name)
    for key in challenge_data.EDITED_FIELDS:
        setattr(challenge, key, getattr(plan, key))
    redraw = former is not None and former.public_share != plan.public_share
    changes = []
    with challenge_data.loading(challenge, source, plan.tasks, redraw=redraw, revert=revert):
        if former:
            # Storing the data takes a while. An entry, an edit in the admin or the close may have come.
            former.closed_at = challenges.lock(former.pk).closed_at
            challenge_edits.check_edit(former, plan, revert=revert)
            changes = setting_changes(former, plan) + data_changes(former, data_before)
            boards.mark_changed(*Board.objects.filter(dataset__challenge=former))
        changes += challenge_edits.save_phases(challenge, plan.phases)
    notes = source.notes
    if former and former.accepts != plan.accepts == Accepts.MODELS:
        notes += ("Warning: The test images were public until now, so somebody may have a copy.",)
    return Loaded(Challenge.objects.get(pk=challenge.pk), former is None, changes, notes)


def refuse_new_images(challenge: Challenge, source: ssdd_eval.Dataset) -> None:
    if not challenge_edits.has_entries(challenge):
        return
    with suppress(LostFile):  # this load puts the labels back
        known = labels.for_scoring(challenge.dataset.boards.all()[0].last_loaded_version)
        if added := sorted({*source.test.names} - {*known.test_images.names}):
            raise Invalid(
                f"It adds the test images {some(added)}. The challenge has entries, "
                "and they would miss every ship in these images."
            )


def setting_changes(former: Challenge, plan: ChallengeFile) -> list[str]:
    return [
        f"{key}: the text has changed" if key == "description" else f"{key}: {old} → {new}"
        for key in challenge_data.EDITED_FIELDS
        if (old := getattr(former, key)) != (new := getattr(plan, key))
    ]


def data_changes(challenge: Challenge, before: StoredData) -> list[str]:
    """Raises Mistakes for those that come after the close."""
    after, changes = StoredData.of(challenge.name), []
    if added := [task for task in after.versions if task not in before.versions]:
        changes.append(f"tasks: added {', '.join(added)}")
    if tasks := [task for task, versions in before.versions.items() if after.versions[task] != versions]:
        changes.append(f"data: new labels or subsets for {', '.join(tasks)}")
    if images := sorted(name for name, digest in after.pixels.items() if before.pixels.get(name) != digest):
        changes.append(f"data: new files for the test images {some(images)}")
    if changes and challenge.closed_at:
        raise Mistakes(*(f"{change}. {challenge_edits.CLOSED}" for change in changes))
    if after.download != before.download:
        changes.append("data: a new download for entrants")
    return changes
