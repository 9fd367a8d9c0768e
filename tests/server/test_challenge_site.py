"""Challenges on a running site, on SQLite and on PostgreSQL: races, the deadline, kills, and the client."""

import json
import os
import socket
import sqlite3
import subprocess
import sys
import time
import zipfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from datetime import UTC, datetime, timedelta
from http.client import HTTPResponse
from pathlib import Path

import psycopg
import pytest

from ssdd_client import Client, ClientError
from ssdd_client.cli import main
from tests.packaging.test_docs import ROOT, RUNNERS, blocks
from tests.server.processes import Site, find_program, wait_for
from tests.server.small_sets import CHALLENGE_TOML, detections, write_set

DAYS_LEFT = {"harbour": 100, "pier": 100, "quay": 1}  # the killed close looks 30 days ahead
KILLED_CLOSE = "from tests.server.killed_close import main; main()"
LOAD = "from django.core.management import call_command\nfor file in {}: call_command('load_challenge', file)"


@pytest.fixture(scope="module", params=["sqlite", "postgres"])
def site(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("challenges")
    for name, days in DAYS_LEFT.items():
        closes = (datetime.now(UTC) + timedelta(days=days)).isoformat(timespec="seconds")
        (folder / f"{name}.toml").write_text(CHALLENGE_TOML.format(name=name, closes=closes))
    url = request.getfixturevalue("postgres").migrated_database() if request.param == "postgres" else ""
    with Site(DATABASE_URL=url, SSDD_DATA=write_set(folder / "other", seed=1)) as site:
        site.ships = write_set(folder / "ships")
        site.manage("shell", "-c", LOAD.format([str(folder / f"{name}.toml") for name in DAYS_LEFT]))
        yield site


def at_once(action, items):
    with ThreadPoolExecutor(len(items)) as pool:
        return list(pool.map(action, items))


def call(site, token, method, path):
    return site.http.request(
        method, f"/api/v1/challenges/{path}", headers={"Authorization": f"Bearer {token}"}
    )


def joined(site, challenge, name):
    token = site.token(name)
    call(site, token, "POST", f"{challenge}/join").raise_for_status()
    return token


def test_racing_joins_keep_a_teams_size_and_its_racing_uploads_keep_its_quota(site):
    host, guests = site.token("host"), {f"guest{number}": site.token(f"guest{number}") for number in range(6)}
    assert {
        one.json()["name"] for one in at_once(lambda _: call(site, host, "POST", "harbour/join"), range(6))
    } == {"host"}
    paths = {}
    for name, token in guests.items():
        call(site, host, "PUT", f"harbour/team/invitations/{name}")
        paths[token] = (
            f"harbour/invitations/{call(site, token, 'GET', 'harbour').json()['invitations'][0]['id']}/accept"
        )
    answers = at_once(lambda token: call(site, token, "POST", paths[token]), paths)
    assert sorted(answer.status_code for answer in answers) == [200] * 2 + [422] * 4
    members = [host, *(token for token, answer in zip(paths, answers, strict=True) if answer.is_success)]

    def upload(number):  # each is sent twice
        run = number // 2
        return site.upload(members[run % 3], detections(site.ships, run), key=f"run {run}", dataset="harbour")

    outcomes = [(answer.status_code, answer.json().get("id")) for answer in at_once(upload, range(18))]
    assert outcomes[::2] == outcomes[1::2]
    assert sorted(status for status, _ in outcomes[::2]) == [202] * 4 + [429] * 5
    scored = [site.finished(host, id) for _, id in outcomes[::2] if id]
    rows = site.board("harbour", search="host")["entries"]
    assert [row["ranking_value"] for row in rows] == [max(entry["AP"] for entry in scored)]
    assert len(call(site, host, "GET", "harbour/team").json()["entries"]) == 4


def move_deadline(site, time):
    zone = "+00" if site.env["DATABASE_URL"] else ""
    site.query(
        f"UPDATE ssdd_phase SET closes = '{time:%Y-%m-%d %H:%M:%S.%f}{zone}' "
        "WHERE challenge_id = (SELECT id FROM ssdd_challenge WHERE name = 'pier') RETURNING id"
    )


@contextmanager
def stalled(site):
    """No upload to a challenge can be saved meanwhile."""
    url = site.env["DATABASE_URL"]
    with closing(
        psycopg.connect(url) if url else sqlite3.connect(site.home / "db.sqlite3", timeout=30)
    ) as db:
        db.execute("SELECT id FROM ssdd_challenge FOR NO KEY UPDATE" if url else "BEGIN IMMEDIATE")
        yield


def all_but_the_last_byte(site, token, key):
    """Returns the connection, and that byte."""
    request = site.http.build_request(
        "POST",
        "/api/v1/submissions",
        data={"task": "bbox", "method": key, "dataset": "pier"},
        files={"file": detections(site.ships)},
        headers={"Authorization": f"Bearer {token}", "Idempotency-Key": key},
    )
    head = "".join(f"{name}: {value}\r\n" for name, value in request.headers.items())
    whole = f"POST /api/v1/submissions HTTP/1.1\r\n{head}\r\n".encode() + request.read()
    connection = socket.create_connection(("127.0.0.1", site.port), 60)
    connection.sendall(whole[:-1])
    return connection, whole[-1:]


def answer_on(connection):
    with connection, HTTPResponse(connection) as answer:
        answer.begin()
        return answer.status, json.load(answer)


def test_the_last_byte_decides_however_long_an_upload_then_waits(site):
    """More uploads come in time than the site has threads, so some do not even begin before the deadline."""
    names = [f"team{number}" for number in range(15)]
    tokens = [joined(site, "pier", name) for name in names]
    *in_time, late = [all_but_the_last_byte(site, *pair) for pair in zip(tokens, names, strict=True)]
    move_deadline(site, deadline := datetime.now(UTC) + timedelta(seconds=1.5))
    with stalled(site):
        for connection, last_byte in in_time:
            connection.sendall(last_byte)
        time.sleep(max(0, (deadline - datetime.now(UTC)).total_seconds()))
        late[0].sendall(late[1])
        if site.env["DATABASE_URL"]:  # on SQLite, the lock keeps the close waiting too
            noted = "SELECT count(*) FROM ssdd_pendingupload WHERE user_id IS NULL"
            wait_for(lambda: site.query(noted)[0][0] >= len(in_time))
    answers = [answer_on(connection) for connection, _ in (*in_time, late)]
    assert [status for status, _ in answers] == [202] * 14 + [403]
    again = site.upload(tokens[0], detections(site.ships), key=names[0], dataset="pier")
    assert again.json()["id"] == answers[0][1]["id"]

    move_deadline(site, deadline - timedelta(minutes=1))  # spares the test the close's first few seconds
    wait_for(lambda: call(site, tokens[0], "GET", "pier").json()["stage"] == "finished", pause=0.2)
    assert {row["team"] for row in site.board("pier-final")["entries"]} == set(names[:-1])


def test_a_kill_at_any_write_of_the_close_loses_nothing(site):
    for name, shift in (("first", 0), ("second", 8)):
        token = joined(site, "quay", name)
        for more in (0, 4, 12):
            site.upload(token, detections(site.ships, shift + more), dataset="quay").raise_for_status()
    site.manage("shell", "-c", f"import sys; sys.path.append({str(ROOT)!r}); {KILLED_CLOSE}")
    assert [row["team"] for row in site.board("quay-final")["entries"]] == ["first", "second"]
    finals = "SELECT count(*) FROM ssdd_submission JOIN ssdd_team ON ssdd_team.id = team_id"
    assert site.query(f"{finals} WHERE source_id IS NOT NULL AND name IN ('first', 'second')") == [(4,)]


@pytest.mark.parametrize("site", ["sqlite"], indirect=True)
def test_the_docs_examples_and_the_commands_take_part(site, tmp_path, monkeypatch, capsys):
    (tmp_path / "predictions.json").write_bytes(detections(site.ships))
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
    settings = {"SSDD_URL": site.url, "SSDD_TOKEN": site.token("reader"), "SSDD_LOGINS": "logins"}
    for name, value in (settings | {"no_proxy": "127.0.0.1"}).items():
        monkeypatch.setenv(name, value)

    def ssdd(*arguments, status=0):
        code, (out, err) = main(arguments), capsys.readouterr()
        assert code == status, err
        return out + err

    assert "Join the challenge" in ssdd("download", "harbour", status=1)
    assert [file.name for file in tmp_path.iterdir()] == ["predictions.json"]
    find_program("curl")
    examples = [
        block
        for page in ("api.md", "client.md")
        for block in blocks(ROOT / "docs" / page)
        if block.exempt and "harbour" in block.code
    ]
    assert len(examples) == 3
    for block in examples:
        done = subprocess.run([*RUNNERS[block.language], block.code], capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
    assert zipfile.ZipFile("harbour.zip").namelist()

    assert "picked" in ssdd("team", "harbour", "--rename", "Gulls")
    assert "picked" not in ssdd("pick", "harbour", "--none")
    assert "Gulls" in ssdd("leaderboard", "--dataset", "harbour")
    assert "appears after" in ssdd("leaderboard", "--dataset", "harbour-final", status=1)
    assert "harbour" in ssdd("challenges")
    assert "Your team: Gulls" in ssdd("challenges", "harbour")
    with Client(site.url, site.token("friend")) as friend:
        harbour = friend.challenge("harbour")
        ssdd("team", "harbour", "--invite", "friend")
        harbour.decline("Gulls")
        with pytest.raises(ClientError, match="no invitation"):
            harbour.accept("Gulls")
        ssdd("team", "harbour", "--invite", "friend")
        assert harbour.accept("Gulls").members == harbour.accept("Gulls").members == ["reader", "friend"]
    assert "You have no team" in ssdd("team", "harbour", "--leave")
