from dataclasses import replace
from datetime import datetime

import pytest

from ssdd_server.errors import Invalid
from ssdd_server.services.challenge_file import ChallengeFile, PhasePlan, read
from tests.organiser.organising import day, phase

MISTAKES = [
    ({"tittle": "A", "title": None}, "tittle: There is no such key. Did you mean title?"),
    ({"colour": "red"}, "colour: There is no such key. The keys are name, title,"),
    ({"data": None}, "data: This key is missing."),
    ({"data": "boats"}, "data: "),
    ({"description": "rules.md"}, "description: "),
    ({"description": "ships"}, "description: "),
    ({"name": "Harbour Ships"}, "name: It must be a name for addresses"),
    ({"title": "a\0b"}, "title: It must be text"),
    ({"tasks": "bbox"}, "tasks: It must be a list"),
    ({"tasks": ["box"]}, 'tasks: It must be one of "bbox"'),
    ({"accepts": "onnx"}, 'accepts: It must be one of "files", "models"'),
    ({"public_share": 30}, "public_share: It must be a number above 0 and below 1"),
    ({"team_size": "5"}, "team_size: It must be a whole number"),
    ({"final_entries": True}, "final_entries: It must be a whole number"),
    ({"daily_quota": 3}, "daily_quota: This key is a phase's."),
    ({"phases": [phase(team_size=3)]}, "phases[1].team_size: This key is not a phase's."),
    ({"phases": [phase(daily_quota=0)]}, "phases[1].daily_quota: It must be a whole number from 1"),
    ({"phases": [phase() | {"opens": datetime(2027, 3, 1)}]}, "phases[1].opens: 2027-03-01T00:00:00 has no"),
    ({"phases": [phase() | {"closes": "1/4/2027"}]}, "phases[1].closes: It must be a date with a time"),
    ({"phases": [phase(3, 2)]}, "phases[1].closes: “main” would close at"),
    ({"phases": [phase(0, 3), phase(2, 5, "last")]}, "phases[2].opens: “last” would open at"),
    ({"phases": [phase(0, 3), phase(3, 5)]}, "phases[2].name: An earlier phase is named “main” too."),
]


def test_a_mistake_names_its_key(folder):
    for keys, beginning in MISTAKES:
        with pytest.raises(Invalid) as error:
            read(folder.write(**keys))
        assert [line[: len(beginning)] for line in error.value.lines] == [beginning]


def test_all_mistakes_are_told_at_once(folder):
    with pytest.raises(Invalid) as error:
        read(folder.write(title=1, tasks=None, phases=[phase(daily_quota=-1)]))
    assert [line.split(":")[0] for line in error.value.lines] == ["title", "phases[1].daily_quota", "tasks"]


@pytest.mark.parametrize(
    ("right", "typed", "advice"),
    [
        ('"Harbour ships"', "“Harbour ships”", "line 2, .*straight quotes"),
        ('"ships"', r'"C:\Users\ships"', "line 3, .*Write a path with /"),
        ("name = ", "name =\xa0", "line 1, .*special space"),
        ("[[phases]]", "[phases]", "phases: .*two brackets"),
        ("Harbour", "Häfen", "Line 2 of .* is not UTF-8"),
    ],
)
def test_text_that_is_not_toml_gets_advice(folder, right, typed, advice):
    text = folder.write().read_text().replace(right, typed)
    folder.file.write_text(text, "cp1252" if "UTF-8" in advice else "utf-8")
    with pytest.raises(Invalid, match=advice):
        read(folder.file)


def test_files_as_editors_save_them_mean_the_same(folder):
    plan = ChallengeFile(
        "harbour", "Harbour ships", folder.data, ["bbox"], [PhasePlan("main", day(-1), day(7))]
    )
    text = folder.write(description="rules.md").read_text()
    for encoding in ("utf-8", "utf-8-sig", "utf-16"):
        for newline in ("\n", "\r\n", "\r"):
            folder.file.write_text(text, encoding, newline=newline)
            (folder.path / "rules.md").write_text("# 规则\n\nBe fair.\n", encoding, newline=newline)
            assert read(folder.file) == replace(plan, description="# 规则\n\nBe fair.")


def test_a_time_may_have_any_zone_and_quotes(folder):
    times = {"opens": "2031-03-01 08:00+08:00", "closes": datetime.fromisoformat("2031-03-01T19:00:00-05:00")}
    (plan,) = read(folder.write([times])).phases
    assert (plan.opens.isoformat(), plan.closes.isoformat()) == (
        "2031-03-01T00:00:00+00:00",
        "2031-03-02T00:00:00+00:00",
    )
