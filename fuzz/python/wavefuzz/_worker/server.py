"""Imports PyTorch once, and forks a worker for each request, so that a fault costs little.

It never touches a GPU, and so never imports a user's file, which might. A request comes on standard
input, a socket, with the worker's five descriptors and a socket of its own. The worker's wait
status goes back on that; closing it kills the worker.

Where importing has left something that a fork would break, each worker is a new interpreter.
"""

import contextlib
import ctypes
import fcntl
import gc
import json
import os
import select
import signal
import socket
import sys
import traceback
import warnings
from pathlib import Path
from typing import NoReturn

from wavefuzz._worker import start
from wavefuzz._worker.errors import MACHINE_CANNOT

_PR_SET_PDEATHSIG = 1
_DESCRIPTORS = 5
_FRESH_WORKER = (
    "import json, sys; sys.path[0] = sys.argv[1]; "
    "from wavefuzz._worker.start import work; work(json.loads(sys.argv[2]))"
)


def main() -> None:
    start.preload()
    forks = _survives_fork()
    gc.freeze()  # Otherwise each worker's first collection would copy every page.
    requests = socket.socket(fileno=os.dup(0))
    wakeup, alarm = os.pipe2(os.O_NONBLOCK | os.O_CLOEXEC)
    signal.set_wakeup_fd(alarm)
    signal.signal(signal.SIGCHLD, lambda *_: None)
    owners: dict[int, int] = {}  # The socket of each worker, by its id.
    killed: set[int] = set()

    while True:
        killed &= owners.keys()
        wanted = {owner: worker for worker, owner in owners.items() if worker not in killed}
        ready, _, _ = select.select([requests.fileno(), wakeup, *wanted], [], [])
        for owner in wanted.keys() & ready:
            killed.add(wanted[owner])
            os.killpg(wanted[owner], signal.SIGKILL)
        if wakeup in ready:
            os.read(wakeup, 4096)
            _report_ended(owners)
        if requests.fileno() not in ready:
            continue
        request, descriptors, _, _ = socket.recv_fds(requests, 1 << 17, _DESCRIPTORS + 1)
        if not request:
            return
        owner = descriptors.pop()
        if forks:
            start.preload_for(json.loads(request))
        worker = os.fork()
        if worker == 0:
            ours = [requests.detach(), wakeup, alarm, owner, *owners.values()]
            _become_worker(request, descriptors, ours, forks)
        # Its compilers must end with it. Once it has called exec, it has seen to this itself.
        with contextlib.suppress(PermissionError):
            os.setpgid(worker, worker)
        owners[worker] = owner
        for descriptor in descriptors:
            os.close(descriptor)


def _survives_fork() -> bool:
    """Whether importing has neither opened a GPU nor started a thread that a fork would lose."""
    if os.environ.get("WAVEFUZZ_FRESH_WORKERS"):
        return False
    opened = [os.path.realpath(link) for link in Path("/proc/self/fd").iterdir()]
    if any(path.startswith(("/dev/kfd", "/dev/nvidia")) for path in opened):
        return False
    # A pool that is made for forking, as OpenBLAS's is, ends its threads at the first fork.
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", DeprecationWarning)
        child = os.fork()
    if child == 0:
        os._exit(0)
    os.waitpid(child, 0)
    return len(os.listdir("/proc/self/task")) == 1


def _report_ended(owners: dict[int, int]) -> None:
    with contextlib.suppress(ChildProcessError):
        while (ended := os.waitpid(-1, os.WNOHANG))[0] != 0:
            worker, status = ended
            if (owner := owners.pop(worker, None)) is not None:
                with contextlib.suppress(ConnectionError):
                    os.write(owner, status.to_bytes(4, sys.byteorder))
                os.close(owner)


def _become_worker(
    request: bytes, descriptors: list[int], unwanted: list[int], forks: bool
) -> NoReturn:
    try:
        os.setpgid(0, 0)
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)
        signal.set_wakeup_fd(-1)
        signal.signal(signal.SIGCHLD, signal.SIG_DFL)
        # All move out of the way first, since one may stand where another must go.
        moved = [fcntl.fcntl(d, fcntl.F_DUPFD, _DESCRIPTORS) for d in descriptors]
        for descriptor in descriptors + unwanted:
            os.close(descriptor)
        for place, descriptor in enumerate(moved):
            os.dup2(descriptor, place)
            os.close(descriptor)
        setup = json.loads(request)
        start.set_environment(setup)
        if not forks:
            package = Path(__file__).parents[2]
            os.execl(sys.executable, sys.executable, "-u", "-c", _FRESH_WORKER, package, request)
        start.work(setup)
    except BaseException:
        traceback.print_exc()
    os._exit(MACHINE_CANNOT)
