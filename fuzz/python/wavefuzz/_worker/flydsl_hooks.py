"""What a worker changes in FlyDSL, once a user's file imports it. Nothing else uses its internals.

On the emulator, its compiler stops at LLVM IR, and its host code calls us in place of its runtime.
"""

import ctypes
import dataclasses
import importlib.machinery
import os
import sys
from collections.abc import Callable
from ctypes import CFUNCTYPE, byref, c_char_p, c_int32, c_ssize_t, c_void_p
from pathlib import Path
from typing import Any

from wavefuzz._calls import compiling
from wavefuzz._worker import kernel_images
from wavefuzz._worker.engine import Engine
from wavefuzz._worker.errors import MACHINE_CANNOT, Stop, unsupported

_COMPILER = "flydsl.compiler.jit_function"
_TRIPLE = 'target triple = "amdgcn-amd-amdhsa"\n'


def install(engine: Engine, file: Path) -> None:
    if engine.emulated:
        cache = Path(os.environ.get("FLYDSL_RUNTIME_CACHE_DIR") or Path.home() / ".flydsl/cache")
        os.environ["FLYDSL_RUNTIME_CACHE_DIR"] = str(cache / kernel_images.cache_name(engine, file))
        os.environ["FLYDSL_GPU_ARCH"] = engine.chip["gcnArchName"]
        os.environ["FLYDSL_DEBUG_ENABLE_DEBUG_INFO"] = "1"  # For the lines of Python.
    sys.meta_path.insert(0, _AfterImport(lambda compiler: _hook(compiler, engine)))


class _AfterImport:
    """Importing FlyDSL takes seconds, which other targets should not pay."""

    def __init__(self, hook: Callable[[Any], None]) -> None:
        self._hook = hook

    def find_spec(self, name: str, path: Any, _target: object = None) -> Any:
        spec: Any = name == _COMPILER and importlib.machinery.PathFinder.find_spec(name, path)
        if not spec:
            return None
        execute = spec.loader.exec_module

        def execute_and_hook(module: Any) -> None:
            execute(module)
            try:
                self._hook(module)
            except Exception as error:
                raise unsupported(error) from None

        spec.loader.exec_module = execute_and_hook
        return spec


def _hook(compiler: Any, engine: Engine) -> None:
    lower, plan = compiler.MlirCompiler.compile, compiler._pipeline_fragments_for_mode

    def plan_without_binary(*args: Any, **kwargs: Any) -> Any:
        config = plan(*args, **kwargs)
        passes = [name for name in config.fragments if not name.startswith("gpu-module-to-binary")]
        return dataclasses.replace(config, fragments=passes)

    def lower_for_emulator(*args: Any, func_name: str = "", **kwargs: Any) -> Any:
        module = lower(*args, func_name=func_name, **kwargs)
        for operation in list(module.body.operations):
            if operation.operation.name == "gpu.module":
                _replace_with_image(engine, operation.operation, func_name)
        return module

    compiler.MlirCompiler.compile = compiling()(lower_for_emulator if engine.emulated else lower)
    if engine.emulated:
        compiler._pipeline_fragments_for_mode = plan_without_binary
        _replace_runtime(sys.modules["flydsl.compiler.jit_executor"], engine)


def _replace_with_image(engine: Engine, kernels: Any, name: str) -> None:
    from flydsl._mlir import ir
    from flydsl._mlir._mlir_libs._mlirDialectsLLVM import translate_module_to_llvmir
    from flydsl._mlir.dialects import gpu

    if "offloadingHandler" in kernels.attributes:
        raise Stop(f"the emulator cannot link {name} with other bitcode", MACHINE_CANNOT)
    image = kernel_images.translate(engine, _TRIPLE + translate_module_to_llvmir(kernels), name)
    target = kernels.attributes["targets"][0]
    objects = ir.ArrayAttr.get([gpu.ObjectAttr.get(target, gpu.CompilationTarget.Binary, image)])
    with ir.InsertionPoint(kernels):
        handler = ir.Attribute.parse("#gpu.select_object")
        symbol = kernels.attributes["sym_name"]
        gpu.BinaryOp(symbol, objects, offloadingHandler=handler, loc=kernels.location)
    kernels.erase()


def _replace_runtime(executor: Any, engine: Engine) -> None:
    hip = engine.c

    def load(image: int, _size: int) -> int | None:
        module = c_void_p()
        hip.hipModuleLoadData(byref(module), c_void_p(image))
        return module.value

    def find(module: int, name: bytes) -> int | None:
        function = c_void_p()
        hip.hipModuleGetFunction(byref(function), c_void_p(module), name)
        return function.value

    def launch(function: int, *rest: Any) -> None:
        """FlyDSL never reads the status, so the worker reports a launch that fails."""
        *geometry, _stream, arguments, _extra, _count = rest
        engine.launches += 1
        try:
            with kernel_images.lending(engine, engine.addressed()):
                hip.hipModuleLaunchKernel(
                    c_void_p(function), *geometry, None, c_void_p(arguments), None
                )
        except BaseException as error:
            if engine.emulation is None:
                raise
            engine.emulation.deferred = error  # No exception gets through FlyDSL's host code.

    # The grid, the block and the bytes of shared memory.
    geometry = [*[c_ssize_t] * 6, c_int32]
    nothing = CFUNCTYPE(None, c_void_p)(lambda _: None)
    runtime = {
        "mgpuModuleLoad": CFUNCTYPE(c_void_p, c_void_p, c_ssize_t)(load),
        "mgpuModuleGetFunction": CFUNCTYPE(c_void_p, c_void_p, c_char_p)(find),
        "mgpuLaunchKernel": CFUNCTYPE(None, c_void_p, *geometry, *[c_void_p] * 4)(launch),
        "mgpuStreamCreate": CFUNCTYPE(c_void_p)(lambda: None),
        "mgpuStreamSynchronize": nothing,
        "mgpuStreamDestroy": nothing,
        "mgpuModuleUnload": nothing,  # The fuzzer goes on reading a module's counters.
    }
    make_engine = executor.ExecutionEngine

    def with_our_runtime(module: Any, opt_level: int, shared_libs: list[str]) -> Any:
        kept = [library for library in shared_libs if "fly_jit_runtime" not in library]
        made = make_engine(module, opt_level=opt_level, shared_libs=kept)
        for name, function in runtime.items():
            made.raw_register_runtime(name, ctypes.cast(function, c_void_p))
        return made

    executor.ExecutionEngine = with_our_runtime
