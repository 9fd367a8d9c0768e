import json
import os
import subprocess
import sys

from tests.server.processes import SITE_VARIABLES


def test_a_value_that_starts_with_a_dollar_sign_is_taken_as_it_stands(tmp_path):
    given = {"SECRET_KEY": "$9f!x\\$y", "SSDD_DATA": "$HOME", "EMAIL_FROM": "$$@example.org", "SSDD_BIND": ""}
    names = "SECRET_KEY, SSDD_DATA, DEFAULT_FROM_EMAIL, SSDD_BIND"
    script = f"import json; from ssdd_server.settings import *; print(json.dumps([{names}]))"
    env = {name: value for name, value in os.environ.items() if not name.startswith(SITE_VARIABLES)}
    printed = subprocess.check_output(
        [sys.executable, "-c", script], env=env | given | {"SSDD_HOME": tmp_path}
    )
    assert json.loads(printed) == ["$9f!x\\$y", "$HOME", "$$@example.org", "127.0.0.1"]
