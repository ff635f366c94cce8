"""One option for all of a suite's `wf.fuzz` calls. A wheel registers it with pytest."""

import argparse
import re
from typing import Any

from wavefuzz._testing import settings

_UNITS = {"": 1, "s": 1, "m": 60, "h": 3600}


def _seconds(text: str) -> float:
    found = re.fullmatch(r"(\d+(?:\.\d+)?)([smh]?)", text)
    if not found or not float(found[1]):
        raise argparse.ArgumentTypeError(f"{text!r} is no time; give one such as 30s, 5m or 1h")
    return float(found[1]) * _UNITS[found[2]]


def pytest_addoption(parser: Any) -> None:
    parser.getgroup("wavefuzz").addoption(
        "--wavefuzz-time", type=_seconds, help="how long each wf.fuzz runs, as in 30s, 5m or 1h"
    )


def pytest_configure(config: Any) -> None:
    settings.seconds = config.getoption("wavefuzz_time")
