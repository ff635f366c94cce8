"""`wavefuzz emulate`: a plain script with no GPU and no supervisor."""

import subprocess
import sys

from running import BUILD

SCRIPT = """\
import resource, sys
import torch, triton, triton.language as tl

@triton.jit
def copy_rows(x, out, cols):
    at = tl.program_id(0) * cols + tl.arange(0, 1024)
    tl.store(out + at, tl.load(x + at))

def copy(x):
    out = torch.empty_like(x)
    try:
        copy_rows[(len(x),)](x, out, x.shape[1])
    except RuntimeError as error:
        print(str(error).splitlines()[0])
    return out

x = torch.randn(3, 1024, device="cuda")
print(sys.argv[1:], x.is_cuda, torch.equal(copy(x), x))
copy(2 * torch.ones(1, 1008, device="cuda"))
copy(torch.zeros(2**21 + 1, 1024, device="cuda"))
x = torch.ones(2**21, 1024, device="cuda")
x[-1, 1] = 5
out = copy(x)
print(out[-1, :3].tolist(), resource.getrusage(resource.RUSAGE_SELF).ru_maxrss < 2**21)
print(torch.empty_strided((3, 1), (2**30, 1), device="cuda").fill_(2).sum().item())
print(out[123456, :3])
"""


def test_faults_name_their_tensor_and_huge_launches_are_sampled(tmp_path):
    (tmp_path / "s.py").write_text(SCRIPT)
    command = [BUILD / "bin/wavefuzz", "emulate", tmp_path / "s.py", "--flag"]
    ran = subprocess.run(command, capture_output=True, text=True, check=False)
    right, overrun, wrapped, sampled, strided = ran.stdout.splitlines()
    assert right == "['--flag'] True True"
    assert "s.py:7" in overrun and "made at s.py:19, which has 4032 bytes" in overrun
    assert "offset -" in wrapped and "made at s.py:20" in wrapped
    assert sampled == "[1.0, 5.0, 1.0] True"
    assert strided == "6.0"
    assert ran.returncode == 3 and "not in the sample" in ran.stderr


def test_pytest_reports_a_fault_in_a_huge_tensor_without_listing_its_bytes(tmp_path):
    python = str(BUILD / "share/wavefuzz/python")
    (tmp_path / "test_huge.py").write_text(
        f"import sys\nsys.path.append({python!r})\nimport wavefuzz\nwavefuzz.emulate()\n"
        + SCRIPT[: SCRIPT.index("def copy(x)")]
        + "def test_bug():\n"
        + "    x = torch.zeros(2**21 + 1, 1024, device='cuda')\n"
        + "    copy_rows[(len(x),)](x, torch.empty_like(x), 1024)\n"
    )
    command = [sys.executable, "-m", "pytest", tmp_path / "test_huge.py"]
    ran = subprocess.run(command, capture_output=True, text=True, check=False, timeout=300)
    assert ran.returncode == 1 and "offset -" in ran.stdout
