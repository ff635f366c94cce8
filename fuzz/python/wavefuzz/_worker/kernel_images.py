"""From the LLVM IR of a kernel language to a launch on the emulator."""

import contextlib
import hashlib
import subprocess
import tempfile
from collections.abc import Iterable, Iterator
from ctypes import c_size_t, c_void_p
from pathlib import Path

import torch

from wavefuzz._worker.engine import Engine
from wavefuzz._worker.errors import MACHINE_CANNOT, Stop
from wavefuzz._worker.newer_ir import for_llvm_22


def cache_name(engine: Engine, file: Path) -> str:
    """Images are not code objects, so a real GPU must never find them. They name their source."""
    compiler = (engine.folder / "hipemu-cc").stat()
    key = f"{file} {compiler.st_size} {compiler.st_mtime_ns} {engine.chip['gcnArchName']}"
    return "wavefuzz-" + hashlib.sha256(key.encode(errors="replace")).hexdigest()[:16]


def translate(engine: Engine, ir: str, name: str) -> bytes:
    """An image for hipModuleLoadData."""
    with tempfile.TemporaryDirectory() as folder:
        source, image = Path(folder, "kernel.ll"), Path(folder, "kernel.co")
        source.write_text(for_llvm_22(ir), encoding="utf-8")
        command = [str(engine.folder / "hipemu-cc"), "--chip", engine.chip["gcnArchName"]]
        command += ["--genco", "--coverage", str(source), "-o", str(image)]
        ran = subprocess.run(command, capture_output=True, text=True, check=False)
        if ran.returncode != 0:
            raise Stop(f"the emulator cannot run {name}: {ran.stderr}", MACHINE_CANNOT)
        return image.read_bytes()


@contextlib.contextmanager
def lending(engine: Engine, storages: Iterable[torch.UntypedStorage]) -> Iterator[None]:
    """Lets kernels touch PyTorch's own memory. The emulator refuses what it has already."""
    taken = list(storages)
    lent = [
        storage
        for storage in taken
        if engine.c.hipHostRegister(c_void_p(storage.data_ptr()), c_size_t(storage.nbytes()), 0)
        == 0
    ]
    engine.c.hipGetLastError()
    for storage in lent:
        engine.declare(storage)
    try:
        with engine.emulation.launching(taken) if engine.emulation else contextlib.nullcontext():
            yield
    finally:
        for storage in lent:
            engine.c.wavefuzz_forget(c_void_p(storage.data_ptr()))
            engine.c.hipHostUnregister(c_void_p(storage.data_ptr()))
