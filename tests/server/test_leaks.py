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
from django.db import transaction
from django.http import HttpResponse
from django.urls import clear_url_caches, path
from django.utils import timezone

from ssdd_eval import load_dataset
from ssdd_eval.datasets.parts import draw_public
from ssdd_server import policy, urls
from ssdd_server.models import Board, Evaluation, Hold, Submission
from ssdd_server.services import closing, figures, labels, loading, reports, teams, tokens
from tests.server import crawling
from tests.server.challenges import close, make_challenge, pass_deadline
from tests.server.fixtures import enter, make_user, score_all
from tests.server.helpers import Api

NAMES = [f"{number:06d}" for number in range(1, 25)]
IS_PUBLIC = dict(zip(NAMES, draw_public(NAMES, "s", 0.5).tolist(), strict=True))
SIDE = 40_000
# Only labels have these numbers as their x and y. They are long, so that no rounding hides one.
LABELLED = {31773, 27319, 18457, 12941, 22687, 14233}
NUMBER = re.compile(rb"(?<![\w.])\d\d,?\d\d\d(?!\w)")

# These give nobody more than a 404 here: the API has no index, and the site sends no mail.
ALWAYS_MISSING = {"api:api-root", "account_reset_password", "account_reset_password_done"}
READ_ENTRIES_FROM_THE_QUERY = ("compare", "table")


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


class Site:
    """A challenge with two teams. The entrant and the mate are in one, and the rival in the other."""

    def __init__(self, challenge, source, upload, randomness):
        self.challenge, self.source, self.upload, self.randomness = challenge, source, upload, randomness
        # Staff come first, so that they fill every cache.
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
        self.entries, self.pairs = [best, held], {"cup": (best, rivals)}

    def add_plain_hidden_dataset(self):
        loading.load(self.source)
        own = [
            self.upload(self.users["entrant"], "ships", data, "Plain")
            for data in (ONLY_PRIVATE, COPIES_PRIVATE)
        ]
        self.entries.append(own[0])
        self.pairs["ships"] = own

    def add_final_entries(self):
        final = [Submission.objects.get(source=entry) for entry in self.pairs["cup"]]
        self.entries.extend(final)
        self.pairs["cup-final"] = final

    def values(self):
        return {
            "name": ["cup"],
            "dataset": sorted({"cup", "cup-final", *self.pairs}),
            "task": ["bbox"],
            "id": [entry.pk for entry in self.entries],
            "sha256": [self.challenge.dataset.images.order_by("name")[0].sha256],
            "format": ["json", "csv", "tex"],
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

    def crawl(self, roles=None, only=None):
        """The answers, by visit. Every route must answer someone, or its address was filled in wrongly."""
        Evaluation.objects.exclude(finished_at=None).update(
            finished_at=timezone.now()
        )  # by the database's clock
        clients = {role: client for role, client in self.clients.items() if role in (roles or self.clients)}
        values, answers, visited = self.values(), {}, set()
        for route in crawling.find_routes():
            paths = [one for one in crawling.paths_of(route, values) if one not in visited]
            if not paths or (only and not only(route.name)):
                continue
            visited.update(paths)  # the API has a route for each method of a path
            # Staff see all in the admin, whose pages share no cache with the others.
            visiting = without_staff(clients) if route.name.startswith("admin:") else clients
            own = {}
            for address, query in product(paths, self.queries(route)):
                forms = self.forms(route)
                own |= crawling.visit_with_every_method(visiting, address, query, forms, self.randomness)
            if "staff" in visiting and route.name not in ALWAYS_MISSING:
                assert {answer.status for answer in own.values()} - {404, 405}, f"{route} was never found."
            answers |= own
        return answers


def without_staff(by_role):
    return {role: value for role, value in by_role.items() if role != "staff"}


def holding_labels(answers):
    """The visits, but staff's, that got a label's coordinate."""
    return [visit for visit, answer in answers.items() if visit.role != "staff" and holds_label(answer)]


def holds_label(answer):
    return not LABELLED.isdisjoint(int(number.replace(b",", b"")) for number in NUMBER.findall(answer.body))


def differing(one, other):
    visits = {visit for visit in one.keys() | other.keys() if visit.role != "staff"}
    return sorted(visit for visit in visits if one.get(visit) != other.get(visit))


def is_not_admin(name):
    return not name.startswith("admin:")


def test_until_the_final_board_nothing_depends_on_the_private_labels(make_site):
    seen = []
    for other_private_labels in (False, True):
        with make_site(other_private_labels) as site:
            while_open = site.crawl()
            pass_deadline(site.challenge)
            closing.advance()
            score_all()
            site.add_final_entries()
            site.entries = site.entries[-2:-1]
            del site.pairs["cup"]
            seen.append((while_open, site.crawl(("staff", "entrant"), is_not_admin)))
    for one, other in zip(*seen, strict=True):
        assert differing(one, other) == []
        assert holding_labels(one) == holding_labels(other) == []
        staff = crawling.Visit("staff", "GET", "/datasets/cup-final/labels/bbox.json")
        assert holds_label(one[staff]) and one[staff] != other[staff]
    upload = crawling.Visit("entrant", "POST 1", "/api/v1/submissions")
    assert seen[0][0][upload].status == 202


def test_no_answer_holds_a_label_after_the_close_or_of_a_plain_hidden_dataset(make_site):
    with make_site() as site:
        assert close(site.challenge).finished_at
        site.entries = []
        site.add_final_entries()
        del site.pairs["cup"]
        site.add_plain_hidden_dataset()
        answers = site.crawl()
    assert holding_labels(answers) == []
    assert [visit for visit, answer in answers.items() if answer.status >= 500] == []
    for dataset in ("cup-final", "ships"):
        assert answers["visitor", "GET", f"/leaderboards/{dataset}/bbox/"].status == 200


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
