"""Which datasets have hidden labels, and how a challenge's data is loaded."""

import io
import zipfile
from dataclasses import replace

import pytest
from django.core.management import call_command
from django.utils import timezone

from ssdd_eval import load_dataset
from ssdd_server.errors import Invalid
from ssdd_server.models import Board, Challenge, Dataset, Snapshot
from ssdd_server.services import challenge_data, files, labels, loading
from ssdd_server.serving import startup
from tests.server.small_sets import NAMES, write_set


@pytest.fixture
def ships(store, tmp_path):
    return write_set(tmp_path / "ships", pixels="grey")


def is_public(name="ships"):
    return Dataset.objects.get(name=name).public_labels


def command(*arguments):
    call_command("load_dataset", *map(str, arguments), stdout=(out := io.StringIO()))
    return out.getvalue()


def load_challenge(folder, tasks=("bbox",), **fields):
    challenge = Challenge.objects.first() or Challenge(name="cup", title="The cup", public_share=0.5)
    vars(challenge).update(fields)
    with challenge_data.loading(challenge, load_dataset(folder), tasks):
        return challenge


def scored_images(name):
    return set(labels.for_scoring(Board.objects.get(dataset__name=name).version).test.names)


def zipped(name):
    return zipfile.ZipFile(io.BytesIO(files.read(str(Dataset.objects.get(name=name).downloads)))).namelist()


def test_labels_stay_hidden_until_they_are_published_and_then_stay_public(ships):
    assert "hidden" in command(ships)
    command(ships)
    assert not is_public()
    assert "are public" in command(ships, "--public-labels")
    command(ships)
    assert is_public()


def test_a_real_set_named_demo_is_hidden_also_through_the_setting(store, tmp_path, settings):
    settings.SSDD_DATA = write_set(tmp_path / "demo")
    startup.load_data()
    assert not is_public("demo")


def test_loading_again_keeps_the_download_or_puts_it_back(ships, store):
    first = str(loading.load(load_dataset(ships)).downloads)
    assert str(loading.load(load_dataset(ships)).downloads) == first
    (store / first).write_bytes(b"damaged")
    loading.load(load_dataset(ships))
    assert f"ships/images/test/{NAMES[0]}.png" in zipped("ships")


def test_a_download_is_not_a_dataset_to_load(ships):
    with pytest.raises(Invalid, match="no test labels"):
        loading.load(load_dataset(ships).without_labels)


def test_each_image_keeps_its_part_when_others_come_and_go(ships, tmp_path):
    load_challenge(ships)
    public, private = scored_images("cup"), scored_images("cup-final")
    assert (len(public), public | private) == (6, set(NAMES))
    load_challenge(ships)
    assert Snapshot.objects.count() == 2
    names = [*NAMES[2:], *(f"{number:06d}" for number in range(13, 17))]
    load_challenge(write_set(tmp_path / "more", names=names, pixels="grey"))
    assert scored_images("cup") & set(NAMES) == public - set(NAMES[:2])
    assert scored_images("cup") | scored_images("cup-final") == set(names)


def test_a_challenge_of_models_takes_the_images_out_of_its_download(ships):
    load_challenge(ships)
    assert sum("images/test" in name for name in zipped("cup")) == len(NAMES)
    load_challenge(ships, accepts="models")
    assert not any("images/test" in name for name in zipped("cup"))
    assert set(Dataset.objects.values_list("secret_images", flat=True)) == {True}


def test_a_refused_challenge_changes_nothing(ships, store):
    with pytest.raises(Invalid, match=r"tasks: .*no labels for the task rbox"):
        load_challenge(ships, ["rbox"])
    challenge = Challenge(name="cup", title="The cup")
    with pytest.raises(Invalid), challenge_data.loading(challenge, load_dataset(ships), ["bbox"]):
        raise Invalid("A phase is wrong.")
    assert not (Challenge.objects.exists() or Dataset.objects.exists() or list(store.rglob("*.*")))
    loading.load(replace(load_dataset(ships), name="cup-final"))
    with pytest.raises(Invalid, match=r"name: .*cup-final"):
        load_challenge(ships)


def test_a_challenge_publishes_both_parts_and_only_when_it_is_finished(ships):
    challenge = load_challenge(ships)
    with pytest.raises(Invalid, match="belongs to the challenge"):
        loading.load(load_dataset(ships, "cup-final"), public_labels=True)
    with pytest.raises(Invalid, match="final board"):
        loading.publish_labels(challenge.dataset)
    Challenge.objects.update(finished_at=timezone.now())
    loading.publish_labels(challenge.dataset)
    assert is_public("cup") and is_public("cup-final")
