"""docker/, as far as it can be tried without a container engine."""

import json
import re
import subprocess
import sys

import pytest

from ssdd_eval import evaluate
from tests.server.compose import DOCKER, configuration
from tests.server.processes import wait_for


def post_form(browser, path, **fields):
    page = browser.get(path, follow_redirects=True)
    fields["csrfmiddlewaretoken"] = browser.cookies["csrftoken"]
    return browser.post(page.url, data=fields, headers={"Origin": str(browser.base_url).rstrip("/")})


def mailed_link(stack, address):
    message = [message for message in stack.mailbox if message["To"] == address][-1]
    assert message["Subject"].startswith("[SSDD] ")
    return re.search(rf"https://{stack.proxy.domain}/\S+", message.get_content())[0]


@pytest.fixture(scope="module")
def token(stack):
    return stack.web.token("composer")


def test_every_service_restarts_and_is_checked_and_only_the_proxy_is_exposed():
    services = configuration(POSTGRES_PASSWORD="secret")["services"]
    assert set(services) == {"web", "worker", "sweep", "postgres", "redis", "proxy"}
    assert all(one["restart"] == "unless-stopped" and one["healthcheck"]["test"] for one in services.values())
    assert [name for name, one in services.items() if "ports" in one] == ["proxy"]


def test_compose_starts_nothing_without_a_password():
    with pytest.raises(ValueError, match="POSTGRES_PASSWORD"):
        configuration()


def test_the_image_gets_every_package_and_runs_as_no_root():
    root = DOCKER.parent
    allowed = re.findall(r"^!(.+)", (DOCKER / "Dockerfile.dockerignore").read_text(), re.MULTILINE)
    assert {path.parent.name for path in root.glob("[a-z]*/ssdd_*/")} <= set(allowed)
    assert all((root / name).exists() for name in allowed)
    assert re.findall(r"^USER (.+)", (DOCKER / "Dockerfile").read_text(), re.MULTILINE) == ["10001:10001"]


def test_the_health_checks_pass(stack):
    _, _, *arguments = stack.services["web"]["healthcheck"]["test"]
    arguments = [part.replace(":8000", f":{stack.proxy.upstream_port}") for part in arguments]
    subprocess.run([sys.executable, *arguments], check=True, env={})
    _, _, *arguments = stack.services["worker"]["healthcheck"]["test"]
    health = json.loads(stack.worker.manage(*arguments).stdout)
    assert (health["status"], health["database"], health["broker"]) == ("ok", "ok", "ok")


def test_a_worker_needs_only_the_database_redis_and_the_bucket(stack, token, sample, demo):
    entry = stack.web.submit(token, sample)
    assert entry["report"] == evaluate(sample, demo).to_dict()
    assert entry["url"].startswith(f"https://{stack.proxy.domain}/")
    assert not any((site.home / "files").exists() for site in (stack.web, stack.worker, stack.sweep))
    stored = stack.minio.bucket / "uploads" / entry["id"]
    assert stored.exists()
    stack.web.http.delete(f"/api/v1/submissions/{entry['id']}", headers={"Authorization": f"Bearer {token}"})
    wait_for(lambda: not stored.exists(), what="the file to go")


def test_a_bucket_that_is_down_refuses_uploads_and_leaves_the_boards_up(stack, token, sample):
    entries = stack.web.query("SELECT count(*) FROM ssdd_submission")
    stack.minio.stop()
    try:
        response = stack.web.upload(token, sample)
        assert (response.status_code, "no quota was used" in response.json()["detail"]) == (503, True)
        assert stack.web.board()["dataset"] == "demo"
    finally:
        stack.minio.start()
    assert stack.web.query("SELECT count(*) FROM ssdd_submission") == entries
    assert stack.web.submit(token, sample)["status"] == "scored"


def test_https_brings_hsts_a_strict_policy_and_a_clean_deploy_check(stack):
    page = stack.web.http.get("/accounts/login/")
    assert page.headers["Strict-Transport-Security"].startswith("max-age=31536000")
    policy = page.headers["Content-Security-Policy"]
    assert policy.startswith("default-src 'self';") and "unsafe" not in policy
    assert "Secure" in page.headers["Set-Cookie"]
    plain = stack.web.http.get(f"http://127.0.0.1:{stack.proxy.upstream_port}/")
    assert (plain.status_code, plain.headers["Location"][:6]) == (301, "https:")
    assert "no issues" in stack.web.manage("check", "--deploy", "--fail-level", "WARNING").stdout


def test_an_address_is_verified_and_a_password_reset_by_mail(stack):
    first, second = "correct horse battery", "a staple in the stable"
    with stack.proxy.browser() as browser:
        fields = {"username": "mia", "email": "mia@example.org", "password1": first, "password2": first}
        post_form(browser, "/accounts/signup/", **fields)
        post_form(browser, "/accounts/login/", login="mia", password=first)
        assert browser.get("/submit/").status_code == 302
        post_form(browser, mailed_link(stack, "mia@example.org"))

        post_form(browser, "/accounts/password/reset/", email="mia@example.org")
        post_form(browser, mailed_link(stack, "mia@example.org"), password1=second, password2=second)
        cookies = post_form(browser, "/accounts/login/", login="mia", password=second).headers["Set-Cookie"]
        assert re.search(r"sessionid=\w+;.*HttpOnly;.*Secure", cookies)
        assert browser.get("/submit/").status_code == 200


def test_the_first_administrator_logs_in_without_an_address(stack):
    password = re.search(r"Password: (\S+)", stack.web.log)[1]
    with stack.proxy.browser() as browser:
        post_form(browser, "/accounts/login/", login="admin", password=password)
        assert browser.get("/admin/").status_code == 200


def test_failed_logins_are_counted_where_every_process_sees_them(stack):
    with stack.proxy.browser() as browser:
        pages = [post_form(browser, "/accounts/login/", login="nobody", password="guess") for _ in range(6)]
    assert ["Too many failed login attempts" in page.text for page in pages] == [False] * 5 + [True]
    assert any("login_failed" in key for (key,) in stack.worker.query("SELECT cache_key FROM ssdd_cache"))


def test_every_log_line_is_json(stack):
    for site in (stack.web, stack.worker, stack.sweep):
        lines = [line for line in site.log.split("\n")[:-1] if not line.startswith(("Admin", "Serving"))]
        assert [line for line in lines if not line.startswith("{")] == []
        assert {tuple(json.loads(line))[:3] for line in lines} == {("time", "level", "logger")}
