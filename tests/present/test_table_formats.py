"""One table in text, Markdown, CSV and HTML."""

import csv
import io

import pytest

from ssdd_eval import TASKS
from ssdd_eval.present.method_table import make_table
from ssdd_eval.present.notation import HTML
from tests.present.made_up import method

BBOX = TASKS["bbox"]


@pytest.fixture
def table():
    methods = [method("Base", 0.60, 0.62), method("Ours", 0.70, 0.71, 0.72)]
    return make_table(BBOX, methods, "all.AP,dense_berthed.AP50,all.F1", against="Base")


def test_a_row_has_lines_for_its_difference_and_says_where_there_is_no_verdict(table):
    base, (scores, difference, interval, p_value) = table.written(HTML).rows
    assert base == [["Base", "2", *["61.0 ± 1.4"] * 3]]
    assert scores == ["Ours", "3", *["<strong>71.0</strong> ± 1.0"] * 3]
    assert difference == ["difference", "", "+10.0*", "+10.0", "+10.0"]
    cell = table.rows[1].cells[0].difference
    low, high = (f"{100 * end:+.1f}" for end in cell.interval)
    assert interval[2:] == [f"{low} to {high}", "too few images", "not tested"]
    assert (float(p_value[2]), p_value[3:]) == (pytest.approx(cell.p_value, abs=5e-4), ["", ""])


def test_the_caption_explains_only_what_the_table_shows(table):
    explained = ("±", "bold", "from Base", "asterisk", "too few images", "Labels 01234567, protocol 2")
    assert [words for words in explained if words not in " ".join(table.notes())] == []
    assert "assumed" not in table.text()
    assert "assumed" in make_table(BBOX, [method("A", 0.7), method("B", 0.6)], against="B").text()
    plain = " ".join(make_table(BBOX, [method("A", 0.7)]).notes())
    assert [words for words in explained if words in plain] == [explained[-1]]


def test_the_two_standards_of_sizes_have_different_headings():
    table = make_table(BBOX, [method("A", 0.7)], "APS,APS_ssdd")
    assert table.written(HTML).headings[2:] == [["AP<sub>S</sub>"], ["AP<sub>S</sub>′"]]
    assert "A prime" in " ".join(table.notes())


def test_text_keeps_to_a_terminals_width_and_shows_the_best_in_bold():
    table = make_table(BBOX, [method("Base", 0.6, 0.62), method("Ours", 0.7, 0.71)], against="Base")
    narrow = table.text(width=80)
    assert max(map(len, narrow.splitlines())) <= 80 < len(table.text().splitlines()[0])
    assert narrow.count("70.5 ± 0.7") == table.text(80, bold=True).count("\x1b[1m70.5 ± 0.7\x1b[0m") == 8


def test_markdown_is_a_pipe_table_in_which_names_stay_text():
    methods = [method("a|b *c* <i>\n$x$", 0.6), method("Ours", 0.7)]
    assert make_table(BBOX, methods, "inshore.AP50").markdown().splitlines()[:5] == [
        r"| Method                 | Runs | Inshore AP50 |",
        r"| :--------------------- | ---: | -----------: |",
        r"| a\|b \*c\* \<i\> \$x\$ |    1 |         60.0 |",
        r"| Ours                   |    1 |     **70.0** |",
        "",
    ]


def test_csv_has_the_numbers_of_the_json_and_no_formula():
    methods = [method("=1+1", 0.7, 0.71), method(' @舰船, "x"', 0.6)]
    table = make_table(BBOX, methods, "AP", against=0)
    assert table.csv().encode().startswith(b"\xef\xbb\xbf")
    first, second = csv.DictReader(io.StringIO(table.csv()[1:]))
    assert (first["method"], second["method"], second["against"]) == ("'=1+1", '\' @舰船, "x"', "'=1+1")
    cell = table.to_dict()["rows"][1]["cells"]["all.AP"]
    numbers = [float(second[f"all.AP{end}"]) for end in ("", "_difference", "_difference_low", "_p_value")]
    assert numbers == [cell["mean"], cell["difference"], cell["difference_interval"][0], cell["p_value"]]


def test_equal_names_get_their_owners_and_html_is_escaped():
    methods = [method("<b>", 0.7, owner="ann"), method("<B>", 0.6, owner="bo"), method("C", 0.5, owner="bo")]
    table = make_table(BBOX, methods, against="<B> (bo)")
    assert [lines[0][0] for lines in table.written(HTML).rows] == ["&lt;b&gt; (ann)", "&lt;B&gt; (bo)", "C"]
    assert table.against is table.rows[1]
