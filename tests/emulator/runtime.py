"""Launches kernels on the emulator from Python, with nothing but its HIP calls.

The scripts that import this take the emulator's folder as their first argument.
"""

import ctypes
import functools
import sys
from pathlib import Path

EMULATOR = Path(sys.argv[1])


@functools.cache
def library():
    """Loaded late, since it would bring in a libstdc++ that may be too old for PyTorch."""
    return ctypes.CDLL(str(EMULATOR / "libhipemu.so"))


def call(function, *arguments):
    status = getattr(library(), function)(*arguments)
    assert status == 0, f"{function} gave {status}"


def launch(image, name, arguments, groups=1, threads=64, shared=0):
    """Each argument is a NumPy array, an int, or None for a null pointer."""
    module, function = ctypes.c_void_p(), ctypes.c_void_p()
    call("hipModuleLoad", ctypes.byref(module), bytes(image))
    call("hipModuleGetFunction", ctypes.byref(function), module, name.encode())
    values, registered = [], []
    for argument in arguments:
        if argument is None or isinstance(argument, int):
            values.append(ctypes.c_int64(argument or 0))
        else:
            values.append(ctypes.c_void_p(argument.ctypes.data))
            registered.append(values[-1])
            call("hipHostRegister", values[-1], ctypes.c_size_t(argument.nbytes), 0)
    pointers = (ctypes.c_void_p * len(values))(*map(ctypes.addressof, values))
    geometry = groups, 1, 1, threads, 1, 1, shared
    call("hipModuleLaunchKernel", function, *geometry, None, pointers, None)
    for pointer in registered:
        call("hipHostUnregister", pointer)
    call("hipModuleUnload", module)
