"""Which ROCm a build takes, on mock trees, and which headers the emulator gives to a program."""

import os
import subprocess
from pathlib import Path

import pytest
from support import BIN, ROOT, wavefuzz

MODERN_PROGRAM = """
#include <hip/hip_bf16.h>
#include <hip/hip_fp8.h>
#include <hip/hip_runtime.h>
#include <cstdio>
__global__ void round_both(float* x) {
  x[0] = __bfloat162float(__float2bfloat16(x[0]));
  x[1] = static_cast<float>(__hip_fp8_e4m3_fnuz(x[1]));
}
int main() {
  hipDeviceProp_t device;
  float* x;
  if (hipGetDeviceProperties(&device, 0) || hipMallocManaged(&x, 8)) return 1;
  x[0] = 257, x[1] = 17.5;
  round_both<<<1, 1>>>(x);
  std::printf("%s %g %g\\n", device.gcnArchName, x[0], x[1]);
}
"""


def pip_tree(root, runtime="libamdhip64.so.7"):
    for name in ("include/hip/hip_runtime.h", "lib/llvm/amdgcn/bitcode/ockl.bc", f"lib/{runtime}"):
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).touch()
    version = "#define HIP_VERSION_MAJOR 7\n#define HIP_VERSION_MINOR 1\n"
    (root / "include/hip/hip_version.h").write_text(version)
    (root / "lib/llvm/bin").mkdir()
    (root / "lib/llvm/bin/clang++").symlink_to(host_compiler())
    return root


def host_compiler():
    return (BIN.parent / "builder.txt").read_text().splitlines()[2]


def configure(**variables):
    inherited = {k: v for k, v in os.environ.items() if k not in ("ROCM_PATH", "ROCM_HOME")}
    options = "-DWAVEFUZZ_NVIDIA=OFF", "-DWAVEFUZZ_EMULATOR=OFF"
    command = ["cmake", "-S", ROOT, "-B", "b", f"-DCMAKE_CXX_COMPILER={host_compiler()}", *options]
    return subprocess.run(command, env=inherited | variables, capture_output=True, text=True)


def test_rocm_from_pip_is_found_and_gives_every_part(tmp_path):
    root = pip_tree(tmp_path / "_rocm_sdk_devel")
    Path("rocm-sdk").write_text(f"#!/bin/sh\n[ \"$*\" = 'path --root' ] && echo {root}\n")
    Path("rocm-sdk").chmod(0o755)
    assert configure(PATH=f"{tmp_path}:{os.environ['PATH']}").returncode == 0
    parts = Path("b/lib/wavefuzz/amd/stack.txt").read_text().splitlines()
    assert [str(root) in part for part in parts] == [True] * 5
    assert f"-isystem{root}/include" in Path("b/lib/wavefuzz/amd/compiler.txt").read_text()


def test_a_mixture_is_an_error(tmp_path):
    ran = configure(ROCM_HOME=str(pip_tree(tmp_path / "rocm", "libamdhip64.so.5")))
    assert ran.returncode != 0
    assert "mixes two releases" in " ".join(ran.stderr.split())


def test_a_missing_part_is_not_taken_from_the_distribution(tmp_path):
    root = pip_tree(tmp_path / "rocm")
    (root / "lib/libamdhip64.so.7").unlink()
    assert (
        f"Not building for amd: {root} has no libamdhip64" in configure(ROCM_PATH=str(root)).stdout
    )


def test_the_emulator_has_modern_headers():
    if "HIP 5" in (BIN.parent / "lib/wavefuzz/emulator/stack.txt").read_text():
        pytest.skip("this build could fetch no modern HIP headers")
    Path("modern.hip").write_text(MODERN_PROGRAM)
    wavefuzz("cc", "--device", "emulator", "modern.hip", "-o", "modern", status=0)
    assert subprocess.check_output("./modern", text=True) == "gfx942 256 18\n"


def test_a_user_may_name_other_headers():
    triton = pytest.importorskip("triton", reason="Triton carries HIP 7's headers")
    other = Path(triton.__file__).parent / "backends/amd"
    Path("app.hip").write_text(
        "#include <hip/hip_runtime.h>\n#include <cstdio>\nint main() { hipDeviceProp_t d;\n"
        'if (!hipGetDeviceProperties(&d, 0)) std::printf("%d %d", HIP_VERSION_MAJOR, d.warpSize); }'
    )
    build = "cc", "--device", "emulator", "app.hip", "-o", "app"
    wavefuzz(*build, f"--hip-path={other}", status=0)
    assert subprocess.check_output("./app", text=True) == "7 64"
    assert "has no include/hip" in wavefuzz(*build, "--hip-path=/", status=2).stderr
