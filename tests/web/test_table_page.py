"""A paper's table and figures, of ticked rows and entries."""

from base64 import b64decode
from contextlib import ExitStack

import pytest

import ssdd_eval
from ssdd_eval.datasets import sample_predictions
from ssdd_server.models import Evaluation, LabelVersion
from ssdd_server.services import entries, figures, loading
from ssdd_server.web import paper_figures, selection
from tests.pdflatex import compile_tables
from tests.server.fixtures import enter, find_board, make_user
from tests.server.helpers import with_moved_boxes
from tests.web.filling import fields_of
from tests.web.pages import parse, read

BOARD = "/leaderboards/demo/bbox/"
SEEDS = {"Rival": [1, 0], "Ours": [3, 2]}  # the newest first, as the site has them


@pytest.fixture
def ticks(board, alice):
    """Bob's public row of two runs, and two private runs of Alice's."""
    bob = make_user("bob")
    rival = [enter(bob, board, seed=seed, method="Rival") for seed in (0, 1)]
    ours = [enter(alice, board, seed=seed, method="Ours", public=False) for seed in (2, 3)]
    return {"row": rival[0].pk, "entry": [entry.pk for entry in ours]}


@pytest.fixture(scope="module")
def files(demo):
    return {name: [sample_predictions(demo, "bbox", seed) for seed in seeds] for name, seeds in SEEDS.items()}


def cells(page):
    return [
        [cell.text for cell in row.all() if cell.tag in ("th", "td")]
        for row in page.one(id="paper-table").all("tr")
    ]


def test_the_table_is_the_one_that_the_files_give(owner, ticks, files, demo):
    columns = ["all.AP", "inshore.AP75", "dense_small.AP", "all.F1"]
    right = ssdd_eval.table(files, demo, columns=columns, against="Rival")
    query = ticks | {"columns": columns, "against": ticks["row"]}

    response = owner.get("/table/", query)
    shown, written = (
        cells(parse(response))[1:],
        right.markdown().replace("*", "").replace("\\", "").splitlines(),
    )
    assert [[cell.replace("*", "") for cell in row[1:]] for row in shown] == [
        [cell.strip() for cell in line.split("|")[2:-1]] for line in written[2 : 2 + len(shown)]
    ]
    assert [row[0] for row in shown][1:] == ["Ours", "difference", "95% interval", "p-value"]
    assert "no-store" in response["Cache-Control"]
    # The page's own form asks for the same table.
    again = parse(owner.get("/table/", fields_of(response, having="against")))
    assert sorted(map(sorted, cells(again))) == sorted(map(sorted, cells(parse(response))))

    downloads = {
        link.text: owner.get(link.attrs["href"]) for link in parse(response).one("p", "exports").all("a")
    }
    assert downloads["Markdown"].text.splitlines()[:7] == right.markdown().splitlines()[:7]
    assert downloads["CSV"].text.splitlines()[0] == right.csv().splitlines()[0]
    assert "(synthetic)" in downloads["LaTeX"].text
    ours, theirs = (table["rows"][1]["cells"] for table in (downloads["JSON"].json(), right.to_dict()))
    for column in columns:
        for key in ("mean", "sd", "difference", "difference_interval", "p_value"):
            assert ours[column][key] == pytest.approx(theirs[column][key], abs=1e-5), (column, key)


@pytest.mark.filterwarnings("ignore:.*test images have detections")
def test_the_figures_are_the_ones_that_the_files_give(owner, ticks, files, demo, monkeypatch):
    image = demo.test.names[3]
    drawn = owner.get("/table/drawing.png", ticks | {"images": image})
    assert drawn.content == ssdd_eval.draw(files, demo, images=[image]).render("png").data
    assert drawn["Content-Disposition"] == 'attachment; filename="demo-bbox-drawing.png"'
    shown = read(owner, "/table/drawing/", images=image, **ticks).one("figure").one("img").attrs["src"]
    assert shown.startswith("data:image/jpeg;base64,/9j/") and len(shown) < len(drawn.content)

    right = ssdd_eval.plot(files, demo, on="inshore")
    page = read(owner, "/table/curves/", subsets="inshore", **ticks)
    assert b64decode(page.one("figure").one("img").attrs["src"].partition(",")[2]) == right.render("svg").data
    assert page.one(id="caption").text == right.caption

    # A figure that was made needs no slot, and a new one waits for no more than the few that there are.
    with ExitStack() as taken:
        while figures.WAITING_SLOTS.acquire(blocking=False):
            taken.callback(figures.WAITING_SLOTS.release)
        assert owner.get("/table/curves.svg", ticks | {"subsets": "inshore", "junk": 1}).status_code == 200
        busy = owner.get("/table/curves/", ticks)
        assert (busy.status_code, busy["Refresh"]) == (503, "5")
        assert owner.get("/table/", ticks).status_code == 200
    monkeypatch.setattr(figures, "MOST_CPU_SECONDS", 0.001)
    assert "Choose fewer rows or images" in read(owner, "/table/curves/", 400, **ticks).one(role="alert").text
    monkeypatch.setattr(paper_figures, "MOST_FILES", 3)
    assert "at most 3 files" in read(owner, "/table/drawing/", 400, pick="differences", **ticks).text


def test_others_cannot_tell_a_private_entry_from_a_deleted_one(client, owner, ticks, alice):
    paths = ["/table/", "/table/export.csv", "/table/curves/", "/table/drawing.pdf"]
    assert "opens only for their owner" in read(owner, "/table/", **ticks).text
    while_private = [client.get(path, ticks) for path in paths]
    assert {answer.status_code for answer in while_private} == {404}
    entries.delete_all(alice.submissions.all())
    assert [client.get(path, ticks).content for path in paths] == [answer.content for answer in while_private]

    stale = read(owner, "/table/", 404, against=ticks["entry"][0], **ticks)
    assert "names 2 entries that you cannot see" in stale.text
    rest = read(client, stale.one("main").all("a")[0].attrs["href"])
    assert [row[:2] for row in cells(rest)[1:]] == [["Rival", "2"]]
    assert "Anyone can open this page" in rest.text


def test_a_bad_choice_says_what_is_wrong(owner, board, alice, demo, monkeypatch):
    ids = [enter(alice, board, method=name).pk for name in "AB"]
    rotated, waiting = enter(alice, find_board("demo", "rbox")), enter(alice, board, scored=False)

    def refused(path="/table/", status=400, **query):
        return read(owner, path, status, **{"entry": ids} | query).one("main")

    for query, words in [
        ({"entry": [*ids, rotated.pk]}, "different boards"),
        ({"row": waiting.pk}, "has no score"),
    ]:
        assert words in (page := refused(**query)).text
        assert len(cells(read(owner, page.all("a")[0].attrs["href"]))) == 3
    assert "cannot see" in refused(status=404, row="\0").text
    assert "at most 100" in refused(entry=",".join(f"id{number}" for number in range(101))).text
    for path, query, words in [
        ("/table/", {"columns": "all.mAP"}, "There is no column"),
        (
            "/table/",
            {"columns": [f"{one}.{key}" for one in demo.subsets for key in board.metric_keys]},
            "at most 24",
        ),
        ("/table/curves/", {"subsets": "harbour"}, "harbour"),
        ("/table/drawing/", {"images": "nothing"}, "has no image"),
        ("/table/drawing/", {"count": "1000"}, "not 1000"),
        ("/table/drawing/", {"count": "-1"}, "whole number"),
    ]:
        page = refused(path, **query)
        assert words in page.one(role="alert").text
        assert page.all("form")
    assert {owner.get(path, {"entry": ids}).status_code for path in ("/table/pie/", "/table/export.doc")} == {
        404
    }

    monkeypatch.setattr(selection, "MOST_ROWS", 1)
    assert "2 methods are ticked" in refused().text
    loading.load(with_moved_boxes(demo))
    other_labels = LabelVersion.objects.filter(task="bbox").latest("pk")
    Evaluation.objects.filter(submission=ids[0]).update(version=other_labels)
    assert "different versions of the labels" in refused().text


def test_all_downloaded_latex_compiles(client, board, alice, tmp_path):
    names = ["α-IoU_50% & 舰船", "α-IoU_50% & 舰船", "A very long name, " * 5]
    owners = [alice, make_user("bob"), alice]
    made = [
        enter(user, board, seed=seed, method=name, gflops=6.5, tta=seed == 1)
        for seed, (user, name) in enumerate(zip(owners, names, strict=True))
    ]
    enter(alice, board, seed=3, method=names[0])
    whole = client.get(BOARD + "export.tex").text
    assert "(alice)" in whole and "(bob)" in whole
    assert "filter" not in whole and "is not among" not in whole

    leader = client.get(BOARD + "export.json").json()["entries"][0]
    narrowing = {"q": "bob", "tta": "yes"} if leader["owner"] == "alice" else {"q": "alice"}
    narrowed = client.get(BOARD + "export.tex", narrowing).text
    assert "match this filter" in narrowed and f"by {leader['owner']} with AP" in narrowed

    table = client.get("/table/export.tex", {"row": [entry.pk for entry in made], "against": made[0].pk}).text
    assert "GFLOPs" in table
    row = "".join(read(client, made[0].get_absolute_url()).one(id="latex").children)
    in_a_table = (
        "\\noindent\\resizebox{\\linewidth}{!}{\\begin{tabular}{lrrrrrr}\n" + row + "\n\\end{tabular}}"
    )
    nothing = client.get(BOARD + "export.tex", {"q": "no such $name_"}).text
    compile_tables([whole, narrowed, nothing, table, in_a_table], tmp_path)
