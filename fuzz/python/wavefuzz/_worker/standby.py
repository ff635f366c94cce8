"""A copy of a worker, made once it has imported the user's file and before it runs anything.

Some libraries take many seconds to import, and minimizing a fault needs a worker for each step. So
the server has such a copy fork the later workers of the same request.
"""

import fcntl
import gc
import os
import socket
import sys
import time

from wavefuzz._worker import processes


class Standby:
    """The server's end. `other_end` goes to the first worker, for `leave_copy`."""

    def __init__(self) -> None:
        self._socket, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
        with theirs:
            self.other_end = fcntl.fcntl(theirs, fcntl.F_DUPFD_CLOEXEC, processes.DESCRIPTORS)
        self._is_ready = False

    def start_worker(self, descriptors: list[int]) -> int | None:
        """Its id, or None if there is no copy. The worker becomes the server's child."""
        try:
            self._is_ready = self._is_ready or bool(self._socket.recv(4, socket.MSG_DONTWAIT))
            if not self._is_ready:
                return None
            socket.send_fds(self._socket, [b"start"], descriptors)
            return int.from_bytes(self._socket.recv(4), sys.byteorder) or None
        except OSError:
            return None

    def close(self) -> None:
        """The copy then ends, and the workers that it has started go on."""
        self._socket.close()


def leave_copy(server: socket.socket) -> None:
    """Returns in this worker, and again in each that the copy starts."""
    gc.freeze()  # Otherwise each worker's first collection would copy every page.
    if not _fork_for(server):
        return
    try:
        # The supervisor waits for the first worker's pipes to close.
        for place in range(processes.DESCRIPTORS):
            os.dup2(nothing := os.open(os.devnull, os.O_RDWR), place)
            os.close(nothing)
        while descriptors := socket.recv_fds(server, 8, processes.DESCRIPTORS)[1]:
            if _fork_for(server):
                processes.take_descriptors(descriptors)
                return
            for descriptor in descriptors:
                os.close(descriptor)
    except OSError:
        pass  # The server starts workers itself once this process has gone.
    os._exit(0)


def _fork_for(server: socket.socket) -> bool:
    """True in the new process. Its parent tells the server its id and ends, so it is adopted."""
    if middle := processes.fork():
        if os.waitpid(middle, 0)[1] != 0:
            server.close()
        return False
    middle, status = os.getpid(), 1
    try:
        if child := processes.fork():
            os.setpgid(child, child)
            server.send(child.to_bytes(4, sys.byteorder))
            status = 0
    finally:
        if os.getpid() == middle:
            os._exit(status)
    while os.getppid() == middle:
        time.sleep(0.001)
    processes.end_with_parent()
    return True
