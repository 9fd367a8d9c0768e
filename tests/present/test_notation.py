"""Numbers, text tables and LaTeX follow a metric's unit."""

import pytest

from ssdd_eval import TASKS, compare, evaluate
from ssdd_eval.metrics import Metric
from ssdd_eval.present.comparison import comparison_table
from ssdd_eval.present.notation import HTML, LATEX, TERMINAL
from ssdd_eval.present.tables import Column, report_tables, text_lines

FRACTION, ANGLE = Metric("AP50", "AP", "50"), Metric("angle", "Angle", unit="degrees", better="lower")
SCORE = Metric("cut", "Score", unit="score")


@pytest.mark.parametrize(
    ("notation", "written"),
    [
        (TERMINAL, ["AP50", "65.4", "3.2 deg", "0.654", "-", "-1.2", "[10.0, 20.0]"]),
        (HTML, ["AP<sub>50</sub>", "65.4", "3.2°", "0.654", "–", "−1.2", "10.0–20.0"]),
        (LATEX, [r"AP\textsubscript{50}", "65.4", r"3.2$^\circ$", "0.654", "--", "$-$1.2", "10.0--20.0"]),
    ],
)
def test_each_medium_has_its_own_signs(notation, written):
    assert written == [
        notation.heading(FRACTION),
        notation.value(FRACTION, 0.654),
        notation.value(ANGLE, 3.21),
        notation.value(SCORE, 0.654),
        notation.value(ANGLE, None),
        notation.difference(FRACTION, -0.012),
        notation.interval(FRACTION, (0.1, 0.2)),
    ]


def test_a_difference_that_rounds_to_zero_has_no_sign():
    differences = [HTML.difference(FRACTION, value) for value in (-0.0004, -0.0, 0.0004, -0.0006, 0.0006)]
    assert differences == ["0.0", "0.0", "0.0", "−0.1", "+0.1"]


def test_a_text_table_aligns_wide_letters_and_drops_control_characters():
    columns = [Column("method", ["舰船", "a\x1b[2Jb"], is_text=True), Column("AP", ["5.0", "65.4"])]
    assert text_lines(columns) == ["method    AP", "舰船     5.0", "a [2Jb  65.4"]


@pytest.mark.parametrize("task", TASKS.values(), ids=TASKS)
def test_a_reports_tables_hold_every_metric_and_count_in_80_columns(demo, task):
    sample = task.sample(demo)
    tables = report_tables(evaluate(sample, demo, task.name, bootstrap=20).to_dict())
    headings = [column.heading for table in tables for column in table[1:]]
    assert sorted(headings) == sorted([*task.metrics, "95% interval", *(count.key for count in task.counts)])
    assert max(len(line) for table in tables for line in text_lines(table)) <= 80
    verdicts = comparison_table(compare(sample, sample, demo, task.name, bootstrap=20).to_dict())[-1]
    assert set(verdicts.cells) == {"cannot tell", "too few images"}


@pytest.mark.parametrize(
    ("name", "escaped"),
    [
        ("[1] Net*", "{[}1{]} Net{*}"),
        ("a---b", "a-{}-{}-b"),
        (r"\input{x}", r"\textbackslash{}input\{x\}"),
        ("^^5c $#~", r"\textasciicircum{}\textasciicircum{}5c \$\#\textasciitilde{}"),
    ],
)
def test_latex_reads_nothing_as_markup(name, escaped):
    assert LATEX.escape(name) == escaped
