"""Nothing that anyone but staff can get depends on private labels, or holds a hidden label.

Sites are built with the same clock and the same random numbers, so that their answers can be compared whole.
"""

import json
import random
import re
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from itertools import product

import pytest
from django.core.cache import caches
from django.core.files.base import ContentFile
from django.db import transaction
from django.http import HttpResponse
from django.urls import clear_url_caches, path
from django.utils import timezone

from ssdd_eval import load_dataset
from ssdd_eval.datasets.parts import draw_public
from ssdd_server import policy, urls
from ssdd_server.models import Board, Evaluation, Hold, Submission
from ssdd_server.services import (
    closing,
    figures,
    files,
    labels,
    loading,
    model_uploads,
    reports,
    teams,
    tokens,
)
from tests.server import crawling
from tests.server.challenges import close, make_challenge, pass_deadline
from tests.server.fixtures import enter, make_user, score_all
from tests.server.helpers import Api

NAMES = [f"{number:06d}" for number in range(1, 25)]
IS_PUBLIC = dict(zip(NAMES, draw_public(NAMES, "s", 0.5).tolist(), strict=True))
SIDE = 40_000
# Only labels have these numbers as their x and y. They are long, so that no rounding hides one.
LABELLED = {31773, 27319, 18457, 12941, 22687, 14233}
NUMBER = re.compile(rb"(?<![\d.])\d\d,?\d\d\d(?!\d)")

# These give nobody more than a 404 here: the API has no index, no entry an id map, and the site no mail.
ALWAYS_MISSING = {
    "api:api-root",
    "api:download_id_map",
    "account_reset_password",
    "account_reset_password_done",
}
READ_ENTRIES_FROM_THE_QUERY = ("compare", "table")
ROLES = ("staff", "entrant", "mate", "rival", "visitor")  # staff come first, so that they fill every cache
PRIVATE_LABELS = "/datasets/cup-final/labels/bbox.json"


def ships(name, other_private_labels=False):
    if other_private_labels and not IS_PUBLIC[name]:
        return [[14233, 31773, 20, 25]] * (int(name) % 3 * 5)  # which also makes a subset dense_small
    return [[x, y, 400 + int(name), 300] for x, y in ((31773, 27319), (18457, 12941), (22687, 14233))]


def write_set(folder, other_private_labels):
    (folder / "images").mkdir(parents=True)
    for split, names in (("test", NAMES), ("train", ["000100"])):
        images = [
            {"id": int(name), "file_name": f"{name}.png", "width": SIDE, "height": SIDE} for name in names
        ]
        boxes = [
            {"image_id": int(name), "bbox": box}
            for name in names
            for box in (ships(name, other_private_labels) if split == "test" else [[50, 60, 70, 80]])
        ]
        (folder / f"{split}.json").write_text(json.dumps({"images": images, "annotations": boxes}))
        for name in names:
            (folder / f"images/{name}.png").write_text(f"pixels of {name}")
    return load_dataset(folder, "ships")


def predictions(on_public, on_private):
    """Made from the first site's labels. Each argument changes a box of that part, or leaves it out."""
    rng = random.Random(0)
    rows = [
        {"image_id": int(name), "bbox": change(rng, *box), "score": round(rng.random(), 3)}
        for name in NAMES
        if (change := on_public if IS_PUBLIC[name] else on_private)
        for box in ships(name)
    ]
    return json.dumps(rows).encode()


def rough(rng, x, y, width, height):
    return [x + rng.randint(5, 90), y - rng.randint(5, 60), width, height]


def copied(rng, x, y, width, height):
    return [x + 2, y + 2, width, height]


def centred(rng, x, y, width, height):
    return [x + width // 2, y + height // 2, width, height]


# With the private labels, the first would be held, the second refused, and the third warned, on one site.
COPIES_PRIVATE, CENTRES_PRIVATE = predictions(rough, copied), predictions(None, centred)
ONLY_PRIVATE, COPIES_PUBLIC = predictions(None, rough), predictions(copied, rough)


class Clock:
    """Stands in for `datetime` in Django's timezone module, since models hold on to its `now` itself."""

    time = None

    def now(self, tz):
        return self.time

    def __instancecheck__(self, value):
        return isinstance(value, datetime)


@pytest.fixture
def make_site(store, tmp_path, settings, monkeypatch):
    start, randomness = datetime.now(UTC) - timedelta(minutes=1), random.Random()
    clock = Clock()
    monkeypatch.setattr(timezone, "datetime", clock)
    monkeypatch.setattr(random, "_urandom", randomness.randbytes)  # behind all of `secrets`
    monkeypatch.setattr("django.test.client.store_rendered_templates", lambda *_, **__: None)  # it is slow
    # Drawing takes seconds. What matters here is who gets a figure, and that staff's is kept.
    monkeypatch.setattr(
        figures, "_render", lambda figure, _: figures.FigureFile(b"31773", figure.caption, [])
    )

    def upload(user, dataset, data, method):
        clock.time += timedelta(seconds=1)
        return enter(user, Board.objects.get(dataset__name=dataset), data, method=method)

    @contextmanager
    def make(other_private_labels=False):
        folder = tmp_path / f"site-{other_private_labels}"
        disk = settings.STORAGES["default"] | {"OPTIONS": {"location": folder / "files"}}
        settings.STORAGES = settings.STORAGES | {"default": disk}
        clock.time = start
        randomness.seed(0)
        forget_what_is_kept()
        with transaction.atomic():
            source = write_set(folder / "data", other_private_labels)
            challenge = make_challenge(source, "cup", daily_quota=10)
            site = Site(challenge, source, upload, randomness)
            yield site
            transaction.set_rollback(True)

    yield make
    forget_what_is_kept()


def forget_what_is_kept():
    """Two sites give their files the same names."""
    caches["process"].clear()
    for kept in (labels.read_snapshot, reports._of_ordinary_file, reports._of_costly_file):
        kept.cache_clear()


def is_not_admin(name):
    return not name.startswith("admin:")


class Site:
    """A challenge with two teams. The entrant and the mate are in one, and the rival in the other."""

    def __init__(self, challenge, source, upload, randomness):
        self.challenge, self.source, self.upload, self.randomness = challenge, source, upload, randomness
        self.users = users = {"staff": make_user("staff", is_staff=True, is_superuser=True)}
        users |= {role: make_user(role) for role in ("entrant", "mate", "rival")}
        self.clients = {role: Api(tokens.create(user, "test")) for role, user in users.items()}
        for role, user in users.items():
            self.clients[role].force_login(user)
        self.clients["visitor"] = Api()
        self.team = teams.join(users["entrant"], challenge)
        teams.accept(users["mate"], challenge, teams.invite(users["entrant"], challenge, "mate").pk)
        teams.join(users["rival"], challenge)
        self.invitation = teams.invite(users["entrant"], challenge, "rival")

        best = upload(users["entrant"], "cup", COPIES_PRIVATE, "Best")
        held = upload(users["mate"], "cup", COPIES_PUBLIC, "Held")
        rivals = upload(users["rival"], "cup", ONLY_PRIVATE, "Rival")
        assert (best.hold, held.hold) == (Hold.NONE, Hold.HELD)
        with files.storing(model_uploads.attach(best, ContentFile(b"\x08\x0a\x12", name="best.onnx"))):
            best.cost = {"parameters": 1.0, "gflops": 2.0, "milliseconds": 3.0}  # as if it had been run
            best.save()
        self.entries, self.pairs = [best, held], {"cup": (best, rivals)}

    def add_plain_hidden_dataset(self):
        loading.load(self.source)
        own = [
            self.upload(self.users["entrant"], "ships", data, "Plain")
            for data in (ONLY_PRIVATE, COPIES_PRIVATE)
        ]
        self.entries[0] = own[0]
        self.pairs["ships"] = own

    def turn_to_final_entries(self):
        final = [Submission.objects.get(source=entry) for entry in self.pairs.pop("cup")]
        self.entries = [final[0].source, final[0]]
        self.pairs["cup-final"] = final

    def values(self):
        return {
            "name": ["cup"],
            "dataset": sorted({"cup", "cup-final", *self.pairs}),
            "task": ["bbox"],
            "id": [entry.pk for entry in self.entries],
            "sha256": [self.challenge.dataset.images.order_by("name")[0].sha256],
            "format": ["json", "csv", "tex"],
            "table_export/format": ["json"],
            "table_figure_download/format": ["svg"],
            "figure": ["curves", "drawing"],
            "suffix": ["json"],
            "username": ["rival"],
            "invitation": [self.invitation.pk],
            "revoke_token/id": [self.users["entrant"].tokens.get().pk],
            **{name: ["0"] for name in ("key", "uidb36")},
            **{name: ["1"] for name in ("object_id", "content_type_id")},
            "app_label": ["ssdd"],
        }

    def queries(self, route):
        if not route.name.startswith(READ_ENTRIES_FROM_THE_QUERY):
            return [{}]
        return [{"a": a.pk, "b": b.pk, "row": [a.pk, b.pk], "against": a.pk} for a, b in self.pairs.values()]

    def forms(self, route):
        if "submi" in route.name and not route.parameters:
            return [
                {"file": CENTRES_PRIVATE, "dataset": dataset, "task": "bbox", "method": "Probe"}
                for dataset in self.values()["dataset"]
            ]
        return [{"method": "Renamed", "public": "yes", "team": self.team.pk, "pick": self.entries[0].pk}]

    def crawl(self, roles=ROLES, only=is_not_admin):
        """The answers, by visit. While it is open, a route that answers nobody was filled in wrongly."""
        finished = Evaluation.objects.exclude(finished_at=None)
        finished.update(finished_at=timezone.now())  # it was by the database's clock
        values, answers, visited = self.values(), {}, set()
        for route in crawling.find_routes():
            paths = [one for one in crawling.paths_of(route, values) if one not in visited]
            if not paths or not only(route.name):
                continue
            visited.update(paths)  # the API has a route for each method of a path
            # The schema is slow to make, and is made without a user.
            clients = {
                role: self.clients[role] for role in (roles[-1:] if "openapi" in route.name else roles)
            }
            own, forms = {}, self.forms(route)
            for address, query in product(paths, self.queries(route)):
                own |= crawling.visit_with_every_method(clients, address, query, forms, self.randomness)
            if "staff" in clients and "cup" in self.pairs and route.name not in ALWAYS_MISSING:
                assert {answer.status for answer in own.values()} - {404, 405}, f"{route} was never found."
            answers |= own
        return answers

    def crawl_while_closing(self, roles):
        """The final entries have their scores, and the final board is not yet shown."""
        pass_deadline(self.challenge)
        closing.advance()
        score_all()
        self.turn_to_final_entries()
        return self.crawl(roles)


def holding_labels(answers):
    """The visits, but staff's, that got a label's coordinate."""
    return [visit for visit, answer in answers.items() if visit.role != "staff" and holds_label(answer)]


def holds_label(answer):
    return not LABELLED.isdisjoint(int(number.replace(b",", b"")) for number in NUMBER.findall(answer.body))


def differing(one, other):
    visits = {visit for visit in one.keys() | other.keys() if visit.role != "staff"}
    return sorted(visit for visit in visits if one.get(visit) != other.get(visit))


def test_no_answer_depends_on_private_labels_or_holds_a_hidden_label(make_site):
    """It is one test, since each site and each crawl takes seconds."""
    with make_site(other_private_labels=True) as site:
        others_labels = site.clients["staff"].get(PRIVATE_LABELS).content
        other = [site.crawl(ROLES[1:]), site.crawl_while_closing(["entrant"])]
    with make_site() as site:
        before = [site.crawl(), site.crawl_while_closing(["staff", "entrant"])]
        assert close(site.challenge).finished_at
        site.add_plain_hidden_dataset()
        after = site.crawl()

    assert [differing(*pair) for pair in zip(before, other, strict=True)] == [[], []]
    for answers in (*before, *other, after):
        assert holding_labels(answers) == []
    # The sites did differ, and the crawl did reach uploads, labels and final boards.
    labels_for_staff = before[0]["staff", "GET", PRIVATE_LABELS]
    assert holds_label(labels_for_staff) and labels_for_staff.body != others_labels
    assert before[0]["entrant", "POST 1", "/api/v1/submissions"].status == 202
    final_board = ("entrant", "GET", "/leaderboards/cup-final/bbox/")
    assert [answers[final_board].status for answers in (*before, after)] == [404, 404, 200]


def test_the_admin_shows_others_only_its_login_page(make_site):
    with make_site() as site:
        answers = site.crawl(ROLES[1:], lambda name: name.startswith("admin:"))
    assert {visit.address for visit, answer in answers.items() if answer.status != 302} <= {"/admin/login/"}
    assert len(answers) > 100 and holding_labels(answers) == []


@pytest.fixture
def plant(monkeypatch):
    def add_route(route, view):
        monkeypatch.setattr(urls, "urlpatterns", [*urls.urlpatterns, path(route, view, name="planted")])
        clear_url_caches()

    yield add_route
    monkeypatch.undo()
    clear_url_caches()


def test_planted_leaks_are_found(make_site, plant, monkeypatch):
    def count_private_ships(request):
        private = labels.for_scoring(Board.objects.get(dataset__name="cup-final").version)
        return HttpResponse(str(len(private.labels("bbox").area)) if request.method == "POST" else "")

    plant("planted/", count_private_ships)
    monkeypatch.setattr(policy, "can_see_labels", lambda user, board: user.is_authenticated)
    seen = []
    for other_private_labels in (False, True):
        with make_site(other_private_labels) as site:
            seen.append(site.crawl(["rival"], {"planted", "browse"}.__contains__))
    assert differing(*seen) == [("rival", "POST 1", "/planted/")]
    assert holding_labels(seen[0]) == [("rival", "GET", "/datasets/cup/browse/")]


def test_a_route_that_cannot_be_filled_in_fails_the_crawl():
    with pytest.raises(AssertionError, match="Give the crawl values"):
        crawling.paths_of(crawling.Route("new", ("phase",)), {"name": ["cup"]})
