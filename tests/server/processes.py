"""Real servers on 127.0.0.1, in throw-away folders. As context managers they leave nothing behind."""

import atexit
import hashlib
import json
import os
import secrets
import shutil
import signal
import socket
import sqlite3
import subprocess
import sys
import tempfile
import time
from contextlib import closing, suppress
from functools import cache, cached_property
from pathlib import Path

import httpx

from tests.needs import need

SITE_VARIABLES = ("SSDD_", "DATABASE_URL", "REDIS_URL", "EMAIL_", "S3_", "AWS_", "SECRET_KEY", "PORT")
SSDD_SERVER = (sys.executable, "-m", "ssdd_server")


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def wait_for(condition, seconds=60, what="the condition", pause=0.02):
    """Returns the condition's first true value."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"waited {seconds} s for {what}"
        time.sleep(pause)
    return value


def find_program(name):
    # Debian keeps PostgreSQL's server programs off the PATH.
    folders = [
        *os.get_exec_path(),
        *map(str, sorted(Path("/usr/lib/postgresql").glob("*/bin"), reverse=True)),
    ]
    program = shutil.which(name, path=os.pathsep.join(folders))
    need(program is not None, f"{name} is not installed")
    return program


class Server:
    stop_signal = signal.SIGTERM
    scratch = None  # where its folder is made; by default the temporary folder

    def __init__(self):
        self.folder = Path(tempfile.mkdtemp(prefix="ssdd-test-", dir=self.scratch))
        self.port = free_port()
        self.process = None

    def __enter__(self):
        try:
            self.start()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        self.stop()
        shutil.rmtree(self.folder, ignore_errors=True)

    def launch(self, command, **options):
        with (self.folder / "log").open("a") as log:
            self.process = subprocess.Popen(command, stdout=log, stderr=log, cwd=self.folder, **options)

        def up():
            assert self.process.poll() is None, self.log
            return self.ready()

        wait_for(up, what=f"{type(self).__name__} to start")

    def ready(self):
        return self.accepts_connections()

    def accepts_connections(self):
        with suppress(OSError), socket.create_connection(("127.0.0.1", self.port), 1):
            return True

    def stop(self, number=None):
        """Returns the exit code."""
        if self.process is None:
            return None
        self.process.send_signal(signal.SIGCONT)
        self.process.send_signal(number or self.stop_signal)
        try:
            return self.process.wait(20)
        finally:
            self.process.kill()

    @property
    def log(self):
        return (self.folder / "log").read_text()


class Redis(Server):
    def start(self):
        self.url = f"redis://127.0.0.1:{self.port}/0"
        self.launch(
            [find_program("redis-server"), "--bind", "127.0.0.1", "--port", str(self.port), "--save", ""]
        )


class Postgres(Server):
    stop_signal = signal.SIGQUIT  # without a checkpoint, as in a crash

    def __init__(self, *options):
        super().__init__()
        self.options = options

    def start(self):
        user = {"user": "nobody"} if os.geteuid() == 0 else {}  # PostgreSQL refuses to run as root
        data = self.folder / "data"
        if not data.exists():
            if user:
                shutil.chown(self.folder, **user)
            create = [
                find_program("initdb"),
                "-D",
                data,
                "-U",
                "ssdd",
                "-A",
                "trust",
                "-E",
                "UTF8",
                "--no-sync",
            ]
            subprocess.run(create, check=True, capture_output=True, cwd=self.folder, **user)
        options = ["-p", str(self.port), "-h", "127.0.0.1", "-k", "", *self.options]
        self.launch([find_program("postgres"), "-D", data, *options], **user)

    def ready(self):
        import psycopg

        with suppress(psycopg.OperationalError), psycopg.connect(self.url("postgres")):
            return True

    def url(self, database):
        return f"postgres://ssdd@127.0.0.1:{self.port}/{database}"

    def new_database(self, template="template1"):
        """The DATABASE_URL of an empty one."""
        import psycopg

        name = f"site{time.monotonic_ns()}"
        with psycopg.connect(self.url("postgres"), autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name} TEMPLATE {template}")
        return self.url(name)

    def migrated_database(self):
        """The same with the site's tables. Copying them is many times faster than migrating."""
        return self.new_database(self.migrated_template)

    @cached_property
    def migrated_template(self):
        url = self.new_database()
        site = Site(DATABASE_URL=url)
        site.manage("migrate")
        site.__exit__()
        return url.rpartition("/")[2]


class Minio(Server):
    """An S3 server. `variables` are those of a site that keeps its files in it."""

    def start(self):
        key, secret, address = "ssdd-test", "ssdd-test-secret", f"127.0.0.1:{self.port}"
        self.url = f"http://{address}"
        self.variables = {
            "S3_BUCKET": "ssdd",
            "S3_ENDPOINT_URL": self.url,
            "AWS_ACCESS_KEY_ID": key,
            "AWS_SECRET_ACCESS_KEY": secret,
        }
        self.bucket = self.folder / "data/ssdd"
        self.bucket.mkdir(parents=True, exist_ok=True)
        env = {"MINIO_ROOT_USER": key, "MINIO_ROOT_PASSWORD": secret, "HOME": str(self.folder)}
        env |= {"MINIO_BROWSER": "off", "MINIO_UPDATE": "off"}
        self.launch([find_program("minio"), "server", "--quiet", "--address", address, "data"], env=env)

    def ready(self):
        with suppress(httpx.TransportError):
            return httpx.get(f"{self.url}/minio/health/cluster", trust_env=False).status_code == 200


@cache
def migrated_sqlite():
    site = Site()
    atexit.register(site.__exit__)
    site.manage("migrate")
    return site.home / "db.sqlite3"


class Site(Server):
    """`ssdd-server serve` on a new home. Keywords are its environment: Site(SSDD_DATA=path, REDIS_URL=…).

    To save time, a home of its own starts with SQLite's tables made, unless `migrated` is false.
    """

    def __init__(self, *arguments, program=SSDD_SERVER, port=None, migrated=True, **variables):
        super().__init__()
        elsewhere = any(variables.get(name) for name in ("DATABASE_URL", "SSDD_HOME", "PYTHONPATH"))
        self.migrated = migrated and not elsewhere
        self.port = port or self.port
        self.program = program
        self.arguments = arguments or ("serve",)
        self.url = f"http://127.0.0.1:{self.port}"
        inherited = {name: value for name, value in os.environ.items() if not name.startswith(SITE_VARIABLES)}
        own = {"SSDD_HOME": self.folder / "home", "PORT": self.port, "SSDD_PROCESSES": 2, **variables}
        own.setdefault("SSDD_RUN_REFERENCES", "false")  # minutes of CPU time on the real dataset
        own.setdefault("SSDD_MODEL_NICENESS", 0)  # or other tests would starve a model
        own["AWS_EC2_METADATA_DISABLED"] = "true"  # boto3 must look for credentials nowhere else
        inherited.pop("PYTHONDONTWRITEBYTECODE", None)  # or every command would compile our code again
        self.env = inherited | {name: str(value) for name, value in own.items()}
        self.home = Path(self.env["SSDD_HOME"])
        limits = httpx.Limits(keepalive_expiry=1)  # gunicorn closes an idle connection after 2 s
        self.http = httpx.Client(base_url=self.url, timeout=60, trust_env=False, verify=False, limits=limits)

    def __exit__(self, *_):
        self.http.close()
        super().__exit__()

    def start(self):
        if self.migrated and not self.home.exists():
            self.home.mkdir(mode=0o700)
            shutil.copy(migrated_sqlite(), self.home)
        self.starts_before = len(self.events("started")) if self.process else 0
        self.launch([*self.program, *self.arguments], env=self.env)

    def ready(self):
        started = len(self.events("started")) > self.starts_before
        return started and (self.arguments[0] != "serve" or self.http.get("/healthz") is not None)

    def events(self, message):
        """The log's records with this message."""
        whole_lines = self.log.split("\n")[:-1]
        records = [json.loads(line) for line in whole_lines if line.startswith("{")]
        return [record for record in records if record["message"] == message]

    def manage(self, *arguments, check=True):
        command = [*self.program, *map(str, arguments)]
        done = subprocess.run(command, env=self.env, capture_output=True, text=True, timeout=600)
        assert done.returncode == 0 or not check, done.stderr
        return done

    def query(self, sql):
        """Rows straight from the site's database."""
        import psycopg

        url, file = self.env.get("DATABASE_URL"), self.home / "db.sqlite3"
        with closing(psycopg.connect(url) if url else sqlite3.connect(file, timeout=30)) as db, db:
            return db.execute(sql).fetchall()

    def token(self, user):
        """What `create_token` does, without the seconds that it takes to start."""
        secret = f"ssdd_{secrets.token_urlsafe()}"
        digest = hashlib.sha256(secret.encode()).hexdigest()
        self.query(
            "INSERT INTO auth_user (username, password, first_name, last_name, email, is_active, is_staff, "
            f"is_superuser, date_joined) VALUES ('{user}', '!', '', '', '', TRUE, FALSE, FALSE, "
            "CURRENT_TIMESTAMP) ON CONFLICT DO NOTHING RETURNING id"
        )
        self.query(
            "INSERT INTO ssdd_token (user_id, name, prefix, sha256, created_at) "
            f"SELECT id, 'test', '{secret[:10]}', '{digest}', CURRENT_TIMESTAMP FROM auth_user "
            f"WHERE username = '{user}' RETURNING id"
        )
        return secret

    def upload(self, token, data, task="bbox", method="MyNet", key=None, **fields):
        headers = {"Authorization": f"Bearer {token}"} | ({"Idempotency-Key": key} if key else {})
        fields = {"task": task, "method": method, **fields}
        return self.http.post("/api/v1/submissions", data=fields, files={"file": data}, headers=headers)

    def entry(self, token, id):
        return self.http.get(f"/api/v1/submissions/{id}", headers={"Authorization": f"Bearer {token}"}).json()

    def finished(self, token, id, seconds=60):
        """The entry, once it is scored or has failed."""

        def ended():
            entry = self.entry(token, id)
            return entry if entry["status"] in ("scored", "failed") else None

        return wait_for(ended, seconds, f"submission {id}")

    def submit(self, token, data, **fields):
        """Upload, and wait for the score."""
        response = self.upload(token, data, **fields)
        assert response.status_code == 202, response.text
        return self.finished(token, response.json()["id"])

    def board(self, dataset="demo", task="bbox", **query):
        return self.http.get(f"/api/v1/leaderboards/{dataset}/{task}", params=query).raise_for_status().json()
