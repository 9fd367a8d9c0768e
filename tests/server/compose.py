"""docker/compose.yaml as plain processes: its commands, variables and Caddyfile, on local ports.

Each service has a home of its own, as on separate machines: they share PostgreSQL, Redis and a bucket.
"""

import json
import socket
import ssl
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from email import message_from_bytes, policy
from pathlib import Path
from types import SimpleNamespace

import httpx
from aiosmtpd.controller import Controller

from tests.server.processes import Minio, Redis, Server, Site, find_program, free_port

DOCKER = Path(__file__).parents[2] / "docker"


def configuration(**variables):
    """The file as Compose reads it, which needs no engine."""
    command = [find_program("docker-compose"), "--env-file", "example.env", "config", "--format", "json"]
    env = {name: str(value) for name, value in variables.items()}
    done = subprocess.run(command, cwd=DOCKER, env=env, capture_output=True, text=True)
    if done.returncode or done.stderr:
        raise ValueError(done.stderr)
    return json.loads(done.stdout)


class Caddy(Server):
    """With a certificate from an authority of its own, which only `browser()` trusts."""

    def __init__(self):
        super().__init__()
        self.domain = f"localhost:{self.port}"
        self.upstream_port = free_port()

    def start(self):
        local = "admin off\nskip_install_trust\nlocal_certs\ndefault_bind 127.0.0.1\n"
        local += "auto_https disable_redirects\n"
        text = (DOCKER / "Caddyfile").read_text().replace("web:8000", f"127.0.0.1:{self.upstream_port}")
        (self.folder / "Caddyfile").write_text(text.replace("{\n", "{\n" + local, 1))
        self.launch(
            [find_program("caddy"), "run"], env={"HOME": str(self.folder), "SSDD_DOMAIN": self.domain}
        )

    def trust(self):
        return ssl.create_default_context(
            cafile=self.folder / ".local/share/caddy/pki/authorities/local/root.crt"
        )

    def ready(self):
        with suppress(OSError), socket.create_connection(("127.0.0.1", self.port), 1) as plain:
            self.trust().wrap_socket(plain, server_hostname="localhost").close()
            return True

    def browser(self):
        return httpx.Client(
            base_url=f"https://{self.domain}", verify=self.trust(), trust_env=False, timeout=60
        )


class Mailbox(list):
    async def handle_DATA(self, server, session, envelope):
        self.append(message_from_bytes(envelope.content, policy=policy.default))
        return "250 OK"


@contextmanager
def running(postgres, data):
    with ExitStack() as stack:
        redis, minio, proxy = (stack.enter_context(server()) for server in (Redis, Minio, Caddy))
        mailbox = Mailbox()
        smtp = Controller(mailbox, "127.0.0.1", free_port(), server_hostname="localhost", ready_timeout=60)
        smtp.start()
        stack.callback(smtp.stop)
        services = configuration(
            SSDD_DOMAIN=proxy.domain,
            SSDD_PROCESSES=2,
            POSTGRES_PASSWORD="unused",
            EMAIL_URL=f"smtp://127.0.0.1:{smtp.port}",
            **minio.variables,
        )["services"]
        local = {"DATABASE_URL": postgres.new_database(), "REDIS_URL": redis.url, "PORT": proxy.upstream_port}
        sites = {
            name: Site(*services[name]["command"], **services[name]["environment"] | local)
            for name in ("web", "worker", "sweep")
        }
        sites["web"].env["SSDD_DATA"] = str(data)
        sites["web"].http.close()
        sites["web"].http = proxy.browser()
        with ThreadPoolExecutor() as pool:  # all at once on an empty database, as Compose starts them
            list(pool.map(stack.enter_context, sites.values()))
        yield SimpleNamespace(
            **sites, redis=redis, minio=minio, proxy=proxy, mailbox=mailbox, services=services
        )
