"""Compiles tables as they are, in the layouts that papers use."""

import re
import shutil
import subprocess

from tests.needs import need

LAYOUTS = {"one-column": "", "two-column": "twocolumn"}  # options of the class `article`
FAULTS = re.compile(r"^(!.*|Overfull.*|LaTeX Warning: Float too large.*|Missing character.*)", re.MULTILINE)


def compile_tables(tables, folder, layouts=LAYOUTS):
    """Asserts that there is no error and that nothing leaves the page. Returns the PDFs, by layout."""
    need(shutil.which("pdflatex"), "pdflatex is not installed")
    body = "\nSome text.\n\\clearpage\n".join([*tables, ""])
    for name, options in layouts.items():
        preamble = rf"\documentclass[{options}]{{article}}\usepackage{{booktabs,graphicx}}"
        document = f"{preamble}\n\\begin{{document}}\n{body}\n\\end{{document}}\n"
        (folder / f"{name}.tex").write_text(document, encoding="utf-8")
        command = ["pdflatex", "-interaction=nonstopmode", "-no-shell-escape", f"{name}.tex"]
        status = subprocess.run(command, cwd=folder, capture_output=True, timeout=120).returncode
        log = (folder / f"{name}.log").read_text(errors="replace")
        assert (FAULTS.findall(log), status) == ([], 0), name
    return {name: folder / f"{name}.pdf" for name in layouts}
