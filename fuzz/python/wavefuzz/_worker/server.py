"""Imports PyTorch once, and forks a worker for each request, so that a fault costs little.

It never touches a GPU, and so never imports a user's file, which might. A request comes on standard
input, a socket, with the worker's five descriptors and a socket of its own. The worker's wait
status goes back on that; closing it kills the worker.

Where importing has left something that a fork would break, each worker is a new interpreter.
"""

import contextlib
import gc
import json
import os
import select
import signal
import socket
import sys
import traceback
from pathlib import Path
from typing import NoReturn

from wavefuzz._worker import processes, start
from wavefuzz._worker.errors import MACHINE_CANNOT
from wavefuzz._worker.standby import Standby

#: Each holds the memory of the libraries that one target imports.
_MOST_STANDBYS = 4
_FRESH_WORKER = (
    "import json, sys; sys.path[0] = sys.argv[1]; "
    "from wavefuzz._worker.start import work; work(json.loads(sys.argv[2]))"
)


def main() -> None:
    start.preload()
    forks = processes.survives_fork()
    processes.adopt_orphans()
    gc.freeze()  # Otherwise each worker's first collection would copy every page.
    requests = socket.socket(fileno=os.dup(0))
    wakeup, alarm = os.pipe2(os.O_NONBLOCK | os.O_CLOEXEC)
    signal.set_wakeup_fd(alarm)
    signal.signal(signal.SIGCHLD, lambda *_: None)
    owners: dict[int, int] = {}  # The socket of each worker, by its id.
    killed: set[int] = set()
    standbys: dict[bytes, Standby] = {}  # By request, with the latest last.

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
        request, descriptors, _, _ = socket.recv_fds(requests, 1 << 17, processes.DESCRIPTORS + 1)
        if not request:
            return
        owner = descriptors.pop()
        standby = standbys.pop(request, None)
        worker = standby.start_worker(descriptors) if standby else None
        if worker is None:
            if standby:
                standby.close()
            standby = Standby()
            if (worker := os.fork()) == 0:
                for other in (standby, *standbys.values()):
                    other.close()
                ours = [requests.detach(), wakeup, alarm, owner, *owners.values()]
                _become_worker(request, descriptors, ours, standby.other_end if forks else None)
            # Its compilers must end with it. Once it has called exec, it has seen to this itself.
            with contextlib.suppress(PermissionError):
                os.setpgid(worker, worker)
            descriptors.append(standby.other_end)
        assert standby is not None
        owners[worker], standbys[request] = owner, standby
        if len(standbys) > _MOST_STANDBYS:
            standbys.pop(next(iter(standbys))).close()
        for descriptor in descriptors:
            os.close(descriptor)
        if forks and start.preload_for(json.loads(request)):
            forks = processes.survives_fork()
            gc.freeze()


def _report_ended(owners: dict[int, int]) -> None:
    with contextlib.suppress(ChildProcessError):
        while (ended := os.waitpid(-1, os.WNOHANG))[0] != 0:
            worker, status = ended
            if (owner := owners.pop(worker, None)) is not None:
                with contextlib.suppress(ConnectionError):
                    os.write(owner, status.to_bytes(4, sys.byteorder))
                os.close(owner)


def _become_worker(
    request: bytes, descriptors: list[int], unwanted: list[int], for_standby: int | None
) -> NoReturn:
    """With no socket `for_standby`, it becomes a new interpreter."""
    try:
        os.setpgid(0, 0)
        processes.end_with_parent()
        signal.set_wakeup_fd(-1)
        signal.signal(signal.SIGCHLD, signal.SIG_DFL)
        for descriptor in unwanted:
            os.close(descriptor)
        processes.take_descriptors(descriptors)
        setup = json.loads(request)
        start.set_environment(setup)
        if for_standby is None:
            package = Path(__file__).parents[2]
            os.execl(sys.executable, sys.executable, "-u", "-c", _FRESH_WORKER, package, request)
        start.work(setup, socket.socket(fileno=for_standby))
    except BaseException:
        traceback.print_exc()
    os._exit(MACHINE_CANNOT)
