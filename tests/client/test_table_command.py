"""`ssdd table` and `ssdd compare`, on files and on a site's entries."""

import json
from pathlib import Path

import pytest

import ssdd_eval
from ssdd_client import Client, ClientError
from ssdd_client.cli.table import TEXT_WIDTH
from ssdd_eval.datasets import sample_predictions
from ssdd_eval.present import latex


@pytest.fixture
def seeds(demo, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for seed in range(3):
        (tmp_path / f"{seed}.json").write_bytes(sample_predictions(demo, "bbox", seed))
    return ["0.json", "1.json", "2.json"]


@pytest.fixture
def table(ssdd_command, demo_path, seeds):
    return lambda *arguments: ssdd_command("table", *arguments, "--task", "bbox", "--data", demo_path)


def cells(printed):
    return [row["cells"] for row in json.loads(printed)["rows"]]


def test_every_format_is_the_python_calls(table, seeds, demo, tmp_path):
    rows, costs = {"k=2": seeds[:2], "2": seeds[2]}, {"k=2": {"gflops": 1.5}}
    expected = ssdd_eval.table(rows, demo, against="2", costs=costs, threshold=0.5)
    given = [
        "k=2=0.json",
        "k=2=1.json",
        "2.json",
        "--against",
        "2",
        "--gflops",
        "k=2=1.5",
        "--threshold",
        0.5,
    ]
    assert json.loads(table(*given, "--json").out) == expected.to_dict()
    assert table(*given).out == expected.text()
    for format, suffix in (("markdown", "md"), ("csv", "csv"), ("latex", "tex")):
        written = getattr(expected, format)()
        assert table(*given, "--format", format).out == written
        assert table(*given, "--out", f"table.{suffix}").out == ""
        assert (tmp_path / f"table.{suffix}").read_bytes().replace(
            rb"\label{tab:table}", b""
        ) == written.encode()


def test_latex_takes_a_title_the_papers_width_and_its_files_name_as_a_label(table, tmp_path):
    given = [
        "A=[01].json",
        "B=2.json",
        "--against",
        "B",
        "--columns",
        "AP,AP50,AP75,APS,APM,inshore,offshore",
    ]
    assert table(*given, "--format", "latex").out.count("Method &") == 2
    table(*given, "--width", 516, "--title", "100% ours.", "--out", "main results.tex")
    wide = (tmp_path / "main results.tex").read_text()
    assert wide.count("Method &") == 1
    assert r"\caption{100\% ours. Scores" in wide and r"\label{tab:main-results}" in wide
    assert TEXT_WIDTH == latex.TEXT_WIDTH


def test_a_repeated_file_is_one_run_with_a_warning_apart_from_the_table(table, tmp_path):
    (tmp_path / "copy.json").write_text(json.dumps(json.loads((tmp_path / "0.json").read_text()), indent=1))
    run = table("A=0.json,copy.json", "--json")
    assert json.loads(run.out)["rows"][0]["runs"] == 1
    assert '"0.json" and "copy.json" hold the same predictions' in run.err


def test_a_refused_file_is_named_and_an_earlier_table_is_kept(table, tmp_path):
    (tmp_path / "1.json").write_text("[]")
    (tmp_path / "table.md").write_text("earlier")
    run = table("A=0.json,1.json", "--out", "table.md")
    assert (run.status, run.err.startswith('Refused: "1.json": ')) == (2, True)
    assert (tmp_path / "table.md").read_text() == "earlier"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--fps", "50"], "NAME=NUMBER"),
        (["--fps", "B=50"], 'No single row is named "B"'),
        (["--out", "table.docx"], "end it with"),
        (["--json", "--out", "0.json"], "one of the prediction files"),
        (["B=absent.json"], "'absent.json'"),
    ],
)
def test_any_other_mistake_exits_with_1(table, arguments, message):
    run = table("A=0.json", *arguments)
    assert (run.status, run.out, message in run.err) == (1, "", True)


def test_files_need_the_dataset(ssdd_command, seeds):
    assert "Give --data" in ssdd_command("table", "0.json", "--task", "bbox").err


def test_compare_takes_seeds_and_gives_the_tables_verdict(ssdd_command, table, demo_path):
    given = ["compare", "[01].json", "2.json", "--task", "bbox", "--data", demo_path]
    cell = cells(table("A=[01].json", "B=2.json", "--against", "B", "--json").out)[0]["all.AP"]
    comparison = json.loads(ssdd_command(*given, "--json").out)
    whole = comparison["subsets"]["all"]
    assert (len(comparison["a"]), len(comparison["b"])) == (2, 1)
    assert (whole["AP_a"], whole["sd_a"], whole["p_value"]) == (cell["mean"], cell["sd"], cell["p_value"])
    printed = ssdd_command(*given).out
    lines = {line.split()[0]: line for line in printed.splitlines() if line}
    assert "2 runs" in printed and f"{100 * cell['mean']:.1f} ± {100 * cell['sd']:.1f}" in lines["all"]
    assert lines["dense_small"].endswith("too few images")


def test_entries_give_the_table_of_their_files(
    ssdd_command, table, alice, running_site, seeds, demo, monkeypatch
):
    monkeypatch.setenv("SSDD_URL", running_site.url)
    monkeypatch.setenv("SSDD_TOKEN", running_site.alice)
    a, b = (alice.submit(file, "bbox", "Seeded", public=True, gflops=1.5) for file in seeds[:2])
    base = alice.submit(seeds[2], "bbox", "Base")
    options = ["--columns", "all.AP,inshore.AP50,all.F1,gflops", "--against", "Base", "--json"]
    of_files = cells(table("Seeded=0.json,1.json", "Base=2.json", "--gflops", "Seeded=1.5", *options).out)

    with_no_dataset = ssdd_command("table", a.id, b.url, base.id, "--task", "bbox", *options)
    mixed = table(f"Seeded={a.id},1.json,0.json", base.url, *options)
    for run in (with_no_dataset, mixed):
        for row, expected in zip(cells(run.out), of_files, strict=True):
            for column, cell in expected.items():
                for key in ("mean", "sd", "difference", "difference_interval", "p_value"):
                    assert row[column][key] == pytest.approx(cell[key], abs=1e-5)
    assert "same predictions" in mixed.err

    row = ssdd_command("leaderboard", "--search", "Seeded").out.splitlines()[3].split()
    mean, sd = (f"{100 * of_files[0]['all.AP'][key]:.1f}" for key in ("mean", "sd"))
    assert (row[1:6], row[8]) == (["Seeded", "alice", mean, "±", sd], "2")

    Path("few.txt").write_text(demo.test.names[0])
    assert "different subsets" in table(a.id, "2.json", "--subset", "inshore=few.txt").err
    assert "not at the threshold 0.5. Leave --threshold out" in table(a.id, "--threshold", "0.5").err
    assert "task bbox, not segm" in ssdd_command("table", a.id, "--task", "segm").err


def test_an_entrys_file_is_scored_here_for_its_owner_alone(alice, running_site, demo, sample):
    entry = alice.submit(sample, "bbox", "Mine", public=True, threshold=0.5)
    assert alice.run(entry.id, demo).scored.subsets == entry.report["subsets"]
    with Client(running_site.url) as visitor, pytest.raises(ClientError, match="only its owner"):
        visitor.run(entry.id, demo)


def test_the_token_does_not_follow_a_pasted_address(
    ssdd_command, alice, running_site, relay, sample, monkeypatch
):
    entry = alice.submit(sample, "bbox", "Private")
    monkeypatch.setenv("SSDD_TOKEN", running_site.alice)
    given = ["table", f"{relay.url}/submissions/{entry.id}/", "--task", "bbox"]
    assert f"ssdd login {relay.url}" in ssdd_command(*given).err
    assert [request.headers["Authorization"] for request in relay.requests] == [None]
    assert ssdd_command(*given, "--url", relay.url).status == 0
