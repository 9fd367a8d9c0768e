"""A challenge's life, with kills, races and restores. It needs an empty site, on any database.

Forks take the place of further commands, which would start slowly.
"""

import os
import shutil
import signal
import traceback
from contextlib import suppress
from functools import partial
from pathlib import Path

from django.conf import settings
from django.core.exceptions import ObjectDoesNotExist
from django.core.management import call_command
from django.db import connection

from ssdd_eval.datasets import load_snapshot
from ssdd_server import models, storage
from ssdd_server.errors import Invalid, Unavailable
from ssdd_server.models import Challenge, LooseFile, Submission, Team
from ssdd_server.services import (
    accounts,
    challenge_edits,
    files,
    finals,
    leaderboard,
    removal,
    team_quota,
    teams,
)
from tests.organiser.organising import Folder, close, command, everything, phase, repeatable_secrets
from tests.server.processes import wait_for

STORE = settings.SSDD_HOME / "files"


def fork(action):
    connection.close()
    if pid := os.fork():
        return pid
    try:
        action()
    except BaseException:
        traceback.print_exc()
        os._exit(1)
    os._exit(0)


def exit_code(pid):
    return os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])


def kill_in(module, name, action):
    """Runs the action in a process that is killed when it calls that function."""

    def doomed():
        setattr(module, name, lambda *_: os.kill(os.getpid(), signal.SIGKILL))
        action()

    assert exit_code(fork(doomed)) == -signal.SIGKILL


def load_killed_and_twice_at_once(folder):
    kill_in(challenge_edits, "save_phases", folder.load)
    assert everything(STORE).keys() == {"LooseFile", "files"}
    files.remove_loose(list(LooseFile.objects.values_list("name", flat=True)))  # as the sweep will
    assert everything(STORE) == {}
    loads = [fork(lambda: command("load_challenge", folder.file)) for _ in range(2)]
    assert list(map(exit_code, loads)) == [0, 0]
    stored = everything(STORE)
    assert [len(stored[name]) for name in ("Challenge", "Phase", "LabelVersion", "files")] == [1, 1, 2, 15]
    return Challenge.objects.get()


def state():
    """What entrants and staff would notice, and then every row and file."""
    challenge = Challenge.objects.get()
    boards = [challenge.dataset.boards.get(), challenge.final_dataset.boards.get()]
    return {
        "split": [load_snapshot(files.read(str(board.version.snapshot.file))).test.names for board in boards],
        "quota": [team_quota.remaining(team) for team in Team.objects.order_by("pk")],
        "ranks": [
            [(row.team, row.metrics) for row in leaderboard.every_row(board, "all")] for board in boards
        ],
        "rows": {
            name: [plain(row) for row in rows] for name, rows in everything(STORE).items() if name != "files"
        },
        "files": {name: (STORE / name).read_bytes() for name in everything(STORE)["files"]},
    }


def plain(row):
    return {key: bytes(value) if isinstance(value, memoryview) else value for key, value in row.items()}


def lose_everything_and_restore(backup):
    before = state()
    command("backup", backup)
    call_command("flush", interactive=False)
    shutil.rmtree(STORE)
    command("restore", backup)
    assert state() == before
    return before


def back_up_before_and_after_the_close(folder, challenge):
    alice, bob, carol = map(accounts.get_or_create, ("alice", "bob", "carol"))
    picked, *_ = (folder.enter(user, challenge, seed) for seed, user in enumerate((alice, alice, bob)))
    teams.accept(carol, challenge, teams.invite(alice, challenge, "carol").pk)
    finals.pick(alice, picked, True)
    middle = lose_everything_and_restore(folder.path / "middle.zip")
    assert middle["quota"] == [3, 4]
    assert str(challenge.dataset.downloads) in middle["files"]
    folder.enter(carol, challenge, 3)
    close(challenge)
    end = lose_everything_and_restore(folder.path / "end.zip")
    assert end["split"] == middle["split"]
    assert sorted(team for team, _ in end["ranks"][1]) == ["alice", "bob"]


def remove_killed_before_and_after_its_commit(challenge):
    before = state()
    kill_in(files, "discard", lambda: removal.remove(challenge))
    assert state() == before
    kill_in(files, "remove_loose", lambda: removal.remove(challenge))
    files.remove_abandoned()
    assert everything(STORE).keys() == {"RemovedDataset"}


def remove_among_uploads(folder):
    challenge = folder.load(phases=[phase(daily_quota=1000)])

    def upload_until_refused(name):
        user = accounts.get_or_create(name)
        with suppress(Invalid, Unavailable, ObjectDoesNotExist):
            while True:
                folder.enter(user, challenge)

    uploaders = [fork(partial(upload_until_refused, name)) for name in ("alice", "bob")]
    wait_for(lambda: Submission.objects.count() > 2)
    removal.remove(challenge)
    assert list(map(exit_code, uploaders)) == [0, 0]
    assert everything(STORE).keys() == {"RemovedDataset"}


def main(scratch):
    storage.sync = lambda path: None  # most of the time, and no machine crashes here
    models.challenges.secrets = repeatable_secrets()
    folder = Folder(Path(scratch) / "organiser")
    challenge = load_killed_and_twice_at_once(folder)
    back_up_before_and_after_the_close(folder, challenge)
    remove_killed_before_and_after_its_commit(challenge)
    remove_among_uploads(folder)
