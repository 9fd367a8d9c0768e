"""Figures as files: fit for a publisher, the same each time, and true to users' text."""

import io
import pickle
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from itertools import combinations
from xml.etree import ElementTree

import matplotlib
import pytest
from PIL import Image

from ssdd_eval import SSDDError, draw, plot
from ssdd_eval.present.figures import MEDIA_TYPES
from ssdd_eval.present.figures.rendering import laid_out
from ssdd_eval.present.figures.rendering.fonts import font_for
from tests.needs import need
from tests.pdflatex import compile_tables

pytestmark = pytest.mark.filterwarnings("ignore:.*(test images have detections|is also a run of)")

ODD_NAMES = ["_hidden", "$x_1$ and $", r"a\b \alpha", "α-IoU", "<!-- & -->"]
LONG_NAME = "Cascade R-CNN with a Swin-T backbone"
CHINESE = "舰船检测"


@pytest.fixture
def rows(sample_report):
    return lambda names: {name: sample_report("bbox", seed % 3) for seed, name in enumerate(names)}


def test_a_pdf_embeds_truetype_keeps_names_as_text_and_goes_into_pdflatex(rows, demo, tmp_path):
    need(shutil.which("pdffonts"), "poppler's pdffonts is not installed")
    need(not font_for(CHINESE)[1], "no font with Chinese is installed")
    named = rows([*ODD_NAMES, CHINESE])
    for name, figure in {"curves": plot(named), "images": draw(named, demo, worst=1, width=7.16)}.items():
        data, warnings = figure.render("pdf")
        (tmp_path / f"{name}.pdf").write_bytes(data)
        fonts, text = (
            subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True)
            for command in (["pdffonts", f"{name}.pdf"], ["pdftotext", f"{name}.pdf", "-"])
        )
        (font,) = fonts.stdout.splitlines()[2:]
        assert font.split()[1:5] == ["CID", "TrueType", "Identity-H", "yes"]
        assert [one for one in ODD_NAMES if one not in text.stdout] == []
        assert (warnings, fonts.stderr) == ([], "")
    figures = [rf"\noindent\includegraphics[width=\linewidth]{{{name}}}" for name in ("curves", "images")]
    compile_tables(figures, tmp_path, {"two-column": "twocolumn"})


@pytest.mark.parametrize(("methods", "width"), [(1, 2), (5, 3.5), (12, 3.5)])
def test_all_text_is_7_points_on_the_sheet_and_clear_of_other_text(rows, demo, methods, width):
    named = rows([LONG_NAME, *(f"Method {number}" for number in range(1, methods))])
    for figure in (plot(named, iou=[0.5, 0.75], width=width), draw(named, demo, worst=1, width=width)):
        with laid_out(figure.content, width) as sheet:
            charts = [axes for axes in sheet.figure.axes if axes.axison]
            numbers = [text for axes in charts for text in axes.get_xticklabels() + axes.get_yticklabels()]
            texts = [text for text in sheet.figure.texts + numbers if text.get_text()]
            boxes = {text: text.get_window_extent().padded(-0.5) for text in texts}
        assert sheet.figure.get_figwidth() == width
        assert {text.get_fontsize() for text in texts} == {7}
        assert [
            text for text, box in boxes.items() if sheet.figure.bbox.count_contains(box.corners()) < 4
        ] == []
        assert [(a, b) for a, b in combinations(texts, 2) if boxes[a].overlaps(boxes[b])] == []
        assert LONG_NAME.replace(" ", "") in "".join(text.get_text() for text in texts).replace(" ", "")


def test_text_that_cannot_be_shown_is_marked_and_warned_of(rows, tmp_path):
    figure = plot(rows(["Net \U000f0123", "x" * 5000 + " v2", "two\tlines"]))
    with laid_out(figure.content, figure.width) as sheet:
        texts = [text.get_text() for text in sheet.figure.texts]
    assert {"Net [U+F0123]", "two lines"} <= set(texts)
    assert any(text.startswith("…") and text.endswith("x v2") for text in texts)
    with pytest.warns(UserWarning) as warned:
        figure.save(tmp_path / "figure.svg")
    no_font, too_long = (str(warning.message) for warning in warned)
    assert "No installed font" in no_font and "is cut short" in too_long


def test_the_bytes_are_the_same_in_threads_and_whatever_the_users_settings(rows, demo):
    figure = draw(rows(["<!-- & -->"]), demo, worst=1, width=2)
    first = {format: figure.render(format).data for format in MEDIA_TYPES}
    users = {"text.usetex": True, "pdf.fonttype": 3, "savefig.bbox": "tight", "image.origin": "lower"}
    with matplotlib.rc_context(users), ThreadPoolExecutor(3) as threads:
        again = list(threads.map(pickle.loads(pickle.dumps(figure)).render, MEDIA_TYPES))
        assert {key: matplotlib.rcParams[key] for key in users} == users
    assert [rendering.data for rendering in again] == list(first.values())
    assert b"Date" not in first["pdf"] and b"dc:date" not in first["svg"]
    assert ElementTree.fromstring(first["svg"]).get("width") == "144pt"
    assert Image.open(io.BytesIO(first["png"])).width == 1200


def test_a_file_that_cannot_be_written_is_refused_with_the_cause(rows, tmp_path, monkeypatch):
    figure = plot(rows(["Ours"]))
    with pytest.raises(SSDDError, match=r"as \.pdf, \.svg or \.png"):
        figure.save(tmp_path / "figure.eps")
    with pytest.raises(SSDDError, match="there is no folder"):
        figure.save(tmp_path / "absent/figure.pdf")
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    with pytest.raises(SSDDError, match="pip install matplotlib"):
        figure.save(tmp_path / "figure.pdf")
    assert list(tmp_path.iterdir()) == []


def test_only_rendering_loads_matplotlib_and_it_never_loads_pyplot():
    code = """if True:
        import sys, ssdd_eval, ssdd_client.cli
        assert "matplotlib" not in sys.modules
        import ssdd_eval.present.figures.rendering
        assert "matplotlib.pyplot" not in sys.modules
    """
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
