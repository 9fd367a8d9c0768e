"""The real settings, on a throw-away home and none of the caller's services."""

import atexit
import os
import shutil
import tempfile

for name in (
    "DATABASE_URL",
    "REDIS_URL",
    "EMAIL_URL",
    "SSDD_DATA",
    "SSDD_SITE_URL",
    "SSDD_DAILY_QUOTA",
    "S3_BUCKET",
):
    os.environ.pop(name, None)
os.environ["SSDD_HOME"] = tempfile.mkdtemp(prefix="ssdd-test-")
atexit.register(shutil.rmtree, os.environ["SSDD_HOME"], ignore_errors=True)

from ssdd_server.settings import *  # noqa: E402, F403

# A file, so that threads share it the way that processes do.
DATABASES["default"]["TEST"] = {"NAME": SSDD_HOME / "test.sqlite3"}  # noqa: F405
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
WHITENOISE_AUTOREFRESH = True  # or each test's client would list all static files
SSDD_MODEL_NICENESS = 0  # or other tests would starve a model
