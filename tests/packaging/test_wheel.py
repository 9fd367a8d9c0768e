import zipfile
from pathlib import Path

import pytest
from hatchling.builders.wheel import WheelBuilder
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

ROOT = Path(__file__).parents[2]
PACKAGES = {"ssdd_eval", "ssdd_server", "ssdd_baselines", "ssdd_client"}


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    (path,) = WheelBuilder(str(ROOT)).build(
        directory=str(tmp_path_factory.mktemp("dist")), versions=["standard"]
    )
    with zipfile.ZipFile(path) as archive:
        yield archive


def test_it_installs_only_prefixed_names(wheel):
    names = {name.partition("/")[0] for name in wheel.namelist()}
    assert {name for name in names if not name.endswith(".dist-info")} == PACKAGES


def test_it_carries_every_file_of_the_packages(wheel):
    files = {
        file.relative_to(package.parent).as_posix()
        for package in ROOT.glob("[a-z]*/ssdd_*/")
        if package.name in PACKAGES
        for file in package.rglob("*.*")
        if file.is_file() and file.suffix != ".pyc" and not file.name.startswith(".")
    }
    assert {".html", ".css", ".js", ".svg", ".json", ".typed"} <= {Path(file).suffix for file in files}
    assert "ssdd_server/migrations/0001_initial.py" in files
    assert files - set(wheel.namelist()) == set()


def test_the_base_install_is_small_and_caps_no_version():
    needs = [Requirement(line) for line in WheelBuilder(str(ROOT)).metadata.core.dependencies]
    assert {need.name for need in needs} == {
        "click",
        "httpx",
        "msgspec",
        "numpy",
        "pillow",
        "pycocotools",
        "pyyaml",
        "shapely",
        "zlib-ng",
    }
    assert {bound.operator for need in needs for bound in need.specifier} == {">="}


def test_requirements_txt_pins_what_the_server_needs():
    project = WheelBuilder(str(ROOT)).metadata.core
    lines = (ROOT / "requirements.txt").read_text().splitlines()
    pins = [Requirement(line) for line in lines if not line.startswith("#")]
    for need in map(Requirement, project.dependencies + project.optional_dependencies["server"]):
        versions = [
            bound.version
            for pin in pins
            if pin.name == canonicalize_name(need.name)
            for bound in pin.specifier
        ]
        assert versions and all(map(need.specifier.contains, versions)), f"{need}: run `make requirements`"
