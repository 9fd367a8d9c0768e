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
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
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
    detector.run("ssdd-baseline", "export", "--out", "model.onnx")
    report = json.loads(detector.run("ssdd", "score", "shipped/bbox.json", "--task", "bbox", *data, "--json"))
    print(f"  [baselines] trains and exports; its weights score AP {report['subsets']['all']['AP']:.4f}")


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


def lowest_versions(tools: Environment, extra: str) -> str:
    """The lowest that fit together, and that have builds for this Python."""
    lowest = ["--resolution", "lowest-direct", "--only-binary", ":all:", "--no-annotate", "--no-header"]
    extras = ["--extra", extra] if extra else []
    return tools.run("uv", "pip", "compile", ROOT / "pyproject.toml", *extras, *lowest)


def check(source: str, pins: Callable[[str], str], extras: list[str]) -> None:
    """`pins` gives the constraints for an extra."""
    with tempfile.TemporaryDirectory() as scratch:

        def install(extra: str) -> Environment:
            environment = Environment(Path(scratch, extra or "base"))
            (constraints := environment.folder / "constraints.txt").write_text(pins(extra))
            environment.pip("install", "--constraint", constraints, f"ssdd-benchmark[{extra}] @ {source}")
            return environment

        check_base_and_server(install(""), install("server"))
        checks = {"baselines": check_baselines, "test": check_test, "bench": check_bench}
        for extra in extras:
            checks[extra](install(extra))


def main(torch: list[str]) -> None:
    detector = ["baselines"] if torch else []
    with tempfile.TemporaryDirectory() as scratch:
        tools = Environment(Path(scratch, "tools"))
        tools.pip("install", "uv")
        tools.pip("wheel", "--no-deps", "--wheel-dir", scratch, REPOSITORY)
        (wheel,) = Path(scratch).glob("*.whl")
        print("From the wheel, with the lowest versions", flush=True)
        check(wheel.as_uri(), partial(lowest_versions, tools), detector)
        print("From the wheel, with the newest versions", flush=True)
        check(wheel.as_uri(), lambda _: "\n".join(torch), [*detector, "test", "bench"])
        print("From a git URL", flush=True)
        check(REPOSITORY, lambda _: "", [])


if __name__ == "__main__":
    main(sys.argv[1:])
