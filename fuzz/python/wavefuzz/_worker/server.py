"""Imports PyTorch once, and forks a worker for each request, so that a fault costs little.

It never touches a GPU, and so never imports a user's file, which might. A request comes on standard
input, a socket, with the worker's five descriptors and a socket of its own. The worker's wait
status goes back on that; closing it kills the worker.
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
from typing import NoReturn

from wavefuzz._worker import start
from wavefuzz._worker.errors import MACHINE_CANNOT

_PR_SET_PDEATHSIG = 1
_DESCRIPTORS = 5


def main() -> None:
    start.preload()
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
        start.preload_for(json.loads(request))
        worker = os.fork()
        if worker == 0:
            ours = [requests.detach(), wakeup, alarm, owner, *owners.values()]
            _become_worker(request, descriptors, ours)
        os.setpgid(worker, worker)  # Its compilers must end with it.
        owners[worker] = owner
        for descriptor in descriptors:
            os.close(descriptor)


def _report_ended(owners: dict[int, int]) -> None:
    with contextlib.suppress(ChildProcessError):
        while (ended := os.waitpid(-1, os.WNOHANG))[0] != 0:
            worker, status = ended
            if (owner := owners.pop(worker, None)) is not None:
                with contextlib.suppress(ConnectionError):
                    os.write(owner, status.to_bytes(4, sys.byteorder))
                os.close(owner)


def _become_worker(request: bytes, descriptors: list[int], unwanted: list[int]) -> NoReturn:
    try:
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
        start.work(json.loads(request))
    except BaseException:
        traceback.print_exc()
    os._exit(MACHINE_CANNOT)
