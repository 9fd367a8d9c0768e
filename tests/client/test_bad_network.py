import json
import random
import socket

import pytest

import ssdd_client
from ssdd_client import Client, transport
from tests.client.relay import DROP_ANSWER, PASS

BAD_GATEWAY = (502, b"<h1>Bad Gateway</h1>")


@pytest.fixture
def remote(alice, relay, running_site, monkeypatch):
    """Alice's client, behind the relay."""
    monkeypatch.setattr(transport, "FIRST_PAUSE", 0.001)
    with Client(relay.url, running_site.alice) as client:
        yield client


def test_a_connection_dropped_after_the_upload_was_accepted_makes_one_submission(remote, relay, sample):
    quota = remote.account().quota_remaining
    relay.faults = [DROP_ANSWER, BAD_GATEWAY, DROP_ANSWER, PASS, DROP_ANSWER]
    state = random.getstate()
    entry = remote.submit(sample, "bbox", "MyNet", progress=lambda *_: None)
    assert random.getstate() == state
    relay.faults = []
    assert (relay.dropped[0].status_code, relay.dropped[0].json()["id"]) == (202, entry.id)
    assert entry.status == "scored"
    assert [one.id for one in remote.submissions()] == [entry.id]
    assert remote.account().quota_remaining == quota - 1


def test_after_giving_up_it_names_the_key_that_makes_another_try_safe(remote, relay, running_site, sample):
    relay.faults = [DROP_ANSWER]
    with pytest.raises(ssdd_client.Unreachable) as caught:
        ssdd_client.submit(sample, "bbox", "MyNet", url=relay.url, token=running_site.alice, patience=0)
    key = str(caught.value).rstrip(".").split()[-1]
    assert remote.submit(sample, "bbox", "MyNet", idempotency_key=key).id == relay.dropped[0].json()["id"]
    assert remote.submit(sample, "bbox", "MyNet").id != relay.dropped[0].json()["id"]


def test_an_upload_that_stalled_is_sent_again(remote, relay, sample):
    relay.faults = [(408, b'{"detail": "The upload stalled."}')]
    assert remote.submit(sample, "bbox", "MyNet").status == "scored"


def test_a_delete_whose_answer_was_lost_succeeds(remote, relay, sample):
    entry = remote.submit(sample, "bbox", "MyNet")
    relay.faults = [DROP_ANSWER]
    remote.delete(entry)
    with pytest.raises(ssdd_client.NotFound):
        remote.delete(entry)


def test_pauses_grow_and_heed_retry_after(relay, monkeypatch):
    pauses = []
    monkeypatch.setattr(transport, "sleep", pauses.append)
    relay.faults = [BAD_GATEWAY] * 4 + [(503, b'{"detail": "Busy."}', [("Retry-After", "45")])]
    assert Client(relay.url).datasets()[0]["name"] == "demo"
    assert pauses == sorted(pauses)
    assert (pauses[0] <= 0.25, pauses[3] >= 1, pauses[4]) == (True, True, 45)


def test_a_site_that_is_down_is_named():
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{closed.getsockname()[1]}"
        with pytest.raises(ssdd_client.Unreachable, match=f"{url} is not answering"):
            Client(url, patience=0.05).datasets()


@pytest.mark.parametrize(
    ("answer", "error", "message"),
    [
        ((200, b"<h1>Hotel Wi-Fi</h1>"), ssdd_client.ClientError, "does not answer as a benchmark site"),
        ((200, b'{"id": 1}'), ssdd_client.ClientError, "does not answer as a benchmark site"),
        ((404, b"\xff"), ssdd_client.ClientError, "does not answer as a benchmark site"),
        ((308, b"", [("Location", "/moved")]), ssdd_client.ClientError, "redirects to /moved"),
        ((413, b"<h1>Too Large</h1>"), ssdd_client.Refusal, "too large"),
    ],
)
def test_another_servers_answer_is_named_and_not_retried(remote, relay, sample, answer, error, message):
    relay.faults = [answer]
    with pytest.raises(error, match=message):
        remote.submit(sample, "bbox", "MyNet")
    assert len(relay.requests) == 1


@pytest.mark.parametrize(
    ("state", "timeout", "message"),
    [
        ({"status": "failed", "error": "Out of memory."}, 60, "Scoring failed: Out of memory"),
        ({"status": "queued"}, 0, "still queued"),
        ({"status": "running"}, 60, "was accepted, but"),
    ],
)
def test_an_entry_with_no_score_comes_with_its_error(alice, relay, sample, state, timeout, message):
    entry = alice.submit(sample, "bbox", "MyNet", wait=False)
    relay.faults = [(202, json.dumps(entry.to_dict() | {"report": None} | state).encode()), BAD_GATEWAY]
    with pytest.raises(ssdd_client.Unscored, match=message) as caught:
        ssdd_client.submit(sample, "bbox", "MyNet", url=relay.url, token="any", patience=0, timeout=timeout)
    assert caught.value.submission.id == entry.id
    assert entry.url in str(caught.value)


def test_a_site_on_this_machine_is_not_called_through_a_proxy(running_site, relay, monkeypatch):
    monkeypatch.setenv("http_proxy", relay.url)
    monkeypatch.setenv("no_proxy", "")
    assert Client(running_site.url).datasets()
    assert relay.requests == []
