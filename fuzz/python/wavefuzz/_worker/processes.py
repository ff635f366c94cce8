"""Forking, for the server, its workers and their helpers."""

import ctypes
import fcntl
import os
import signal
import warnings
from pathlib import Path

_PR_SET_PDEATHSIG, _PR_SET_CHILD_SUBREAPER = 1, 36
#: How many a worker inherits: its job, two for output, its events and its journal.
DESCRIPTORS = 5


def fork() -> int:
    """For a caller which knows that no other thread holds a lock that the child needs."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", DeprecationWarning)
        return os.fork()


def end_with_parent() -> None:
    ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)


def adopt_orphans() -> None:
    """Descendants that lose their parent become this process's children."""
    ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1)


def survives_fork() -> bool:
    """Whether importing has neither opened a GPU nor started a thread that a fork would lose."""
    if os.environ.get("WAVEFUZZ_FRESH_WORKERS"):
        return False
    opened = [os.path.realpath(link) for link in Path("/proc/self/fd").iterdir()]
    if any(path.startswith(("/dev/kfd", "/dev/nvidia")) for path in opened):
        return False
    # A pool that is made for forking, as OpenBLAS's is, ends its threads at the first fork.
    child = fork()
    if child == 0:
        os._exit(0)
    os.waitpid(child, 0)
    return len(os.listdir("/proc/self/task")) == 1


def take_descriptors(descriptors: list[int]) -> None:
    """Makes them the first ones of this process, in their order."""
    # All move out of the way first, since one may stand where another must go.
    moved = [fcntl.fcntl(descriptor, fcntl.F_DUPFD, DESCRIPTORS) for descriptor in descriptors]
    for descriptor in descriptors:
        os.close(descriptor)
    for place, descriptor in enumerate(moved):
        os.dup2(descriptor, place)
        os.close(descriptor)
