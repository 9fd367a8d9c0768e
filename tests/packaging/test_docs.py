"""Runs the examples of the README and the docs. docs/development.md says what they can count on."""

import os
import re
import shutil
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

import pytest

from ssdd_client.cli import ssdd
from ssdd_eval.datasets import sample_predictions
from ssdd_eval.tasks import TASKS
from tests.needs import need
from tests.server.processes import Site

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
BLOCK = re.compile(
    r"^(?: *<!-- not run: ([^\n]+) -->\n+)?( *)```(\w*)\n(.*?)^\2```$", re.MULTILINE | re.DOTALL
)
LOCAL_SITE = "http://127.0.0.1:8000"
BEYOND_THE_FOLDER = re.compile(r"\b(make|pip|docker|sudo|systemctl|crontab|ssdd-server (serve|worker))\s")
RUNNERS = {"sh": ["bash", "-exo", "pipefail", "-c"], "python": [sys.executable, "-c"]}


class Block(NamedTuple):
    exempt: bool
    language: str
    code: str


def blocks(page):
    return [
        Block(bool(reason), language, re.sub(rf"(?m)^{indent}", "", code))
        for reason, indent, language, code in BLOCK.findall(page.read_text(encoding="utf-8"))
    ]


def script(page, language):
    return "".join(block.code for block in blocks(page) if block.language == language and not block.exempt)


def pages(chosen):
    return pytest.mark.parametrize("page", chosen, ids=[page.name for page in chosen])


@pytest.fixture(scope="module")
def site(demo_path):
    with Site(SSDD_DATA=demo_path, SSDD_DAILY_QUOTA=1000) as site:
        site.reader = site.token("reader")
        yield site


@pytest.fixture
def folder(tmp_path, demo, demo_path):
    """The files that examples name."""
    folder = tmp_path / "reader"
    folder.mkdir()
    samples = {
        "predictions": ("bbox", 0),
        "baseline": ("bbox", 1),
        "rotated": ("rbox", 0),
        "masks": ("segm", 0),
    }
    for name, (task, seed) in samples.items():
        (folder / f"{name}.json").write_bytes(sample_predictions(demo, task, seed))
    labels = TASKS["bbox"].export(demo, tmp_path / "export", "yolo") / "labels/test"
    for file in labels.rename(folder / "labels").iterdir():
        file.write_text(file.read_text().replace("\n", " 0.9\n"))
    (folder / "harbour.txt").write_text("\n".join(demo.test.names[:5]))
    (folder / "Official-SSDD-OPEN").symlink_to(demo_path)
    return folder


@pages([page for page in PAGES if any(script(page, language) for language in RUNNERS)])
def test_the_examples_run(page, site, folder):
    env = site.env | {
        "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
        "SSDD_URL": site.url,
        "SSDD_TOKEN": site.reader,
        "SSDD_LOGINS": str(folder / ".logins"),
        "no_proxy": "127.0.0.1",
    }
    for language, runner in RUNNERS.items():
        if not (code := script(page, language).replace(LOCAL_SITE, site.url)):
            continue
        assert set(re.findall(r"\w+://[\w.:@-]+", code)) <= {site.url}, (
            "an example may call only the test's site"
        )
        assert language != "sh" or not BEYOND_THE_FOLDER.search(re.sub(r"(?m)#.*", "", code)), (
            "mark the block <!-- not run: REASON -->"
        )
        need(shutil.which("bash"), "bash is not installed")
        need("ssdd-baseline " not in code or find_spec("torch"), "the detector's extra is not installed")
        need("curl " not in code or shutil.which("curl"), "curl is not installed")
        done = subprocess.run(
            [*runner, code], cwd=folder, env=env, input="", capture_output=True, text=True, timeout=300
        )
        assert done.returncode == 0, done.stdout[-2000:] + done.stderr[-4000:]


@pages(PAGES)
def test_the_examples_that_are_not_run_are_well_formed(page):
    for block in blocks(page):
        assert block.language not in ("", "bash", "shell", "console", "py"), (
            f"say sh, python or text: {block.code}"
        )
        if block.exempt and block.language == "python":
            compile(block.code, page.name, "exec")
        elif block.exempt and block.language == "sh":
            need(shutil.which("bash"), "bash is not installed")
            subprocess.run(["bash", "-n"], input=block.code, text=True, check=True)


@pages(PAGES)
def test_the_commands_options_and_links_that_a_page_names_exist(page):
    text = page.read_text(encoding="utf-8").replace("\\\n", " ")
    for name, rest in re.findall(r"(?m)(?:^|`|bin/)ssdd ([a-z]+)([^`|#&\n]*)", text):
        assert name in ssdd.commands
        known = {
            flag for option in ssdd.commands[name].params for flag in option.opts + option.secondary_opts
        }
        assert set(re.findall(r"(?<= )--[a-z-]+", rest)) <= known | {"--help"}, f"ssdd {name}{rest}"
    for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", text):
        target = page.parent / file if file else page
        assert target.exists(), f"the link to {file} is broken"
        if anchor:
            headings = re.findall(r"(?m)^#+ (.+)", target.read_text(encoding="utf-8"))
            assert anchor in [
                re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings
            ]
