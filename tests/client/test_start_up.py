"""What a command leaves unimported, so that it starts sooner."""

import subprocess
import sys

SCRIPT = """
import sys
from ssdd_client.cli import main
main(["--help"])
import ssdd_client.client
print(*sys.modules, file=sys.stderr)
"""


def test_a_command_that_calls_a_site_loads_no_figures_and_not_the_command_of_httpx():
    done = subprocess.run([sys.executable, "-c", SCRIPT], capture_output=True, text=True, check=True)
    loaded = set(done.stderr.split())
    assert "httpx" in loaded
    assert not loaded & {"rich", "pygments", "ssdd_eval.present.figures", "ssdd_eval.present.paper_table"}
