import json

import numpy as np

from ssdd_eval import compare, evaluate
from ssdd_eval.datasets import sample_predictions
from ssdd_eval.present.notation import TEXT
from ssdd_eval.statistics.shares import image_shares
from tests.server.fixtures import enter, find_board, make_user
from tests.web.pages import percent, points, read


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
            {True: "A" if right["difference"] > 0 else "B", False: "Level", None: "Too few images"}[
                right["significant"]
            ],
            TEXT.p_value(right["p_value"]),
            " to ".join(map(points, right["difference_ci"] or ())),
        ]
        for right in comparison.to_dict()["subsets"].values()
    ]
    assert page.one(id="verdict").text.startswith("Weak is behind Good: −")
    assert "This entry is ahead of Weak" in read(client, b.get_absolute_url()).text


def test_tighter_boxes_list_their_images_by_share(client, board, alice, demo):
    tight = [sample_predictions(demo, "bbox", seed) for seed in range(2)]
    rows = json.loads(tight[0])
    loose = json.dumps(
        [row | {"bbox": [*row["bbox"][:2], 1.1 * row["bbox"][2], row["bbox"][3]]} for row in rows]
    ).encode()
    (a, _), b = (enter(alice, board, data, method="Tight") for data in tight), enter(alice, board, loose)
    *ours, theirs = (evaluate(data, demo, bootstrap=0) for data in (*tight, loose))
    for runs, reports in (("mean", ours), ("single", ours[:1])):
        shares = image_shares(reports, [theirs], "all")
        page = read(client, "/compare/images/", a=a.pk, b=b.pk, runs=runs)
        assert [
            (pair.all("figure")[0].attrs["data-name"], pair.one("p").text) for pair in page.all("div", "pair")
        ] == [
            (
                demo.test.names[image],
                f"{100 * shares[image]:+.2f} AP in favour of {'A' if shares[image] > 0 else 'B'}".replace(
                    "-", "−"
                ),
            )
            for image in np.argsort(-abs(shares))[:6]
        ]
        gain = np.mean([report.subsets["all"]["AP"] for report in reports]) - theirs.subsets["all"]["AP"]
        assert f"which is {points(gain)} AP" in page.text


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
