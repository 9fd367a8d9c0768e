import sys

import pytest

from tests.evaluator.extremes import AT_LIMITS, PAST_LIMITS, score_capped
from tests.needs import need

# The other large files take seconds each. benchmarks/limits.py runs them all under the same caps.
CASES = {name: case for name, case in PAST_LIMITS.items() if "999,999" not in name} | {
    name: AT_LIMITS[name] for name in ("1,000,000 JSON rows", "5,000 members")
}


@pytest.mark.parametrize("name", CASES)
def test_under_caps_on_memory_and_time(name, demo, demo_path, tmp_path):
    need(sys.platform == "linux", "the memory cap needs Linux")
    case, file = CASES[name], tmp_path / "file"
    file.write_bytes(case.write(demo))
    refusal, _, _ = score_capped(demo_path, file, case.task)
    file.unlink()
    assert case.refused in refusal if case.refused else refusal is None
