"""The only settings file. The environment drives it; docs/operations.md lists the variables."""

import os
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import environ

from .home import default_home, secret_key


class Environment(environ.Env):
    """Takes each value as it stands. django-environ reads one that starts with `$` as a variable's name."""

    def get_value(self, var: str, cast: Any = None, default: Any = None, parse_default: bool = False) -> Any:
        # Compose and make pass an unset variable as an empty one.
        if value := os.environ.get(var):
            try:
                return self.parse_value(value, cast)
            except ValueError:
                if cast is not int:
                    raise
                raise SystemExit(f"{var} must be a whole number, and not {value!r}.") from None
        return default


env = Environment()

SSDD_HOME = Path(env.str("SSDD_HOME", str(default_home()))).expanduser().resolve()
SSDD_HOME.mkdir(mode=0o700, parents=True, exist_ok=True)
SSDD_DATA = env.str("SSDD_DATA", "")
SSDD_DAILY_QUOTA = env.int("SSDD_DAILY_QUOTA", 20)
SSDD_HOURLY_REFUSALS = env.int("SSDD_HOURLY_REFUSALS", 60)
SSDD_JOB_SECONDS = env.int("SSDD_JOB_SECONDS", 300)
SSDD_JOB_MEMORY_MB = env.int("SSDD_JOB_MEMORY_MB", 4096)
SSDD_PROCESSES = env.int("SSDD_PROCESSES", min(os.cpu_count() or 1, 4))
SSDD_MODEL_QUOTA = env.int("SSDD_MODEL_QUOTA", 3)
SSDD_MODEL_MB = env.int("SSDD_MODEL_MB", 512)
SSDD_MODEL_MEMORY_MB = env.int("SSDD_MODEL_MEMORY_MB", 4096)
SSDD_MODEL_SECONDS = env.int("SSDD_MODEL_SECONDS", 900)  # of CPU time
SSDD_MODEL_CORES = env.int("SSDD_MODEL_CORES", min(os.process_cpu_count() or 1, 4))
SSDD_MODEL_NICENESS = env.int("SSDD_MODEL_NICENESS", 5)  # a quarter of a core that another process wants
SSDD_RUN_REFERENCES = env.bool("SSDD_RUN_REFERENCES", True)
SSDD_BIND = env.str("SSDD_BIND", "127.0.0.1")
PORT = env.int("PORT", 8000)
SSDD_SITE_URL = env.str("SSDD_SITE_URL", f"http://127.0.0.1:{PORT}").rstrip("/")
REDIS_URL = env.str("REDIS_URL", "")

DEBUG = False
SECRET_KEY = env.str("SECRET_KEY", "") or secret_key(SSDD_HOME)
SITE_HOST = urlsplit(SSDD_SITE_URL).hostname
ALLOWED_HOSTS = [SITE_HOST, "127.0.0.1", "localhost", "[::1]"]
ROOT_URLCONF = "ssdd_server.urls"
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"
TIME_ZONE = "UTC"
USE_I18N = False

INSTALLED_APPS = [
    "ssdd_server.web",
    "ssdd_server",
    "allauth",
    "allauth.account",
    "ninja",
    "django.contrib.admin",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.humanize",
    "django.contrib.messages",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
]
MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "ssdd_server.middleware.content_security_policy",
    "ssdd_server.middleware.api_errors_as_json",
    "ssdd_server.middleware.explain_refused_body",
    "ssdd_server.middleware.ExplainErrors",
    "ssdd_server.second_clicks.answer_once",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "allauth.account.middleware.AccountMiddleware",
]
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
                "ssdd_server.mail.template_context",
            ]
        },
    }
]

# Database

database: dict[str, Any]
if env.str("DATABASE_URL", ""):
    database = env.db_url("DATABASE_URL")
else:
    database = {"ENGINE": "django.db.backends.sqlite3", "NAME": SSDD_HOME / "db.sqlite3"}
if database["ENGINE"].endswith("sqlite3"):
    # SQLite has no row locks: an immediate transaction takes its one write lock up front.
    pragmas = f"PRAGMA journal_mode=WAL; PRAGMA mmap_size={2**30}"
    options = {"transaction_mode": "IMMEDIATE", "timeout": 30, "init_command": pragmas}
else:
    # A machine that freezes or drops off the network must not keep a board's lock, or wait for hours.
    options = {
        "connect_timeout": 5,
        "keepalives_idle": 10,
        "tcp_user_timeout": 30_000,
        "options": "-c idle_in_transaction_session_timeout=30s",
    }
database["OPTIONS"] = options | database.get("OPTIONS", {})
DATABASES = {"default": database | {"CONN_MAX_AGE": 600, "CONN_HEALTH_CHECKS": True}}

CACHES = {
    # Holds the rate limits, so that every process shares them and logging in needs no Redis.
    "default": {
        "BACKEND": "django.core.cache.backends.db.DatabaseCache",
        "LOCATION": "ssdd_cache",
        "OPTIONS": {"MAX_ENTRIES": 100_000},
    },
    # Answers and drafts. In a table of their own, a flood of them cannot push the rate limits out.
    "forms": {
        "BACKEND": "django.core.cache.backends.db.DatabaseCache",
        "LOCATION": "ssdd_forms",
        "TIMEOUT": 600,
        "OPTIONS": {"MAX_ENTRIES": 2000},
    },
    "process": {"BACKEND": "ssdd_server.services.caching.BoundedCache"},
}

# Files

STATIC_URL = "/static/"
WHITENOISE_USE_FINDERS = True
FILE_UPLOAD_PERMISSIONS = 0o600
DATA_UPLOAD_MAX_NUMBER_FILES = 2
STORAGES: dict[str, dict[str, Any]] = {
    "default": {
        "BACKEND": "ssdd_server.storage.DurableStorage",
        "OPTIONS": {"location": SSDD_HOME / "files"},
    },
    "staticfiles": {"BACKEND": "django.contrib.staticfiles.storage.StaticFilesStorage"},
}

if env.str("S3_BUCKET", ""):  # boto3 itself reads AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY
    STORAGES["default"] = {
        "BACKEND": "ssdd_server.storage.BucketStorage",
        "OPTIONS": {"bucket_name": env.str("S3_BUCKET"), "endpoint_url": env.str("S3_ENDPOINT_URL", None)},
    }

# Accounts

AUTHENTICATION_BACKENDS = [
    "django.contrib.auth.backends.ModelBackend",
    "allauth.account.auth_backends.AuthenticationBackend",
]
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": f"django.contrib.auth.password_validation.{name}Validator"}
    for name in ("UserAttributeSimilarity", "MinimumLength", "CommonPassword", "NumericPassword")
]
LOGIN_URL = "account_login"
LOGIN_REDIRECT_URL = "my_submissions"
SSDD_SENDS_MAIL = bool(env.str("EMAIL_URL", ""))
mail = env.email_url("EMAIL_URL", "dummymail://")
smtp_options = {
    "host": mail["EMAIL_HOST"],
    "port": mail["EMAIL_PORT"],
    "username": mail["EMAIL_HOST_USER"],
    "password": mail["EMAIL_HOST_PASSWORD"],
    "use_tls": mail.get("EMAIL_USE_TLS"),
    "use_ssl": mail.get("EMAIL_USE_SSL"),
    "timeout": 10,
}
MAILERS = {
    "default": {"BACKEND": mail["EMAIL_BACKEND"], "OPTIONS": smtp_options if mail["EMAIL_HOST"] else {}}
}
DEFAULT_FROM_EMAIL = env.str("EMAIL_FROM", f"ssdd@{SITE_HOST}")
ACCOUNT_ADAPTER = "ssdd_server.logins.AccountAdapter"
ACCOUNT_EMAIL_SUBJECT_PREFIX = "[SSDD] "
ACCOUNT_EMAIL_VERIFICATION = "mandatory" if SSDD_SENDS_MAIL else "none"
ACCOUNT_LOGIN_METHODS = {"username", "email"}
ACCOUNT_SIGNUP_FIELDS = ["username*", "email*" if SSDD_SENDS_MAIL else "email", "password1*", "password2*"]
ACCOUNT_PREVENT_ENUMERATION = "strict"
ACCOUNT_RATE_LIMITS = {
    "signup": "10/m/ip,50/d/ip",
    # "confirmation_mail" takes the place of allauth's "confirm_email": see mail.py.
    "confirm_email": None,
    "confirmation_mail": "1/3m/key",
}
CSRF_FAILURE_VIEW = "ssdd_server.web.drafts.csrf_failure"

# HTTPS ends at one proxy in front of the site, which sets the X-Forwarded headers.

if SSDD_SITE_URL.startswith("https://"):
    ALLAUTH_TRUSTED_PROXY_COUNT = 1
    CSRF_COOKIE_SECURE = SESSION_COOKIE_SECURE = SECURE_SSL_REDIRECT = True
    CSRF_TRUSTED_ORIGINS = [SSDD_SITE_URL]
    SECURE_HSTS_INCLUDE_SUBDOMAINS = SECURE_HSTS_PRELOAD = True
    SECURE_HSTS_SECONDS = 365 * 24 * 3600
    SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https")
    SECURE_REDIRECT_EXEMPT = ["^healthz$"]

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"json": {"()": "ssdd_server.logs.JsonFormatter"}},
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "json"}},
    "root": {"handlers": ["stderr"], "level": "WARNING"},
    "loggers": {"django": {"level": "ERROR"}, "ssdd_server": {"level": "INFO"}},
}
