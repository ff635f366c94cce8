"""A node of three mock AMD GPUs, each of them a GPU's worker over the emulator, behind a script.

The supervisor is the real one, in a private mount namespace that has a /dev/kfd.
"""

import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest
from support import BIN, is_complete, read, wait_until, wavefuzz

PRIVATE = ["unshare", "--map-root-user", "--mount", "sh", "-c"]
WITH_KFD = """
mkdir -p dev && touch dev/kfd dev/null dev/urandom &&
mount --bind /dev/null dev/null && mount --bind /dev/urandom dev/urandom &&
mount --rbind dev /dev && exec "$@"
"""
WORKER = """#!/bin/sh
export MOCK_JOB=$(grep -o '"job":"[a-z]*"' /proc/self/fd/0 | cut -d '"' -f 4)
echo "$HIP_VISIBLE_DEVICES $MOCK_JOB" >>jobs
grep -q '"in_flight":16' /proc/self/fd/0 && export MOCK_IN_FLIGHT=1
if [ "$MOCK_JOB" = device ]; then
  gpu='{"name": "Mock", "architecture": "gfx942"}'
  printf '{"event": "result", "runtime": 1, "driver": 2, "devices": [%s]}\\n' "$gpu,$gpu,$gpu" >&3
  exit
fi
[ -e "broken-$HIP_VISIBLE_DEVICES" ] && echo "the GPU does not answer" && exit 1
# A GPU that is being fuzzed has no memory left for a guest.
exec 9>"busy-$HIP_VISIBLE_DEVICES"
[ "$MOCK_JOB" = fuzz ] && flock 9
if [ "$MOCK_JOB" = replay ] && ! flock -n -s 9; then
  printf '{"event": "verdict", "status": "skipped"}\\n{"event": "result"}\\n' >&3
  exit
fi
exec "$MOCK_WORKER" "$@"
"""


def make_node(home):
    if subprocess.run([*PRIVATE, WITH_KFD, "sh", "true"], cwd=home).returncode != 0:
        pytest.skip("this machine allows no private mount for a /dev/kfd")
    (home / "lib/wavefuzz/amd").mkdir(parents=True)
    (home / "lib/wavefuzz/amd/worker").write_text(WORKER)
    (home / "lib/wavefuzz/amd/worker").chmod(0o755)
    (home / "share").symlink_to(BIN.parent / "share")
    (home / "bin").mkdir()
    shutil.copy(BIN / "wavefuzz", home / "bin")
    headers = BIN.parent / "share/wavefuzz/source/fuzz/include"
    source = Path(__file__).with_name("gpus.hip")
    flags = "--device", "emulator", "-std=c++20", "-fPIC", "-shared", "--coverage", f"-I{headers}"
    wavefuzz("cc", *flags, source, "-o", home / "gpus.so", status=0)
    return home


def start(node, target, *words, **variables):
    inherited = {k: v for k, v in os.environ.items() if not k.endswith("_VISIBLE_DEVICES")}
    worker = str(BIN.parent / "tests/mock-gpu-worker")
    command = [node / "bin/wavefuzz", "run", f"{node}/gpus.so:{target}", "--json", *words]
    return subprocess.Popen(
        [*PRIVATE, WITH_KFD, "sh", *map(str, command)],
        env={**inherited, "MOCK_WORKER": worker, **variables},
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
    )


def finish(run, status):
    output, text = run.communicate()
    assert run.returncode == status, text
    return json.loads(output), text


def run_until(condition, status, *arguments, **variables):
    with start(*arguments, "--time", "8h", **variables) as run:
        try:
            wait_until(lambda: run.poll() is not None or condition())
        finally:
            run.terminate()
        return finish(run, status)


def findings():
    folders = filter(is_complete, Path().glob("wavefuzz-out/findings/[!.]*"))
    return [read(folder / "finding.json") for folder in folders]
