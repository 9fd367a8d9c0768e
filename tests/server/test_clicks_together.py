"""One form in several requests at once, on a site with two web processes."""

import re
import socket
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import urlencode

import httpx

from tests.server.processes import Site, wait_for

PASSWORD = "a staple in the stable"


def form_token(site, path):
    return {
        "csrfmiddlewaretoken": re.search(r'csrfmiddlewaretoken" value="(\w+)', site.http.get(path).text)[1]
    }


def cookie_header(site):
    return "; ".join(f"{name}={value}" for name, value in site.http.cookies.items())


def click_together(site, path, fields, **options):
    """Where the clicks lead. The browser keeps the cookies of the last."""
    options |= {"data": fields | form_token(site, path), "headers": {"Cookie": cookie_header(site)}}

    def click(_):
        return httpx.post(site.url + path, timeout=60, trust_env=False, verify=False, **options)

    with ThreadPoolExecutor(4) as pool:
        answers = list(pool.map(click, range(4)))
    assert [answer.status_code for answer in answers] == [302] * 4
    site.http.cookies.extract_cookies(answers[-1])
    (location,) = {answer.headers["Location"] for answer in answers}
    return location


def test_the_work_is_done_once_and_every_click_ends_in_one_place(services, labels_path, sample):
    with Site(SSDD_DATA=labels_path, **services) as site:
        account = {"username": "mia", "password1": PASSWORD, "password2": PASSWORD}
        assert click_together(site, "/accounts/signup/", account) == "/submissions/"

        page = site.http.get(click_together(site, "/accounts/tokens/", {"name": "laptop"}))
        secret = re.search(r"ssdd_[\w-]{43}", page.text)[0]
        entry = click_together(site, "/submit/", {"task": "bbox", "method": "A"}, files={"file": sample})
        assert site.finished(secret, entry.split("/")[2])["status"] == "scored"
        assert site.query("SELECT (SELECT count(*) FROM ssdd_token), count(*) FROM ssdd_usage") == [(1, 1)]
        assert click_together(site, entry + "delete/", {}) == "/submissions/"

        # A browser hangs up on the first click, here while the new password is being hashed.
        site.http.cookies.clear()
        fields = account | {"username": "noor"} | form_token(site, "/accounts/signup/")
        body, counted = urlencode(fields), site.query("SELECT * FROM ssdd_cache")
        with socket.create_connection(("127.0.0.1", site.port)) as first:
            first.sendall(
                f"POST /accounts/signup/ HTTP/1.1\r\nHost: 127.0.0.1\r\nCookie: {cookie_header(site)}\r\n"
                "Content-Type: application/x-www-form-urlencoded\r\n"
                f"Content-Length: {len(body)}\r\n\r\n{body}".encode()
            )
            wait_for(lambda: site.query("SELECT * FROM ssdd_cache") != counted, what="the sign-up to start")
        page = site.http.post("/accounts/signup/", data=fields, follow_redirects=True)
        assert (page.url.path, "noor" in page.text) == ("/submissions/", True)
        assert [lock.name for lock in site.home.glob("*.lock") if lock.name != "set-up.lock"] == []
