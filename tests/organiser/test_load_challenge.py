import json
import shutil
from contextlib import contextmanager

import pytest
from django.core.management import CommandError

import ssdd_eval
from ssdd_eval.datasets.release import COCO_FOLDER
from ssdd_server.models import Challenge, Phase, Stage
from ssdd_server.services import challenge_data, entries, exposure, finals, labels, loading, teams
from tests.organiser.organising import close, command, day, everything, phase, stored_phases
from tests.server.small_sets import NAMES


def public_images(challenge):
    return labels.for_scoring(challenge.dataset.boards.get().last_loaded_version).test.names


def keys(lines):
    return [line.partition(":")[0] for line in lines]


def test_a_load_says_what_it_changed_and_keeps_the_split(store, folder, challenge):
    assert (challenge.stage, folder.said.splitlines()[0]) == (Stage.OPEN, "Loaded harbour.")
    split, stored = public_images(challenge), everything(store)["files"]
    assert len(split) == 4
    folder.load()
    assert folder.said.startswith("Nothing has changed")
    assert everything(store)["files"] == stored

    (folder.path / "rules.md").write_text("Be fair.")
    phases = [phase(closes=5, name="first", daily_quota=2), phase(5, 9, "last")]
    edited = folder.load(description="rules.md", team_size=3, phases=phases)
    assert keys(line.strip() for line in folder.said.splitlines()[1:7]) == [
        "description", "team_size", "phases[1].name", "phases[1].closes", "phases[1].daily_quota",
        "phases[2]",
    ]  # fmt: skip
    assert (edited.description, edited.team_size, edited.deadline) == ("Be fair.", 3, day(9))
    assert stored_phases(edited) == [{"daily_quota": 5} | table for table in phases]

    folder.relabel(shift=2)
    assert public_images(folder.load()) == split
    assert "data: new labels or subsets for bbox" in folder.said
    assert {*split} < {*public_images(folder.load(public_share=0.5))}
    assert folder.load(accepts="models").dataset.secret_images
    assert "The test images were public until now" in folder.said


def test_what_the_data_or_the_site_rules_out_names_its_key(store, folder):
    assert keys(folder.refusal(store, tasks=["bbox", "rbox"])) == ["tasks"]
    assert keys(folder.refusal(store, phases=[phase(-3, -2)])) == ["phases[1].closes"]
    assert keys(folder.refusal(store, data="challenge.toml")) == ["data"]
    loading.load(ssdd_eval.load_dataset(folder.data, "port-final"))
    assert keys(folder.refusal(store, name="port") + folder.refusal(store, name="port-final")) == ["name"] * 2
    coco = json.loads((folder.data / "test.json").read_text())
    (folder.data / "test.json").write_text(json.dumps(coco | {"annotations": coco["annotations"][:3]}))
    assert keys(folder.refusal(store)) == ["public_share"]
    with pytest.raises(CommandError, match="cannot be read"):
        command("load_challenge", folder.path / "other.toml")


def test_entries_fix_what_would_be_unfair_to_change(store, folder, challenge, alice, bob):
    own = [folder.enter(alice, challenge, seed) for seed in (0, 1)]
    finals.set_picks(alice, challenge, [entry.pk for entry in own])
    teams.accept(bob, challenge, teams.invite(alice, challenge, "bob").pk)
    refused = folder.refusal(store, public_share=0.5, accepts="models", team_size=1, final_entries=1)
    assert keys(refused) == ["public_share", "accepts", "team_size", "final_entries"]
    assert keys(folder.refusal(store, phases=[phase(opens=1)])) == ["phases[1].opens"]
    assert keys(folder.refusal(store, phases=[phase(closes=-0.5), phase(1, 2, "b")])) == ["phases[1].closes"]
    assert keys(folder.refusal(store, phases=[phase(1, 2, "other")])) == ["phases"]
    folder.relabel(names=[*NAMES, "000013"])
    assert "data: It adds the test images 000013" in folder.refusal(store)[0]

    folder.relabel(shift=2)
    assert folder.load(phases=[phase(closes=9)]).deadline == day(9)
    assert "Run `ssdd-server rescore`" in folder.said
    for entry in own:
        entries.delete(entry)
    assert keys(folder.refusal(store, public_share=0.5)) == ["public_share"]


def test_after_the_close_only_the_words_change(store, folder, challenge, alice):
    folder.enter(alice, challenge)
    phases = stored_phases(close(challenge))
    assert keys(folder.refusal(store, final_entries=3)) == ["final_entries", "phases[1].closes"]
    assert keys(folder.refusal(store, phases=[*phases, phase(1, 2, "more")])) == ["phases[2]"]
    assert folder.load(title="Harbour 2027", phases=phases).stage == Stage.FINISHED
    folder.relabel(shift=2)
    assert keys(folder.refusal(store, phases=phases)) == ["data"]


def test_a_deadline_that_passed_while_the_site_was_down_can_move(folder, challenge, alice):
    folder.enter(alice, challenge)
    Phase.objects.update(closes=day(0))
    assert folder.load().stage == Stage.OPEN


def test_a_close_during_a_long_load_is_not_undone(store, folder, challenge, monkeypatch):
    stored = challenge_data.loading

    @contextmanager
    def close_first(*arguments, **options):
        close(challenge)
        with stored(*arguments, **options):
            yield

    monkeypatch.setattr(challenge_data, "loading", close_first)
    with pytest.raises(CommandError, match="The challenge has closed"):
        folder.load(title="Later", phases=[phase(closes=9)])
    challenge = Challenge.objects.get()
    assert (challenge.title, challenge.stage) == ("Harbour ships", Stage.FINISHED)


def test_it_warns_where_the_labels_can_be_had_all_the_same(store, folder, challenge, tmp_path):
    assert "Warning" not in folder.said
    copy = shutil.copytree(folder.data, tmp_path / "copy", ignore=shutil.ignore_patterns("*.png"))
    loading.load(ssdd_eval.load_dataset(copy), public_labels=True)
    folder.load()
    assert "Warning: The dataset copy has most of the test images, and shows their labels" in folder.said
    second = folder.load(name="second", accepts="models")
    assert [warning[:60] for warning in exposure.warnings(second) if "harbour" in warning] == [
        "The challenge harbour has 12 of the test images, so its scor",
        "The test images are meant to be secret, but harbour gives th",
    ]
    folder.relabel(seed=1, pixels="other")
    assert exposure.warnings(folder.load(name="third")) == []


def test_it_warns_of_the_demo_under_another_name(store, folder, demo_path):
    folder.load(data=str(demo_path))
    assert "anyone can make their labels again" in folder.said


def test_it_warns_of_ssdd_under_another_name(store, folder, ssdd_path):
    shutil.copy(ssdd_path / COCO_FOLDER / "test.json", folder.data)
    shutil.rmtree(folder.data / "images")
    folder.load()
    assert "The test images are SSDD's" in folder.said


def test_the_example_opens_now_and_has_labels_of_its_own(store, tmp_path, monkeypatch):
    monkeypatch.setattr("ssdd_server.services.example_challenge.TRAINING_IMAGES", 1)
    monkeypatch.setattr("ssdd_server.services.example_challenge.TEST_IMAGES", 6)
    assert "Warning" not in command("example_challenge", tmp_path / "one")
    assert Challenge.objects.get().stage == Stage.OPEN
    assert "Nothing has changed" in command("example_challenge", tmp_path / "one")
    with pytest.raises(CommandError, match="already has an example"):
        command("example_challenge", tmp_path / "two")
    command("remove_challenge", "example", "--yes")
    with pytest.raises(CommandError, match="not an empty folder"):
        command("example_challenge", tmp_path)
    command("example_challenge", tmp_path / "two")
    assert len({(tmp_path / name / "ships/test.json").read_bytes() for name in ("one", "two")}) == 2
