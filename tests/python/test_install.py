"""Each way to install runs the main job from an empty folder, with nothing of the checkout."""

import os
import shutil
import subprocess
import sys

import pytest
from running import BUILD, ROOT, TARGETS, minimized, wavefuzz

PROJECT = """\
cmake_minimum_required(VERSION 3.22)
project(mine NONE)
find_package(wavefuzz 0.1 REQUIRED)
wavefuzz_add_module(mine SOURCES kernel.hip operator.hip target.hip
                    FLAGS -I${PROJECT_SOURCE_DIR}/include -D STEP=2)
"""
SOURCES = {
    "include/fill.hpp": "#pragma once\nvoid fill(char* y, int n);",
    "kernel.hip": """
#include <hip/hip_runtime.h>
#include <fill.hpp>
__global__ void ones(char* y, int n) { for (int i = 0; i < n; i += STEP) y[i] = 1; }
void fill(char* y, int n) { ones<<<1, 1>>>(y, n); }
""",
    "operator.hip": """
#include <wavefuzz/wavefuzz.hpp>
static void expect(const wf::Arguments& a) { std::fill_n(a.data<char>("y"), a["n"], 1); }
WAVEFUZZ_OPERATOR(ones, op) {
  op.size("n", 1, 9);
  op.tensors([](wf::Tensors& t) { t.output("y", wf::DType::int8, {t["n"]}); });
  op.reference(expect);
}
""",
    "target.hip": """
#include <fill.hpp>
#include <wavefuzz/wavefuzz.hpp>
WAVEFUZZ_TARGET(ones, skips, call) { fill(call.data<char>("y"), call["n"]); }
""",
}
# The wheel's own build of the C++ would take minutes, so it gets the one that is there.
PREBUILT = f"""\
cmake_minimum_required(VERSION 3.22)
project(prebuilt NONE)
install(SCRIPT [[{BUILD}/cmake_install.cmake]])
"""
USERS_TESTS = """\
import pytest
import wavefuzz as wf
from host_faults import correct, has_variants

def test_correct(tmp_path):
    wf.fuzz(correct, seconds=0.2, device="emulator", stored=tmp_path, out=tmp_path / "out")
    assert (tmp_path / "out/campaign.json").exists()

def test_stored_case_fails():
    with pytest.raises(AssertionError, match="has_variants@fast: mismatch"):
        wf.fuzz(has_variants, seconds=0, stored="case.json", device="emulator")
"""


def run(*command):
    ran = subprocess.run(list(map(str, command)), capture_output=True, text=True, check=False)
    assert ran.returncode == 0, ran.stdout + ran.stderr
    return ran.stdout


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def check_installation(home):
    for path in home.rglob("*"):
        if path.suffix in (".txt", ".cmake"):
            assert f"{ROOT}/" not in path.read_text(), path
    assert f"{ROOT}/" not in run("ldd", home / "lib/wavefuzz/emulator/worker")
    assert wavefuzz("run", "moe_permute", "--cases", 5, program=home / "bin/wavefuzz").status == 0


def test_cmake_install_moved_and_found_by_a_project(tmp_path, monkeypatch):
    run("cmake", "--install", BUILD, "--prefix", tmp_path / "first")
    home = (tmp_path / "first").rename(tmp_path / "moved here")
    check_installation(home)

    (tmp_path / "CMakeLists.txt").write_text(PROJECT)
    (tmp_path / "include").mkdir()
    for name, text in SOURCES.items():
        (tmp_path / name).write_text(text)
    run("cmake", "-B", "b", f"-DCMAKE_PREFIX_PATH={home}", "-DWAVEFUZZ_DEVICE=emulator")
    run("cmake", "--build", "b")
    ran = wavefuzz("run", "b/mine.so", "--cases", 50, program=home / "bin/wavefuzz")
    assert minimized(ran.finding("skips")) == {"n": 2}
    command = ran.text.split("next      ")[-1].splitlines()[0]
    assert command.startswith("wavefuzz cc --device emulator")
    monkeypatch.setenv("PATH", str(home / "bin"), prepend=":")
    shown = subprocess.run(command, shell=True, capture_output=True, text=True, check=False)
    assert shown.stdout.startswith("BUG: y[1] should be 1"), shown.stderr


def test_cpack(tmp_path):
    run("cpack", "--config", BUILD / "CPackConfig.cmake", "-B", tmp_path)
    (package,) = tmp_path.glob("wavefuzz-*.tar.gz")
    run("tar", "-xf", package)
    check_installation(tmp_path / package.name.removesuffix(".tar.gz"))


@pytest.mark.skipif(
    "WAVEFUZZ_TEST_FULL" not in os.environ, reason="a whole build; scripts/endurance.sh runs it"
)
def test_pip_builds_everything_from_a_git_url(tmp_path):
    run(sys.executable, "-m", "venv", "fresh")
    emulator_only = [f"-Ccmake.define.WAVEFUZZ_{gpu}=OFF" for gpu in ("AMD", "NVIDIA")]
    run("fresh/bin/pip", "install", *emulator_only, f"git+file://{ROOT}")
    ran = wavefuzz(
        "run", "scale_swizzle@stride-order", "--stop-on-finding", program="fresh/bin/wavefuzz"
    )
    assert [finding["reproducer_verified"] for finding in ran.json["findings"]] == [True]


def test_wheel_from_a_git_url_and_its_pytest_helper(tmp_path, monkeypatch):
    (tmp_path / "prebuilt").mkdir()
    (tmp_path / "prebuilt/CMakeLists.txt").write_text(PREBUILT)
    pip = [sys.executable, "-m", "pip", "--quiet"]
    options = ["--no-build-isolation", "--no-cache-dir", f"-Ccmake.source-dir={tmp_path}/prebuilt"]
    run(*pip, "wheel", *options, f"git+file://{ROOT}")
    run(*pip, "install", "--no-index", "--target", "site", *tmp_path.glob("wavefuzz-*.whl"))
    monkeypatch.setenv("PYTHONPATH", str(tmp_path / "site"))
    monkeypatch.delenv("WAVEFUZZ_PYTHON")
    assert wavefuzz("run", "moe_permute", "--cases", 5, program="site/bin/wavefuzz").status == 0

    shutil.copy(TARGETS / "host_faults.py", tmp_path)
    case = '{"format": 1, "operator": "double", "calls": [{"rows": 5}]}'
    (tmp_path / "case.json").write_text(case)
    (tmp_path / "test_mine.py").write_text(USERS_TESTS)
    assert "2 passed" in run(sys.executable, "-m", "pytest", "test_mine.py")


def test_source_archive_finds_its_own_libraries(tmp_path):
    run(ROOT / "scripts/source_archive.sh", "source.tar.gz")
    run("tar", "-xf", "source.tar.gz")
    run("cmake", "-S", "wavefuzz", "-B", "b", "-DWAVEFUZZ_NVIDIA=OFF")
    cache = (tmp_path / "b/CMakeCache.txt").read_text()
    for name in (
        "fmt",
        "Eigen3",
        "nlohmann_json",
        "CLI11_INCLUDE",
        "DLPACK_INCLUDE",
        "GSL_INCLUDE",
        "MUSTACHE_INCLUDE",
    ):
        assert f"\n{name}_DIR:PATH={tmp_path}/wavefuzz/third_party/" in cache
