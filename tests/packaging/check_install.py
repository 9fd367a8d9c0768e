"""Installs the last commit into new environments, and uses it: each extra alone, with the newest versions
of its dependencies and with the lowest that pyproject.toml allows, and from a git URL as well as a wheel.

It downloads the dependencies, so it is not among the tests: `make check-install` runs it.
With SSDD_TEST_DATA and SSDD_TEST_PREDICTIONS it scores a real file, and otherwise the demo's sample.
The arguments are what to install for PyTorch. With none, the detector's extra is left out.
"""

import json
import os
import re
import socket
import subprocess
import sys
import tempfile
import venv
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from urllib.request import ProxyHandler, build_opener

ROOT = Path(__file__).resolve().parents[2]
# With a host, since older pips take no `NAME @ git+file:///PATH`.
REPOSITORY = ROOT.as_uri().replace("file://", "git+file://localhost")
UNWANTED = re.compile(r"django|torch|opencv|celery|scipy", re.IGNORECASE)
SITE_VARIABLES = ("SSDD_", "DATABASE_URL", "REDIS_URL", "EMAIL_", "S3_", "PYTHONPATH")
WRITE_DEMO = "from ssdd_eval.datasets import write_demo; print(write_demo('.').resolve())"


class Environment:
    def __init__(self, folder: Path) -> None:
        venv.create(folder, with_pip=True)
        self.folder = folder
        inherited = {name: value for name, value in os.environ.items() if not name.startswith(SITE_VARIABLES)}
        self.variables = inherited | {
            "SSDD_HOME": str(folder / "home"),
            "SSDD_LOGINS": str(folder / "logins"),
        }

    def start(self, program: str, *arguments: object, **variables: str) -> subprocess.Popen[str]:
        command = [self.folder / "bin" / program, *map(str, arguments)]
        env = self.variables | variables
        with (self.folder / "log").open("a") as log:
            return subprocess.Popen(
                command, env=env, cwd=self.folder, stdout=subprocess.PIPE, stderr=log, text=True
            )

    def run(self, program: str, *arguments: object, **variables: str) -> str:
        process = self.start(program, *arguments, **variables)
        output, _ = process.communicate()
        assert process.returncode == 0, f"{program} {arguments} failed:\n{output[-3000:]}{self.log()}"
        return output

    def log(self) -> str:
        return (self.folder / "log").read_text()[-3000:]

    def pip(self, *arguments: object) -> str:
        return self.run("pip", "--disable-pip-version-check", *arguments)


def get(url: str) -> bytes:
    with build_opener(ProxyHandler({})).open(url, timeout=60) as response:
        return response.read()


@contextmanager
def serving(server: Environment, data: str) -> Iterator[str]:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = str(probe.getsockname()[1])
    with server.start("ssdd-server", "serve", PORT=port, SSDD_DATA=data) as process:
        try:
            assert any(line.startswith("Serving") for line in process.stdout or ()), server.log()
            yield f"http://127.0.0.1:{port}"
        finally:
            process.terminate()


def check_base_and_server(base: Environment, server: Environment) -> None:
    installed = [package["name"] for package in json.loads(base.pip("list", "--format", "json"))]
    assert not list(filter(UNWANTED.search, installed)), installed
    print("  the base install:", ", ".join(installed))

    real = os.environ.get("SSDD_TEST_DATA") and os.environ.get("SSDD_TEST_PREDICTIONS")
    data = os.environ["SSDD_TEST_DATA"] if real else base.run("python", "-c", WRITE_DEMO).strip()
    with serving(server, data) as url:
        for page in ("/", "/admin/login/", "/api/v1/docs"):
            styles = re.findall(r'href="(/static/[^"]+\.css)[?"]', get(url + page).decode())
            assert b"".join(get(url + style) for style in styles), f"{page} has no styles"
        if real:
            file = Path(real, "real/json/bbox_ultralytics.json")
        else:
            file = base.folder / "sample.json"
            file.write_bytes(get(f"{url}/samples/demo/bbox.json"))
        given = [file, "--task", "bbox", "--json"]
        report = json.loads(base.run("ssdd", "score", *given, "--data", data))
        token = server.run("ssdd-server", "create_token", "ada").strip()
        entry = json.loads(
            base.run("ssdd", "submit", *given, "--method", "Net", "--public", SSDD_URL=url, SSDD_TOKEN=token)
        )
        assert entry["report"] == report
        board = json.loads(base.run("ssdd", "leaderboard", "--json", SSDD_URL=url))["entries"]
        assert entry["id"] in [row["id"] for row in board]
        print(f"  {file.name} scores AP {entry['AP']:.4f} offline and on the site, whose styles load")
        print("  the board:", ", ".join(row["method"] for row in board))


def check_baselines(detector: Environment) -> None:
    data = ["--data", detector.run("python", "-c", WRITE_DEMO).strip()]
    detector.run("ssdd-baseline", "train", *data, "--out", "run", "--steps", 3)
    detector.run("ssdd-baseline", "predict", *data, "--weights", "run", "--out", "run")
    detector.run("ssdd-baseline", "predict", *data, "--out", "shipped", "--draw")
    report = json.loads(detector.run("ssdd", "score", "shipped/bbox.json", "--task", "bbox", *data, "--json"))
    print(f"  [baselines] trains, and the shipped weights score AP {report['subsets']['all']['AP']:.4f}")


def check_test(tester: Environment) -> None:
    pytest = ["pytest", "--quiet", "-p", "no:cacheprovider"]
    tester.run(*pytest, "--collect-only", ROOT / "tests")
    summary = tester.run(
        *pytest, ROOT / "tests/server/test_upload.py", ROOT / "tests/evaluator/test_geometry.py"
    )
    print("  [test] collects every test; of two files,", summary.splitlines()[-1])


def check_bench(timer: Environment) -> None:
    assert "hotcoco" in timer.run("python", ROOT / "benchmarks/scoring.py", "bbox")
    print("  [bench] times the scorer beside its peers")


def lowest_versions(wheel: Path) -> list[str]:
    with zipfile.ZipFile(wheel) as archive:
        (name,) = (name for name in archive.namelist() if name.endswith(".dist-info/METADATA"))
        metadata = archive.read(name).decode()
    bounds = re.findall(r"^Requires-Dist: ([\w.-]+).*?>=([\d.]+)", metadata, re.MULTILINE)
    return [f"{package}=={version}" for package, version in sorted(set(bounds))]


def check(source: str, pins: list[str], extras: list[str]) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        constraints = Path(scratch, "constraints.txt")
        constraints.write_text("\n".join(pins))

        def install(extra: str) -> Environment:
            environment = Environment(Path(scratch, extra or "base"))
            environment.pip("install", "--constraint", constraints, f"ssdd-benchmark[{extra}] @ {source}")
            return environment

        check_base_and_server(install(""), install("server"))
        checks = {"baselines": check_baselines, "test": check_test, "bench": check_bench}
        for extra in extras:
            checks[extra](install(extra))


def main(torch: list[str]) -> None:
    detector = ["baselines"] if torch else []
    with tempfile.TemporaryDirectory() as scratch:
        Environment(Path(scratch, "builder")).pip("wheel", "--no-deps", "--wheel-dir", scratch, REPOSITORY)
        (wheel,) = Path(scratch).glob("*.whl")
        print("From a git URL", flush=True)
        check(REPOSITORY, [], [])
        print("From the wheel, with the newest versions", flush=True)
        check(wheel.as_uri(), torch, [*detector, "test", "bench"])
        if sys.version_info >= (3, 12):
            sys.exit(
                "The lowest versions were not tried: some have no builds for this Python. Use 3.10 or 3.11."
            )
        lowest = lowest_versions(wheel)
        print("From the wheel, with", ", ".join(lowest), flush=True)
        check(wheel.as_uri(), lowest, detector)


if __name__ == "__main__":
    main(sys.argv[1:])
