"""What a target may say during a call."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import NoReturn


class Declined(BaseException):
    """Not an Exception, so that a library's own handlers let it through."""


def decline(why: str) -> NoReturn:
    """Refuses this case. It is counted, but is neither a finding nor a check."""
    raise Declined(why)


is_emulated = False


def emulated() -> bool:
    """Whether this is a worker on the emulator, where `torch.cuda` answers as on an AMD GPU."""
    return is_emulated


def emulate(*, all_checkers: bool = False) -> None:
    """Gives this thread an emulated AMD GPU, for `device="cuda"`. Call it before importing kernels.

    A kernel's fault then raises a RuntimeError. `all_checkers` adds those for races and the like.
    """
    from wavefuzz._worker.standalone import emulate_here

    emulate_here(all_checkers=all_checkers)


#: In a worker, tells the supervisor that a compiler has started or ended.
compiler_listeners: list[Callable[[bool], object]] = []


@contextmanager
def compiling() -> Iterator[None]:
    """Time in this block is not a hang. Triton's and FlyDSL's compilers need none."""
    for listener in compiler_listeners:
        listener(True)
    try:
        yield
    finally:
        for listener in compiler_listeners:
            listener(False)
