"""ROW arguments, as people type them."""

from pathlib import Path

import click
import pytest

from ssdd_client.cli.row_syntax import EntryAddress, parse_rows

FILES = [
    "a.json",
    "b.json",
    "a.zip",
    "x,y.json",
    "lr=0.1/p.json",
    "s0/out/p.json",
    "s1/out/p.json",
    "[v2].json",
]
ID = "k3mq7wxyz2ab"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    for name in FILES:
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch()
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HOME", str(tmp_path))


def read(*arguments):
    return [(row.name, *map(str, row.sources)) for row in parse_rows(arguments)]


@pytest.mark.parametrize(
    ("argument", "row"),
    [
        ("a.json", ("a", "a.json")),
        ("a.json,b.json", ("a", "a.json", "b.json")),
        ("Ours w/o neck = a.json, b.json,", ("Ours w/o neck", "a.json", "b.json")),
        ("IoU (k=2, n=3)=a.json", ("IoU (k=2, n=3)", "a.json")),
        ("k=2=lr=0.1/p.json,x,y.json", ("k=2", "lr=0.1/p.json", "x,y.json")),
        ("lr=0.1/p.json", ("p", "lr=0.1/p.json")),
        ("x,y.json", ("x,y", "x,y.json")),
        ("Ours=s*/out/p.json", ("Ours", "s0/out/p.json", "s1/out/p.json")),
        ("Ours=[v2].json", ("Ours", "[v2].json")),
        ("~Ours=s0/out/", ("~Ours", "s0/out")),
    ],
)
def test_a_row_is_read_in_the_way_that_finds_its_files(argument, row):
    assert read(argument) == [row]


def test_a_tilde_is_the_home_folder(tmp_path):
    assert read("A=~/a.json,~/b.json") == [("A", str(tmp_path / "a.json"), str(tmp_path / "b.json"))]


@pytest.mark.parametrize(
    ("arguments", "names"),
    [
        (["s0/out/p.json", "s1/out/p.json", "b.json"], ["s0", "s1", "b"]),
        (["s*/out/p.json"], ["s0", "s1"]),
        (["a.json", "a.zip"], ["a.json", "a.zip"]),
        (["a=b.json", "a.json"], ["a", "a.json"]),
        (["a.json", "./a.json"], ["a", "a"]),
    ],
)
def test_different_files_with_no_name_never_become_one_row(arguments, names):
    assert [name for name, *_ in read(*arguments)] == names


def test_an_entry_is_an_id_or_the_address_of_any_of_its_pages():
    site = "https://lab.invalid/ssdd"
    bare, named = parse_rows([f"{site}/submissions/{ID}/images/?subset=all", f"A={ID},a.json"])
    assert (bare.name, bare.sources) == (None, (EntryAddress(ID, site),))
    assert (named.name, named.sources) == ("A", (EntryAddress(ID, None), Path("a.json")))


@pytest.mark.parametrize(
    ("argument", "message"),
    [
        ("c.json", "^'c.json' is not a file"),
        ("A=a.json,c.json,b.json", "^'c.json', in the row"),
        ("k=2=a.json,c.json", "^'c.json', in the row"),
        ("A=t*/p.json", r"^'t\*/p.json', in the row"),
        ("A=a.json,B=b.json", "^'B=b.json', in the row"),
        ("A=", "names no file"),
        ("", "names no file"),
    ],
)
def test_what_is_missing_is_named(argument, message):
    with pytest.raises(click.UsageError, match=message):
        parse_rows([argument])
