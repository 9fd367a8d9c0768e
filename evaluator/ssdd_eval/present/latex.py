"""Tables for a paper. They need booktabs, and names outside Latin-1 need XeLaTeX or LuaLaTeX."""

import re
from collections.abc import Iterable, Sequence

from .tables import Column

ESCAPES = str.maketrans(
    {
        **{sign: "\\" + sign for sign in "%_&{}#$"},
        # At the start of a row, the line break before it would take these for its own options.
        **{sign: "{" + sign + "}" for sign in "[]*"},
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "`": r"\textasciigrave{}",
        '"': r"\texttt{\char34}",
    }
)


def escape(text: str) -> str:
    escaped = " ".join(text.split()).translate(ESCAPES)
    return re.sub("-(?=-)", "-{}", escaped)  # LaTeX would join hyphens into a dash


def rows(columns: Sequence[Column]) -> list[str]:
    """A line for each row. The cells must be LaTeX already: `escape` text, and write numbers in LATEX."""
    return [_row(cells) for cells in zip(*(column.cells for column in columns), strict=True)]


def _row(cells: Iterable[str]) -> str:
    return " & ".join(cells) + r" \\"


def table(caption: str, columns: Sequence[Column], body: Iterable[str]) -> str:
    """The columns give the headings and the alignment. `body` is some or all of their `rows`."""
    alignment = "".join("l" if column.is_text else "r" for column in columns)
    lines = [
        r"% Needs \usepackage{booktabs}. For names in Chinese, add \usepackage{ctex} and run XeLaTeX.",
        r"\begin{table*}",
        r"\centering",
        rf"\caption{{{caption}}}",
        rf"\begin{{tabular}}{{{alignment}}}",
        r"\toprule",
        _row(column.heading for column in columns),
        r"\midrule",
        *body,
        r"\bottomrule",
        r"\end{tabular}",
        r"\end{table*}",
    ]
    return "\n".join(lines) + "\n"
