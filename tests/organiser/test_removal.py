import pytest
from django.core.files.base import ContentFile
from django.core.management import CommandError

import ssdd_eval
from ssdd_server.errors import NotFound
from ssdd_server.models import Challenge, Dataset, Submission
from ssdd_server.services import files, loading, removal, rescoring, scoring, teams
from ssdd_server.services.submit import submit
from ssdd_server.serving import startup
from tests.organiser.organising import close, command, everything
from tests.server.fixtures import attempt, claim, enter
from tests.server.small_sets import detections

pytestmark = pytest.mark.django_db(transaction=True)


@pytest.fixture
def dataset(store, folder):
    return loading.load(ssdd_eval.load_dataset(folder.data))


def test_a_challenge_goes_whole_and_takes_nothing_else(store, folder, dataset, alice, bob, staff):
    enter(alice, dataset.boards.get(), detections(folder.data))
    before, challenge = everything(store), folder.load()
    for seed in (0, 1):
        folder.enter(alice, challenge, seed)
    teams.invite(alice, challenge, "bob")
    close(challenge)
    with pytest.raises(CommandError, match="Remove the challenge"):
        command("remove_dataset", "harbour-final", "--yes")
    page = f"/admin/ssdd/challenge/{challenge.pk}/remove/"
    asked = staff.post(page, {"name": "ships"}).text
    assert all(words in asked for words in ("nothing was done", "files and scores: 2", "Teams: 1"))

    assert "Removed harbour, with 17 stored files" in staff.post(page, {"name": "harbour"}, follow=True).text
    after = everything(store)
    assert [row["name"] for row in after.pop("RemovedDataset")] == ["harbour"]
    assert len(after.pop("Usage")) == len(before.pop("Usage"))
    assert after == before
    assert [path.name for path in (store / "datasets").iterdir()] == ["ships"]

    folder.load()
    assert "It has been removed" in staff.post(page, {"name": "harbour"}, follow=True).text
    assert Challenge.objects.exists()


def test_a_dataset_goes_in_the_middle_of_a_rescore(store, folder, dataset, alice):
    enter(alice, dataset.boards.get(), detections(folder.data))
    folder.relabel(shift=2)
    loading.load(ssdd_eval.load_dataset(folder.data))
    rescoring.start(Submission.objects.all(), "all")
    with pytest.raises(CommandError, match="add --yes"):
        command("remove_dataset", "ships")
    with pytest.raises(CommandError, match="The site has: ships"):
        command("remove_dataset", "boats", "--yes")
    command("remove_dataset", "ships", "--yes")
    rescoring.advance()
    assert everything(store).keys() == {"RemovedDataset", "Rescore", "Usage"}  # no quota is given back
    assert not rescoring.open_rescores().exists()


def test_an_upload_and_jobs_under_way_leave_nothing(store, folder, challenge, alice, monkeypatch):
    for seed in (0, 1):
        folder.enter(alice, challenge, seed, scored=False)
    scored, begun = claim(), claim()
    outcome, storing = scoring.ALL_FILES.work(scored), files.storing

    def remove_first(contents):
        removal.remove(challenge)
        return storing(contents)

    monkeypatch.setattr(files, "storing", remove_first)
    with pytest.raises(NotFound, match="has been removed"):
        submit(alice, challenge.dataset.boards.get(), ContentFile(detections(folder.data)), {"method": "Net"})
    attempt(begun)
    monkeypatch.setattr(scoring.ALL_FILES, "work", lambda job: outcome)
    attempt(scored)
    assert everything(store).keys() == {"RemovedDataset"}


def test_files_that_the_storage_kept_go_at_the_next_try(store, challenge, monkeypatch):
    def fail(self, name):
        raise OSError("Input/output error")

    with monkeypatch.context() as patch:
        patch.setattr("ssdd_server.storage.DurableStorage.delete", fail)
        assert "the sweep will try again" in command("remove_challenge", "harbour", "--yes")
    assert "already been removed" in command("remove_challenge", "harbour", "--yes")
    assert everything(store).keys() == {"RemovedDataset"}


def test_a_start_does_not_bring_back_what_was_removed(store, folder, dataset, settings, caplog, client):
    settings.SSDD_DATA = str(folder.data)
    removal.remove(dataset)
    removal.remove(loading.load(ssdd_eval.load_dataset(folder.data, "demo")))
    startup.load_data()
    assert "the staff removed" in caplog.text
    settings.SSDD_DATA = ""
    startup.load_data()
    assert not Dataset.objects.exists()
    assert client.get("/").status_code == 200

    loading.load(ssdd_eval.load_dataset(folder.data))
    folder.relabel(shift=2)
    settings.SSDD_DATA = str(folder.data)
    startup.load_data()
    assert Dataset.objects.get().snapshots.count() == 2
