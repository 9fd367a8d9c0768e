import json

from ssdd_eval import compare
from ssdd_eval.datasets import sample_predictions
from tests.server.fixtures import enter, find_board, make_user
from tests.web.pages import ERRORS, image_errors, percent, read


def points(difference):
    return f"{100 * difference:+.1f}".replace("-", "−") if round(difference, 3) else "0.0"


def test_the_differences_are_the_evaluators(client, board, alice, demo):
    good = sample_predictions(demo, "bbox")
    weak = good[: good.index(b"},{", 5000)] + b"}]"
    a, b = enter(alice, board, weak, method="Weak"), enter(alice, board, good, method="Good")
    comparison = compare(weak, good, demo)
    page = read(client, "/compare/", a=a.pk, b=b.pk)
    assert [row[1:-1] for row in page.one(id="differences").rows()] == [
        [
            percent(right["AP_a"]),
            percent(right["AP_b"]),
            points(right["difference"]),
            ("A" if right["difference"] > 0 else "B") if right["significant"] else "Level",
            " to ".join(map(points, right["difference_ci"])),
        ]
        for right in comparison.to_dict()["subsets"].values()
    ]
    assert page.one(id="verdict").text.startswith("Weak is behind Good: −")
    assert "This entry is ahead of Weak" in read(client, b.get_absolute_url()).text

    errors_a, errors_b = image_errors(comparison.a, demo), image_errors(comparison.b, demo)
    gaps = {
        name: abs(sum(errors_a[name][kind] - errors_b[name][kind] for kind in ERRORS)) for name in errors_a
    }
    pairs = read(client, "/compare/images/", a=a.pk, b=b.pk).all("div", "pair")
    shown = [gaps[pair.all("figure")[0].attrs["data-name"]] for pair in pairs]
    assert shown == sorted(gaps.values(), reverse=True)[:6]


def test_the_verdict_is_on_the_chosen_subset(client, board, alice, demo):
    good = sample_predictions(demo, "bbox")
    inshore = set(demo.test.ids[demo.subsets["inshore"]].tolist())
    offshore_only = [row for row in json.loads(good) if row["image_id"] not in inshore]
    a, b = enter(alice, board, json.dumps(offshore_only).encode(), method="Sea"), enter(alice, board, good)

    def verdict(subset):
        return read(client, "/compare/", a=a.pk, b=b.pk, subset=subset).one(id="verdict").text

    assert verdict("offshore").startswith("Sea cannot be told from MyNet on the Offshore subset: 0.0 AP")
    ap = b.evaluation.result.report["subsets"]["inshore"]["AP"]
    assert verdict("inshore").startswith(f"Sea is behind MyNet on the Inshore subset: −{percent(ap)} AP")


def test_two_entries_of_one_name_are_told_apart(client, board, alice):
    a, b, c = enter(alice, board), enter(alice, board, seed=1), enter(make_user("bob"), board, seed=2)
    for other, titles in ((b, ["MyNet (A)", "MyNet (B)"]), (c, ["MyNet (A, by alice)", "MyNet (B, by bob)"])):
        verdict = read(client, "/compare/", a=a.pk, b=other.pk).one(id="verdict")
        assert [name.text for name in verdict.all("bdi")] == titles


def test_a_search_reaches_a_run_that_is_not_on_the_board(client, board, alice):
    runs = {enter(alice, board, seed=seed, method="Émile").pk for seed in range(2)}

    def offered(**query):
        return {option.attrs["value"] for option in read(client, "/compare/", **query).all("option")} - {""}

    assert len(offered()) == 1
    assert offered(q="émi") == runs


def test_entries_of_two_boards_are_not_compared(client, board, alice):
    a, b = enter(alice, board), enter(alice, find_board("demo", "rbox"))
    assert "different boards" in read(client, "/compare/", 400, a=a.pk, b=b.pk).text
    assert client.get("/compare/", {"a": a.pk, "b": "\0"}).status_code == 404
