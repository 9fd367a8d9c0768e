import shutil
from pathlib import Path

import pytest

from tests.server.processes import Site, migrated_sqlite

ROOT = Path(__file__).parents[2]


@pytest.mark.parametrize("database", ["sqlite", "postgres"])
def test_a_challenge_survives_kills_races_and_restores(database, request, tmp_path):
    url = request.getfixturevalue("postgres").migrated_database() if database == "postgres" else ""
    site = Site(DATABASE_URL=url)
    script = (
        f"import sys; sys.path.insert(0, {str(ROOT)!r}); "
        f"from tests.organiser.whole_life import main; main({str(tmp_path)!r})"
    )
    try:
        site.home.mkdir()
        if not url:
            shutil.copy(migrated_sqlite(), site.home)
        site.manage("shell", "--no-imports", "--command", script)
    finally:
        site.__exit__()
