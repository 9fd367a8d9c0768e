"""LaTeX compiles as it is, fits the page, and stays legible."""

import re

import pytest

from ssdd_eval import TASKS
from ssdd_eval.present import latex_text
from ssdd_eval.present.board_table import BoardRow, board_cells, board_latex, entry_row
from ssdd_eval.present.latex_text import escape
from ssdd_eval.present.method_table import make_table
from ssdd_eval.present.table_columns import every_column
from tests.pdflatex import compile_tables
from tests.present.made_up import method

BBOX = TASKS["bbox"]
METRICS = (BBOX.ranking_metric, *BBOX.board_columns["coco"])
PROVENANCE = {"labels": "0123456789abcdef", "protocol": 2}
NAMES = [
    "α-IoU ×2 – R² (k₁ = −2)",
    "Müller, Dvořák, Łukasz, Nguyễn, Wałęsa",
    "舰船检测 Сеть 🚢",
    r"[1] *50% a_b & \end{table} #$^~ <|> `x` --",
    "Faster R-CNN with ResNet-50, a feature pyramid, deformable convolutions and multi-scale training",
    "W" * 100,
    "舰" * 100,
]
# Each table's type size after shrinking goes to the log.
MEASURE_TYPE = r"""\makeatletter\let\shrink\resizebox
\renewcommand\resizebox[3]{\sbox0{#3}\typeout{type \f@size,\the\wd0,\the\linewidth}%
\shrink{#1}{#2}{\usebox0}}\makeatother
"""


def seeded(names, task="bbox", **details):
    scores = (0.4 + 0.01 * (at % 50) for at in range(len(names)))
    return [method(n, s, s + 0.011, task=task, **details) for n, s in zip(names, scores, strict=True)]


def board(names, metrics=METRICS, **caption):
    means, sd = ({metric.key: value for metric in metrics} for value in (0.654, 0.012))
    rows = [
        BoardRow(at + 1, n, f"user_{at}", 3, means, sd, (0.6, 0.7), at == 1) for at, n in enumerate(names)
    ]
    return board_latex(
        metrics, board_cells(metrics, rows), title="BBox-SSDD", provenance=PROVENANCE, **caption
    )


def every_sign():
    letters = "".join(
        chr(code) for code in (*range(0x21, 0x250), *range(0x370, 0x400), *range(0x2000, 0x20A0))
    )
    return "\\raggedright " + " ".join(map(escape, letters + "".join(latex_text.SIGNS))) + "\\par"


def test_tables_of_every_shape_fit_the_page_in_legible_type(tmp_path):
    usual = ["YOLOX", "Faster R-CNN with FPN", "Ours"]
    rbox = TASKS["rbox"]
    tables = [
        *(make_table(task, seeded(usual, task.name)).latex() for task in TASKS.values()),
        make_table(BBOX, seeded(usual, parameters=25.3, gflops=120.5, fps=48), against=0).latex(),
        make_table(BBOX, seeded(NAMES)).latex(),
        make_table(BBOX, seeded(NAMES), against=NAMES[5], title=NAMES[3]).latex(label="α 1"),
        make_table(
            rbox, seeded(usual, "rbox"), list(every_column(rbox, ["all", "dense_berthed"])), 0
        ).latex(),
        make_table(BBOX, seeded([f"Net {number}" for number in range(25)]), against=0).latex(),
        board([*usual, "Ours"], size_edges=(1024, 9216), filters='search "α_%"', absent_leader=NAMES[2]),
        board(NAMES, (rbox.ranking_metric, *rbox.board_columns["coco"])),
        board([]),
        board([f"Net {number}" for number in range(2000)], METRICS[:1]),
    ]
    rows = [entry_row("BBox-SSDD", name, METRICS[:1], {"AP": 0.654}) for name in NAMES]
    own_table = "\n".join([r"\noindent\tiny\begin{tabular}{lr}", *rows, r"\end{tabular}\par\normalsize"])
    for pdf in compile_tables([MEASURE_TYPE, *tables, own_table, every_sign()], tmp_path).values():
        log = pdf.with_suffix(".log").read_text(errors="replace")
        measured = [map(float, found) for found in re.findall(r"type (\S+),(\S+)pt,(\S+)pt", log)]
        sizes = [size * min(1, line / width) for size, width, line in measured]
        assert len(sizes) >= len(tables)
        assert min(sizes) >= 6.5


def test_names_are_wrapped_to_keep_a_usual_table_in_one_block():
    names = ["Faster R-CNN with FPN", "Small-ship YOLOX (nano)", "Ours"]
    assert make_table(BBOX, seeded(names)).latex().count("Method &") == board(names).count("Method &") == 1
    assert names[0] in make_table(BBOX, seeded(names)).latex(width=516)


def test_a_long_table_loses_no_row_and_has_one_caption():
    table = board([f"Net {number}" for number in range(100)])
    assert re.findall(r"& Net (\d+)", table) == [str(number) for number in range(100)]
    assert (table.count(r"\caption"), table.count(r"\begin{table*}")) == (1, 1 + table.count("continued"))


def test_a_boards_caption_says_what_was_left_out_and_what_the_marks_mean():
    table = board(["Net", "Net", "Other"], filters="no extra data", absent_leader="Best (AP 70.1)")
    caption = next(line for line in table.splitlines() if line.startswith(r"\caption"))
    for words in (
        "standard deviation",
        "dagger",
        "no extra data",
        "leader, Best (AP 70.1)",
        "01234567, protocol 2",
    ):
        assert words in caption
    assert re.findall(r"(?m)^\d & (.*?) &", table) == [r"Net (user\_0)", r"Net (user\_1)$^\dagger$", "Other"]
    assert not re.search("dagger|filter|leader", board(["Net"]))


@pytest.mark.parametrize(
    ("name", "spelled"),
    [
        ("α-IoU ×2", r"$\alpha$-IoU $\times$2"),
        ("R²–k₁", r"R\textsuperscript{2}\textendash{}k\textsubscript{1}"),
        ("Mu\u0308ller, Martí", r"M\"{u}ller, Mart\'{\i}"),
        ("a\u200b\x00b\n\nc", "ab c"),
        ("舰船 ę", r"{\ifdefined\Umathchar 舰船\else ??\fi} {\ifdefined\Umathchar ę\else e\fi}"),
    ],
)
def test_signs_are_spelled_for_pdflatex_and_the_rest_is_kept_for_xelatex(name, spelled):
    assert escape(name) == spelled


def test_the_first_lines_name_the_packages():
    plain, chinese = (board([name]).split(r"\begin{table*}")[0] for name in ("α", "舰船"))
    assert plain == "% Needs \\usepackage{booktabs,graphicx}.\n"
    assert chinese.startswith(plain) and "ctex" in chinese
