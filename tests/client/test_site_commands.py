import io
import json
import sys

import msgspec
import pytest

import ssdd_eval
from ssdd_client import ClientError, Submission, Unauthorized, logins
from ssdd_client.cli.entries import print_entry
from ssdd_client.cli.output import print_table
from ssdd_eval.present.tables import Column


@pytest.fixture
def log_in(ssdd_command, running_site, monkeypatch):
    def run(token):
        monkeypatch.setattr(sys, "stdin", io.StringIO(f"{token}\r\n"))
        return ssdd_command("login", running_site.url)

    return run


@pytest.fixture
def command(alice, log_in, running_site, ssdd_command):
    assert log_in(running_site.alice).status == 0
    return ssdd_command


def test_login_keeps_only_a_good_token_and_for_its_owner_alone(
    log_in, running_site, logins_file, ssdd_command
):
    assert (log_in("wrong").status, logins_file.exists()) == (1, False)
    run = log_in(running_site.alice)
    assert "as alice" in run.out
    assert running_site.alice not in run.out + run.err
    assert (logins_file.stat().st_mode & 0o777, logins_file.parent.stat().st_mode & 0o777) == (0o600, 0o700)
    assert ssdd_command("logout").status == 0
    assert running_site.alice not in logins_file.read_text()
    assert "ssdd login" in ssdd_command("list").err


def test_a_token_goes_only_to_its_own_site(command, relay, running_site, monkeypatch):
    assert "There is no token" in command("list", "--url", relay.url).err
    monkeypatch.setenv("SSDD_URL", running_site.url)
    monkeypatch.setenv("SSDD_TOKEN", running_site.alice)
    assert "There is no token" in command("list", "--url", relay.url).err
    monkeypatch.delenv("SSDD_URL")
    assert command("leaderboard", "--url", relay.url).status == 0
    assert [request.headers["Authorization"] for request in relay.requests] == [None, None]


@pytest.mark.parametrize("ending", ["", "/", "/api/v1", "/api/v1/", " \n"])
@pytest.mark.parametrize("url", ["https://lab.invalid", "http://lab.invalid:81/ssdd"])
def test_an_address_is_taken_as_people_paste_it(url, ending):
    assert logins.find_url(url + ending) == url


def test_bad_settings_are_named(logins_file):
    for url in ("lab.invalid", "ftp://lab.invalid", "https://"):
        with pytest.raises(ClientError, match="https://HOST"):
            logins.find_url(url)
    with pytest.raises(ClientError, match="ssdd login"):
        logins.find_url(None)
    with pytest.raises(Unauthorized, match="Copy it again"):
        logins.find_token("“abc”", "https://lab.invalid")
    logins_file.parent.mkdir()
    logins_file.write_text("{")
    with pytest.raises(ClientError, match="log in again"):
        logins.find_url(None)


def test_submit_prints_what_score_prints(command, sample, demo, demo_path):
    given = [sample, "--task", "bbox"]
    run = command("submit", *given, "--method", "MyNet", "--json", "--no-tta", "--fps", "30")
    entry = json.loads(run.out)
    assert entry["report"] == ssdd_eval.evaluate(sample, demo, "bbox").to_dict()
    assert [entry["details"][key] for key in ("tta", "pretrained", "fps")] == [False, None, 30]
    table = command("score", *given, "--data", demo_path).out
    assert command("show", entry["id"]).out == f"{table}\nMyNet is scored and private: {entry['url']}\n"


def test_a_terminal_gets_a_progress_bar(command, sample, monkeypatch):
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    run = command("submit", sample, "--task", "bbox", "--method", "MyNet", "--no-wait", "--json")
    assert "Uploading" in run.err and "100%" in run.err
    assert json.loads(run.out)["method"] == "MyNet"


def test_only_a_refused_file_exits_with_2(command, sample):
    given = ["submit", sample, "--method", "MyNet"]
    refused = command(*given, "--task", "segm")
    assert (refused.status, refused.err.endswith("(--task bbox).\n")) == (2, True)
    assert command(*given, "--task", "bbox", "--dataset", "absent").status == 1


def test_an_entry_goes_from_the_list_to_the_board_and_away(command, alice, sample, monkeypatch):
    entry = alice.submit(sample, "bbox", "[b]Net[/b]")
    percent = f"{100 * entry.AP:.1f}"
    assert command("list").out.splitlines()[1].split()[2:] == [
        *("demo/bbox", "scored", "private", "AP", percent, entry.method)
    ]
    assert "and public" in command("publish", entry.id).out
    row = command("leaderboard", "--search", "Net", "--sort", "F1").out.splitlines()[-1].split()
    assert row[1:4] == [entry.method, "alice", percent]
    assert row[-1] == f"{100 * entry.report['subsets']['all']['F1']:.1f}"
    board = json.loads(command("leaderboard", "--subset", "inshore", "--search", "Net", "--json").out)
    assert board["entries"][0]["metrics"]["AP"] == entry.report["subsets"]["inshore"]["AP"]
    assert not json.loads(command("unpublish", entry.url, "--json").out)["public"]

    monkeypatch.setattr(sys, "stdin", io.StringIO("n\n"))
    assert command("delete", entry.id).status == 1
    assert command("delete", entry.id, "--yes").status == 0
    assert json.loads(command("list", "--json").out) == []


def test_the_reason_for_a_decision_is_shown_once(alice, sample, capsys):
    described = alice.submit(sample, "bbox", "MyNet", wait=False).to_dict()
    for hold, reason in (("released", None), ("rejected", "Too close. We read the code.")):
        decided = described | {"hold": hold, "hold_reason": reason, "review_note": "We read the code."}
        print_entry(msgspec.convert(decided, Submission), as_json=False)
        assert capsys.readouterr().out.count("We read the code.") == 1


def test_a_failed_rescore_is_mentioned_and_an_unknown_task_asks_for_an_upgrade(alice, sample, capsys):
    described = alice.submit(sample, "bbox", "MyNet").to_dict()
    failed = "Scoring it again on v2 failed. Give `id_map`."
    print_entry(msgspec.convert(described | {"rescore_error": failed}, Submission), as_json=False)
    assert capsys.readouterr().out.endswith("Scoring it again on v2 failed. Give --id-map.\n")
    described["task"] = described["report"]["task"] = "wakes"
    with pytest.raises(ClientError, match="does not know the task wakes"):
        print_entry(msgspec.convert(described, Submission), as_json=False)


def test_a_semantic_entry_is_listed_and_ranked_by_its_own_metric(command, demo, demo_path, tmp_path):
    file = tmp_path / "masks.json"
    file.write_bytes(ssdd_eval.TASKS["segm"].sample(demo))
    given = [file, "--task", "semantic", "--threshold", "0.8"]
    entry = json.loads(command("submit", *given, "--method", "UNet", "--public", "--json").out)
    assert entry["report"] == ssdd_eval.evaluate(file, demo, "semantic", threshold=0.8).to_dict()
    assert command("show", entry["id"]).out.startswith(command("score", *given, "--data", demo_path).out)
    percent = f"{100 * entry['report']['subsets']['all']['IoU']:.1f}"
    assert command("list").out.split()[-3:] == ["IoU", percent, "UNet"]
    *_, headings, row = command("leaderboard", "--task", "semantic", "--search", "UNet").out.splitlines()
    assert (headings.split()[3], row.split()[1:4]) == ("IoU", ["UNet", "alice", percent])


def test_a_table_stays_a_table_whatever_its_names_hold(capsys):
    print_table([Column("method", ["网络", "\x1b[2J\nx"], is_text=True), Column("AP", ["1.0", "20.0"])])
    assert capsys.readouterr().out.splitlines() == ["method    AP", "网络     1.0", " [2J x  20.0"]


def test_a_name_that_the_output_cannot_encode_is_no_crash(command, alice, sample, monkeypatch):
    alice.submit(sample, "bbox", "Net网络", wait=False)
    monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(io.BytesIO(), encoding="cp1252"))
    assert command("list").status == 0
    assert sys.stdout.buffer.getvalue().endswith(b"Net??\n")
