"""A library that builds its kernels when it is first called, in a cache that the campaign owns."""

import pytest
from running import fuzz, read

LIBRARY = """
import os, signal, time
from pathlib import Path
import wavefuzz as wf

@wf.operator(n=wf.size(1, 9))
def copy(p):
    return dict(x=wf.input((p.n,), "int8"), out=wf.output((p.n,), "int8"))

copy.reference(lambda x: x)
HERE = Path(__file__).parent

def build(work):
    cache = Path(os.environ["LIBRARY_CACHE"])
    assert not (cache / "lock").exists()
    if not (cache / "kernel").exists():
        (cache / "lock").touch()
        with open(HERE / "builds", "a") as log:
            print(cache, file=log)
        work()
        (cache / "lock").rename(cache / "kernel")

def die_once():
    if not (HERE / "died").exists():
        (HERE / "died").touch()
        os.kill(os.getpid(), signal.SIGKILL)

@copy.target(caches=["LIBRARY_CACHE"], on_host=True)
def slow(x):
    build(lambda: time.sleep(4))
    return x.clone()

@copy.target(caches=["LIBRARY_CACHE"], on_host=True)
def killed(x):
    build(die_once)
    return x.clone()

@copy.target(on_host=True)
def stuck(x):
    with wf.compiling():
        time.sleep(600)

@copy.target(on_host=True)
def stuck_once(x):
    with open(HERE / "calls", "a+") as log:
        if log.write(".") and log.tell() == 40:
            log.flush()
            stuck(x)
    return x.clone()

@copy.target(caches=["LIBRARY_CACHE"], on_host=True)
def spoilt(x):
    owner = Path(os.environ["LIBRARY_CACHE"], "owner")
    if not owner.exists():
        owner.write_text(str(os.getpid()))
    return x + (owner.read_text() != str(os.getpid()))
"""


@pytest.fixture
def library(tmp_path):
    (tmp_path / "op.py").write_text(LIBRARY)
    return tmp_path / "op.py"


def test_it_is_built_once_and_that_is_no_hang(library, tmp_path):
    for _ in range(2):
        ran = fuzz(tmp_path / "out", f"{library}:slow", "--jobs", 2, "--hang-timeout", 3, cases=20)
        assert ran.status == 0, ran.text
    (cache,) = (tmp_path / "builds").read_text().splitlines()
    assert cache.startswith(str(tmp_path / "out/cache"))


def test_a_cache_whose_builder_was_killed_is_discarded(library, tmp_path):
    ran = fuzz(tmp_path / "out", f"{library}:killed", cases=20)
    assert (ran.status, ran.json["passed"]) == (0, 20), ran.text
    assert "its cache is discarded" in ran.text
    assert len(set((tmp_path / "builds").read_text().splitlines())) == 2


def test_a_compiler_has_a_timeout_of_its_own(library, tmp_path):
    ran = fuzz(tmp_path / "out", f"{library}:stuck", "--compile-timeout", 0.2, cases=20)
    assert (ran.status, ran.json["findings"]) == (3, [])
    assert "--compile-timeout" in ran.text


def test_one_slow_compilation_costs_only_its_case(library, tmp_path):
    options = "--compile-timeout", 1, "--jobs", 1
    ran = fuzz(tmp_path / "out", f"{library}:stuck_once", *options, cases=60)
    assert (ran.status, ran.json["passed"], ran.json["skipped"]) == (0, 60, 1), ran.text


def test_a_finding_is_confirmed_with_empty_caches(library, tmp_path):
    ran = fuzz(tmp_path / "out", f"{library}:spoilt", "--stop-on-finding", cases=10)
    assert read(ran.finding("spoilt") / "finding.json")["reproduced"] == 0
