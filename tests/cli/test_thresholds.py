"""The sizes at which a launcher changes kernels."""

import json
from pathlib import Path

from support import result

FILE = Path(__file__).with_name("thresholds.hip")


def test_a_limit_that_is_off_by_one_is_found():
    options = "--cases", 200, "--seed", 1, "--jobs", 1
    result("run", f"{FILE}:right", *options, "--out", "right", status=0)
    (finding,) = result("run", f"{FILE}:one_too_many", *options, status=1)["findings"]
    assert json.loads(Path(finding["path"], "minimized.json").read_text())["calls"][0]["n"] == 5009
