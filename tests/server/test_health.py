from datetime import timedelta

from django.core.management import call_command
from django.db import OperationalError, connection
from django.utils import timezone

from ssdd_server.models import Evaluation, Submission
from ssdd_server.services import rescoring
from tests.server.fixtures import enter, score_next


def health(client):
    response = client.get("/healthz")
    return response.status_code, response.json()["status"]


def age_the_jobs():
    Evaluation.objects.update(created_at=timezone.now() - timedelta(minutes=11))


def test_an_upload_that_waits_ten_minutes_fails_the_check(client, board, alice):
    idle = {"status": "ok", "database": "ok", "broker": "unused", "oldest_queued_seconds": 0}
    assert client.get("/healthz").json() == idle
    enter(alice, board, scored=False)
    assert health(client) == (200, "ok")
    age_the_jobs()
    assert health(client) == (503, "failing")


def test_a_long_rescore_fails_it_only_when_it_stalls(client, board, alice):
    for _ in range(2):
        enter(alice, board)
    rescoring.start(Submission.objects.all(), "all")
    age_the_jobs()
    assert health(client) == (503, "failing")
    score_next()
    assert health(client) == (200, "ok")


def test_a_database_that_is_down_gives_503s_that_say_so(client, board):
    def down(*_):
        raise OperationalError("connection refused")

    with connection.execute_wrapper(down):
        assert (health(client), client.get("/healthz").json()["database"]) == ((503, "failing"), "down")
        pages = [client.get(path) for path in ("/", "/api/v1/leaderboards/demo/bbox")]
    assert [(page.status_code, "cannot reach its database" in page.text) for page in pages] == [
        (503, True)
    ] * 2


def test_no_migration_is_missing(db, capsys):
    call_command("makemigrations", "--check", "--dry-run")
    assert capsys.readouterr().out == "No changes detected\n"
