"""Table rows for a paper. They need booktabs, and names outside Latin-1 need XeLaTeX or LuaLaTeX."""

from collections.abc import Iterable, Sequence

from . import names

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
    return " ".join(text.split()).translate(ESCAPES).replace("--", "-{}-").replace("--", "-{}-")


def heading(metric: str) -> str:
    name, subscript = names.metric_parts(metric)
    return rf"{name}\textsubscript{{{subscript}}}" if subscript else name


def number(value: float | None) -> str:
    return "--" if value is None else names.percent(value)


def interval(ends: Sequence[float] | None) -> str:
    return f"{number(ends[0])}--{number(ends[1])}" if ends else "--"


def row(cells: Iterable[str]) -> str:
    return " & ".join(cells) + r" \\"


def table(caption: str, alignment: str, headings: Iterable[str], rows: Iterable[str]) -> str:
    lines = [
        r"% Needs \usepackage{booktabs}. For names in Chinese, add \usepackage{ctex} and run XeLaTeX.",
        r"\begin{table*}",
        r"\centering",
        rf"\caption{{{caption}}}",
        rf"\begin{{tabular}}{{{alignment}}}",
        r"\toprule",
        row(headings),
        r"\midrule",
        *rows,
        r"\bottomrule",
        r"\end{tabular}",
        r"\end{table*}",
    ]
    return "\n".join(lines) + "\n"
