"""People who take part in the challenge `harbour` through the API, with files for a small set."""

import pytest

from ssdd_eval import load_dataset
from ssdd_server.services import tokens
from tests.server.challenges import make_challenge
from tests.server.fixtures import make_user, score_all
from tests.server.helpers import Api
from tests.server.small_sets import detections, write_set


class Entrant(Api):
    folder = None  # of the set

    def __init__(self, name):
        self.user = make_user(name)
        super().__init__(tokens.create(self.user, "test"))

    def call(self, method, path, status=200, /, **body):
        address = f"/api/v1/challenges/harbour/{path}".rstrip("/")
        answer = getattr(self, method)(address, body, content_type="application/json")
        assert answer.status_code == status, answer.text
        return answer.json() if answer.content else None

    @property
    def team(self):
        return self.call("get", "team")

    @property
    def invitation(self):
        return self.call("get", "")["invitations"][-1]["id"]

    def send(self, shift=0, **fields):
        """The larger the shift, the worse the score."""
        return self.upload(detections(self.folder, shift), dataset="harbour", **fields)

    def enter(self, shift=0, **fields):
        answer = self.send(shift, **fields)
        assert answer.status_code == 202, answer.text
        score_all()
        return answer.json()["id"]

    def refused(self, status, shift=0, **fields):
        answer = self.send(shift, **fields)
        assert answer.status_code == status, answer.text
        return answer.json()["detail"]


@pytest.fixture
def challenge(store, tmp_path):
    Entrant.folder = write_set(tmp_path / "set")
    return make_challenge(load_dataset(Entrant.folder, "harbour"), daily_quota=2, team_size=2)


@pytest.fixture
def people(challenge):
    return [Entrant(name) for name in ("ann", "ben", "cai")]


def team_up(host, guest):
    host.call("post", "join")
    host.call("put", f"team/invitations/{guest.user.username}")
    guest.call("post", f"invitations/{guest.invitation}/accept")


def rows(dataset="harbour", **query):
    return Api().get(f"/api/v1/leaderboards/{dataset}/bbox", query).json()["entries"]
