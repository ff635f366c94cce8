"""A file that is slow to import is imported seldom, and its workers still share no state."""

from running import fuzz, minimized

SLOW = """
import os, time
from pathlib import Path
import wavefuzz as wf

with open(Path(__file__).with_name("imports"), "a") as log:
    print(os.getpid(), file=log)
time.sleep(0.6)
called_by = set()

@wf.operator(n=wf.size(1, 4096))
def copy(p):
    return dict(x=wf.input((p.n,), "int8"), out=wf.output((p.n,), "int8"))

copy.reference(lambda x: x)

@copy.target(on_host=True)
def crashes(x, n):
    called_by.add(os.getpid())
    with open(Path(__file__).with_name("calls"), "a") as log:
        print(*called_by, file=log)
    if n > 700:
        os.abort()
    return x.clone()
"""


def test_minimizing_a_crash_does_not_import_at_every_step(tmp_path):
    (tmp_path / "op.py").write_text(SLOW)
    ran = fuzz(tmp_path / "out", tmp_path / "op.py", "--jobs", 1, "--stop-on-finding", cases=200)
    assert minimized(ran.finding("crashes")) == {"n": 701}
    workers = set((tmp_path / "calls").read_text().splitlines())
    assert all(len(line.split()) == 1 for line in workers)
    assert len((tmp_path / "imports").read_text().split()) < len(workers) - 4
