"""Installs the last commit into new environments, from a wheel and from a git URL, and uses it.

It downloads the dependencies, so it is not among the tests: `make check-install` runs it.
With SSDD_TEST_DATA and SSDD_TEST_PREDICTIONS it scores a real file, and otherwise the demo's sample.
"""

import json
import os
import re
import socket
import subprocess
import tempfile
import venv
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from urllib.request import ProxyHandler, build_opener

# With a host, since older pips take no `NAME @ git+file:///PATH`.
REPOSITORY = Path(__file__).resolve().parents[2].as_uri().replace("file://", "git+file://localhost")
UNWANTED = re.compile(r"django|torch|opencv|celery|scipy", re.IGNORECASE)
SITE_VARIABLES = ("SSDD_", "DATABASE_URL", "REDIS_URL", "EMAIL_", "S3_", "PYTHONPATH")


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
        return subprocess.Popen(command, env=env, cwd=self.folder, stdout=subprocess.PIPE, text=True)

    def run(self, program: str, *arguments: object, **variables: str) -> str:
        process = self.start(program, *arguments, **variables)
        output, _ = process.communicate()
        assert process.returncode == 0, f"{program} {arguments} failed:\n{output}"
        return output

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
            assert any(line.startswith("Serving") for line in process.stdout or ()), "the site did not start"
            yield f"http://127.0.0.1:{port}"
        finally:
            process.terminate()


def check(source: str, folder: Path) -> None:
    base, server = Environment(folder / "base"), Environment(folder / "server")
    base.pip("install", f"ssdd-benchmark @ {source}")
    server.pip("install", f"ssdd-benchmark[server] @ {source}")
    installed = [package["name"] for package in json.loads(base.pip("list", "--format", "json"))]
    assert not list(filter(UNWANTED.search, installed)), installed
    print("  the base install:", ", ".join(installed))

    real = os.environ.get("SSDD_TEST_DATA") and os.environ.get("SSDD_TEST_PREDICTIONS")
    demo = "from ssdd_eval.datasets import write_demo; print(write_demo('.').resolve())"
    data = os.environ["SSDD_TEST_DATA"] if real else base.run("python", "-c", demo).strip()
    with serving(server, data) as url:
        for page in ("/", "/admin/login/", "/api/v1/docs"):
            styles = re.findall(r'href="(/static/[^"]+\.css)[?"]', get(url + page).decode())
            assert styles and all(get(url + style) for style in styles), f"{page} has no styles"
        if real:
            file = Path(real, "real/json/bbox_ultralytics.json")
        else:
            file = folder / "sample.json"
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


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        Environment(folder / "builder").pip("wheel", "--no-deps", "--wheel-dir", folder, REPOSITORY)
        (wheel,) = folder.glob("*.whl")
        for name, source in (("git", REPOSITORY), ("wheel", wheel.as_uri())):
            print(f"From {source}", flush=True)
            check(source, folder / name)


if __name__ == "__main__":
    main()
