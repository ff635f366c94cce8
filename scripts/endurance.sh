#!/usr/bin/env bash
# The long forms of the campaign tests, with their figures: about an hour. Run scripts/test.sh first.
# Arguments go to pytest, as in `-k kills`.
set -euo pipefail
cd "$(dirname "$0")/.."
WAVEFUZZ_TEST_FULL=1 exec build/venv/bin/python -m pytest -rsP "$@" \
  tests/cli/test_endurance.py tests/cli/test_campaign.py tests/cli/test_slurm.py \
  tests/python/test_install.py::test_pip_builds_everything_from_a_git_url \
  tests/cli/test_defects.py::test_one_campaign_reports_every_defect_as_few_findings
