"""Sign-up and password reset, through a real SMTP server that insists on TLS and a login."""

import os
import re
import ssl
import subprocess
from datetime import timedelta
from unittest.mock import patch
from urllib.parse import quote, urlsplit

import pytest
from aiosmtpd.controller import Controller
from aiosmtpd.smtp import AuthResult
from allauth.account.models import EmailAddress
from django.contrib.auth.models import User
from django.test import Client, override_settings
from django.urls import get_resolver, reverse
from django.utils import timezone

from ssdd_server.services import tokens
from tests.needs import need
from tests.server.compose import Mailbox
from tests.server.fixtures import make_user
from tests.server.processes import Site, find_program, free_port
from tests.web.filling import document, fields_of

pytestmark = pytest.mark.filterwarnings("ignore:Session.login_data is deprecated")
PASSWORD, SMTP_PASSWORD = "a staple in the stable", "$ecret/p@ss word"
CONFIRM_PAGE = "/accounts/confirm-email/"


class MailServer(Mailbox):
    refuses = False

    async def handle_DATA(self, server, session, envelope):
        return "451 Try later" if self.refuses else await super().handle_DATA(server, session, envelope)

    def link(self, to):
        """The path that the last mail links to."""
        assert self[-1]["To"] == to
        return urlsplit(re.search(r"http://\S+", self[-1].get_content())[0]).path


def check_login(server, session, envelope, mechanism, given):
    return AuthResult(success=given == (b"ssdd", SMTP_PASSWORD.encode()), handled=False)


@pytest.fixture(scope="module")
def smtp(tmp_path_factory):
    folder = tmp_path_factory.mktemp("smtp")
    request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout key.pem -out cert.pem"
    names = "-subj /CN=mail -addext subjectAltName=IP:127.0.0.1"
    subprocess.run([find_program("openssl"), *request.split(), *names.split()], cwd=folder, check=True)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(folder / "cert.pem", folder / "key.pem")
    server = MailServer()
    rules = {
        "tls_context": tls,
        "require_starttls": True,
        "auth_required": True,
        "authenticator": check_login,
    }
    controller = Controller(
        server, "127.0.0.1", free_port(), server_hostname="mail", ready_timeout=60, **rules
    )
    server.certificate = str(folder / "cert.pem")
    server.port = controller.port
    server.url = f"smtp+tls://ssdd:{quote(SMTP_PASSWORD, safe='')}@127.0.0.1:{controller.port}"
    controller.start()
    yield server
    controller.stop()


def mailers(smtp, **changes):
    login = {"username": "ssdd", "password": SMTP_PASSWORD, "use_tls": True}
    options = {"host": "127.0.0.1", "port": smtp.port, **login, **changes}
    return {"default": {"BACKEND": "django.core.mail.backends.smtp.EmailBackend", "OPTIONS": options}}


@pytest.fixture
def mail(smtp, db, settings, monkeypatch):
    """The site inside this process, with the settings that EMAIL_URL gives."""
    monkeypatch.setenv("SSL_CERT_FILE", smtp.certificate)
    settings.MAILERS = mailers(smtp)
    settings.SSDD_SENDS_MAIL, settings.ACCOUNT_EMAIL_VERIFICATION = True, "mandatory"
    settings.ACCOUNT_SIGNUP_FIELDS = ["username*", "email*", "password1*", "password2*"]
    smtp.clear()
    smtp.refuses = False
    return smtp


def sign_up(client, name="mia", email="mia@example.org", password=PASSWORD):
    fields = {"username": name, "email": email, "password1": password, "password2": password}
    return client.post("/accounts/signup/", fields, follow=True)


def sign_in(client, name="mia", password=PASSWORD):
    return client.post("/accounts/login/", {"login": name, "password": password}, follow=True)


def words(page):
    return document(page).one("main").text


def says_sent(page):
    return bool(re.search(r"(have|mail|mail was) sent\b", words(page).replace("No new e-mail was sent", "")))


def confirmed(name, email):
    user = make_user(name, email=email)
    EmailAddress.objects.create(user=user, email=email, primary=True, verified=True)
    return user


def test_a_running_site_confirms_an_address_and_resets_a_password(smtp, labels_path):
    smtp.refuses = False
    variables = {"EMAIL_URL": smtp.url, "EMAIL_FROM": "site@example.org", "SSL_CERT_FILE": smtp.certificate}
    with Site("serve", "--no-worker", SSDD_DATA=labels_path, SSDD_PROCESSES=1, **variables) as site:

        def send(path, **typed):
            page = site.http.get(path, follow_redirects=True)
            return site.http.post(page.url, data=fields_of(page) | typed, follow_redirects=True)

        send(
            "/accounts/signup/",
            username="mia",
            email="mia@example.org",
            password1=PASSWORD,
            password2=PASSWORD,
        )
        assert site.http.get("/submit/").status_code == 302
        send(smtp.link("mia@example.org"))
        send("/accounts/password/reset/", email="mia@example.org")
        send(smtp.link("mia@example.org"), password1=PASSWORD[::-1], password2=PASSWORD[::-1])
        assert send("/accounts/login/", login="mia", password=PASSWORD[::-1]).url.path == "/submissions/"
        assert smtp[-1]["From"] == "site@example.org"


def test_only_its_reader_learns_that_an_address_is_registered(mail):
    owner = confirmed("owner", "taken@example.org")

    def what_a_visitor_sees(name):
        client = Client(raise_request_exception=False)
        pages = [sign_up(client, name, f"{name}@example.org"), sign_in(client, name)]
        pages.append(sign_up(Client(), name, "other@example.org", "another good password"))
        return [(page.status_code, words(page).replace(name, "NAME")) for page in pages]

    assert what_a_visitor_sees("taken") == what_a_visitor_sees("unknown")
    assert [message["Subject"] for message in mail] == [
        "[SSDD] Account Already Exists",
        "[SSDD] Please Confirm Your Email Address",
    ]
    assert sign_in(Client(), "taken@example.org", "correct horse").context["user"] == owner
    Client().post("/accounts/password/reset/", {"email": "taken@example.org"})
    assert (len(mail), "username is owner" in mail[-1].get_content()) == (3, True)


@pytest.mark.parametrize("fault", ["refuses", "is down", "has another password", "is not trusted"])
def test_a_mail_that_did_not_go_is_not_called_sent_and_starts_no_cool_down(mail, client, fault):
    with {
        "refuses": patch.object(mail, "refuses", True),
        "is down": override_settings(MAILERS=mailers(mail, port=free_port())),
        "has another password": override_settings(MAILERS=mailers(mail, password="wrong")),
        "is not trusted": patch.dict(os.environ, SSL_CERT_FILE=os.devnull),
    }[fault]:
        reset = Client().post("/accounts/password/reset/", {"email": "mia@example.org"}, follow=True)
        for page in (sign_up(client), reset):
            assert ("could not be sent" in page.text, says_sent(page), len(mail)) == (True, False, 0)

    assert (says_sent(sign_in(client)), len(mail)) == (True, 1)
    too_soon = sign_in(client)
    assert (says_sent(too_soon), "3 minutes" in too_soon.text, len(mail)) == (False, True, 1)


def test_a_mistyped_address_can_be_corrected(mail, client):
    sign_up(Client(), email="mia@exmaple.org")
    wrong_link = mail.link("mia@exmaple.org")
    assert 'value="mia@exmaple.org"' in sign_in(client).text
    Client().post(CONFIRM_PAGE, {"email": "eve@example.org"})
    client.post(CONFIRM_PAGE, {"email": "Mia@example.org"})
    assert (len(mail), Client().post(wrong_link).status_code) == (2, 404)

    client.post(mail.link("mia@example.org"))
    client.post(CONFIRM_PAGE, {"email": "late@example.org"})
    assert sign_in(client).context["user"].email == "mia@example.org"


def test_a_new_password_ends_another_browsers_right_to_correct_the_address(mail, client):
    sign_up(client)
    User.objects.update(password="another hash")
    client.post(CONFIRM_PAGE, {"email": "eve@example.org"})
    assert User.objects.get().email == "mia@example.org"


def test_a_name_that_was_never_confirmed_is_free_for_its_owner_and_later_for_all(mail, client):
    def address_after(client, email, password):
        sign_up(client, email=email, password=password)
        return User.objects.get().email

    sign_up(client, email="a@example.org")
    assert address_after(client, "b@example.org", "the same browser") == "b@example.org"
    assert address_after(Client(), "c@example.org", "the same browser") == "c@example.org"
    assert address_after(Client(), "d@example.org", "somebody else") == "c@example.org"
    long_ago = timezone.now() - timedelta(days=8)
    User.objects.update(date_joined=long_ago)
    assert address_after(Client(), "d@example.org", "somebody else") == "d@example.org"

    for in_use in ({"last_login": long_ago}, {"is_staff": True}, {"is_active": False}):
        unused = {"date_joined": long_ago, "last_login": None, "is_staff": False, "is_active": True}
        User.objects.update(**unused | in_use)
        assert address_after(Client(), "e@example.org", "somebody else") == "d@example.org"


def reset_password(client, mail):
    client.post("/accounts/password/reset/", {"email": "mia@example.org"})
    form = client.get(mail.link("mia@example.org"))["Location"]
    return client.post(form, {"password1": PASSWORD, "password2": PASSWORD}, follow=True)


def test_a_reset_ends_a_lock_out(mail, client):
    mia = confirmed("mia", "mia@example.org")
    for _ in range(5):
        sign_in(client, password="a guess")
    assert "token" not in words(reset_password(client, mail))
    assert sign_in(client).context["user"] == mia


def test_a_reset_mentions_the_tokens_that_go_on_working(mail, client):
    tokens.create(confirmed("mia", "mia@example.org"), "laptop")
    page = reset_password(client, mail)
    assert "API tokens go on working" in words(page)
    assert document(page).one("a", href="/accounts/tokens/").text == "revoke them"


def test_a_mail_that_any_other_page_cannot_send_is_explained(mail, client):
    need("account_request_reauthentication_code" in get_resolver().reverse_dict, "allauth is too old")
    user = confirmed("mia", "mia@example.org")
    client.force_login(user)
    with patch.object(mail, "refuses", True):
        page = client.post(reverse("account_request_reauthentication_code"), {"recipient": user.email})
    assert (page.status_code, "could not be sent" in page.text) == (503, True)
