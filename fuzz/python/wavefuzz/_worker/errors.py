"""The ways in which a call can end early, and who is to blame for each."""

import sys
import traceback
from pathlib import Path

BAD_INPUT, MACHINE_CANNOT = 2, 3
_PACKAGE = Path(__file__).parent.parent


# None is an Exception, so that a target's own handlers let them through.
class Stop(BaseException):
    """Ends the job with an exit status. Never the kernel's fault."""

    def __init__(self, message: str, status: int = BAD_INPUT) -> None:
        super().__init__(message)
        self.status = status


class Skip(BaseException):
    """The case is valid, but this machine cannot check it."""

    def __init__(self, limit: str, reason: str) -> None:
        """`limit` is one of the words in the engine's limit.hpp."""
        super().__init__(reason)
        self.limit = limit


class Rejected(BaseException):
    """What the target returned is a finding."""

    def __init__(self, kind: str, tensor: str, message: str) -> None:
        self.failure = {"kind": kind, "tensor": tensor, "message": message}


class LaunchFailed(RuntimeError):
    """The emulator has refused a launch, as a GPU's runtime would. That is the target's doing."""


class KernelFault(LaunchFailed):
    """With no supervisor, the emulator's diagnostic of a kernel."""


class TooLargeToEmulate(BaseException):
    """With no supervisor, the emulator cannot tell what a GPU would do."""


def unsupported(error: BaseException) -> Stop:
    """For an error in this package's use of another library, which a new release may bring."""
    releases = [
        f"{title} {getattr(sys.modules[name], '__version__', '(unknown release)')}"
        for name, title in (("torch", "PyTorch"), ("triton", "Triton"), ("flydsl", "FlyDSL"))
        if name in sys.modules
    ]
    return Stop(
        f"wavefuzz cannot work with {' and '.join(releases)} here, which is no fault of the "
        f"target's; docs/install.md lists the releases that it supports\n"
        + "".join(traceback.format_exception(error, limit=-4)).rstrip(),
        MACHINE_CANNOT,
    )


def stop_if_ours(error: BaseException) -> None:
    """Ends the job if a hook of the worker's has raised the error, which is never a finding."""
    *_, (frame, _) = traceback.walk_tb(error.__traceback__)
    module = frame.f_globals.get("__name__", "")
    # These pass on the target's calls and results, so an error there is about those.
    relays = [f"wavefuzz._worker.{name}" for name in ("launch", "gradients", "device_tensors")]
    is_hook = module.startswith("wavefuzz._worker.") and module not in relays
    # A hook raises these on the device's behalf. PyTorch's own is no MemoryError.
    is_answer = isinstance(error, LaunchFailed) or type(error).__name__.endswith("MemoryError")
    if is_hook and not is_answer:
        raise unsupported(error) from None


def users_line() -> str:
    """The innermost line now running that is neither this package's nor PyTorch's."""
    for frame, line in traceback.walk_stack(sys._getframe()):
        if frame.f_globals.get("__name__", "").partition(".")[0] not in ("wavefuzz", "torch"):
            return f"{Path(frame.f_code.co_filename).name}:{line}"
    return ""


def users_frames(error: BaseException) -> list[traceback.FrameSummary]:
    return [
        frame
        for frame in traceback.extract_tb(error.__traceback__)
        if not frame.filename.startswith("<frozen") and _PACKAGE not in Path(frame.filename).parents
    ]


def explain(error: BaseException) -> str:
    """Its traceback, without this package's frames."""
    lines = traceback.format_list(users_frames(error)) + traceback.format_exception_only(error)
    if error.__cause__ is not None:
        lines += ["caused by ", *traceback.format_exception_only(error.__cause__)]
    return "".join(lines).rstrip()
