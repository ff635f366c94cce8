"""--shapes, on a target that fails only on one shape, which fuzzing alone would not reach."""

import signal
import subprocess

import pytest
from running import BUILD, fuzz, read

SOURCE = """
#include <csignal>
#include <hip/hip_runtime.h>
#include <wavefuzz/wavefuzz.hpp>
WAVEFUZZ_OPERATOR(pick, op) {
  op.size("m", 1, 1 << 30);
  op.one_of("out_type", {"fp32", "bf16"});
  op.flag("bias");
  op.tensors([](wf::Tensors& t) { t.output("out", wf::DType::uint8, {1}); });
  op.reference([](const wf::Arguments& a) { *a.data<char>("out") = 0; });
}
WAVEFUZZ_TARGET(pick, pick, call) {
  const bool wrong = call["m"] == 123457 && call.word("out_type") == "bf16" && call["bias"];
  if (call["m"] == 765431) raise(SIGKILL);
  call.check(hipMemset(call.data("out"), wrong, 1));
}
"""
PLAIN = "m,out_type,bias\n8,fp32,0\n123457,bf16,1\n"
SAVED = {
    "plain": PLAIN.encode(),
    "spreadsheet": b"\xef\xbb\xbfTuned\r\n\r\nus;M;Out Type;BIAS\r\n;;;\r\n,5;123457;BF16;TRUE",
    "utf16": PLAIN.replace(",", "\t").encode("utf-16"),
    "quoted": b'note,m,out_type,bias\n"a, ""b""\nc","123,457",torch.bfloat16,yes',
}
REFUSED = {
    "m,bias\n8,0\n0,1\n": 'shapes.csv:3: column "m" is 0',
    "m;bias\n4.096;0\n": '"4.096"',
    "m,bias\n8,\n": 'shapes.csv:2: column "bias" is empty',
    "m,bias\n4,096,0\n": "the row has 3 cells, and the header 2",
    "m,bias\n# tuned\n#####\n#DIV/0!,0\n8,0\n": 'shapes.csv:4: column "m" is "#DIV/0!"',
    "m,M\n1,2\n": 'two columns name "m"',
    'm\n"8\n': "a quote never closes",
    "m,bias\n": "a header and no rows",
    "a,b\n1,2\n": "no row is a header that names any of bias, m, out_type",
}


@pytest.fixture(scope="module")
def target(tmp_path_factory):
    path = tmp_path_factory.mktemp("shapes") / "pick.hip"
    path.write_text(SOURCE)
    return path


def run_with(table, target, tmp_path, *options):
    (tmp_path / "shapes.csv").write_bytes(table)
    return fuzz(tmp_path / "out", target, "--shapes", tmp_path / "shapes.csv", *options, cases=1)


@pytest.mark.parametrize("form", SAVED)
def test_every_row_is_checked(target, tmp_path, form):
    ran = run_with(SAVED[form], target, tmp_path)
    calls = read(ran.finding("pick") / "case.json")["calls"]
    assert calls == [{"m": 123457, "out_type": "bf16", "bias": True}]


def test_a_row_that_fails_or_kills_its_worker_does_not_end_the_table(target, tmp_path):
    ran = run_with((PLAIN + "9,fp32,1\n765431,fp32,0\n10,bf16,0\n").encode(), target, tmp_path)
    assert (ran.json["failed"], ran.json["passed"]) == (1, 3)
    assert "skipped m=765431" in ran.text


def test_other_rows_pass(target, tmp_path):
    ran = run_with(PLAIN.replace("457", "456").encode(), target, tmp_path)
    assert (ran.status, ran.json["cases"]) == (0, 2)


@pytest.mark.parametrize("table", REFUSED)
def test_refusal_names_the_cause(target, tmp_path, table):
    ran = run_with(table.encode(), target, tmp_path)
    assert ran.status == 2
    assert REFUSED[table] in ran.text


def test_a_row_that_went_unchecked_is_no_pass(target, tmp_path):
    ran = run_with(b"m\n8\n765431\n", target, tmp_path)
    assert ran.status == 3
    assert "1 of the 2 cases asked for went unchecked" in ran.json["error"]
    assert "shapes.csv:3" in ran.text


TUNED = b"Rows,M,Out Type,us\n8,x,fp32,1\n0,x,fp32,1\n9,x,int4,1\n,x,bf16,1\n10,x,bf16,1\n"


def test_every_bad_row_is_listed_by_the_tables_own_names(target, tmp_path):
    ran = run_with(TUNED, target, tmp_path, "--column", "rows=m")
    assert ran.status == 2
    for words in (
        '3: column "Rows" is 0',
        '4: column "Out Type" is "int4"',
        '5: column "Rows" is empty',
    ):
        assert f"shapes.csv:{words}" in ran.json["error"]
    assert "Rows as m, Out Type; ignoring M, us; with no column, bias=false" in ran.text


def test_bad_rows_are_left_out_on_request(target, tmp_path):
    ran = run_with(TUNED, target, tmp_path, "--column", "Rows=m", "--skip-bad-rows")
    assert (ran.status, ran.json["passed"]) == (0, 2)
    assert any("left out 3 rows" in warning for warning in ran.json["warnings"])


@pytest.mark.parametrize("mapping", ["row=m", "us=seconds"])
def test_a_mapping_that_does_nothing_is_refused(target, tmp_path, mapping):
    ran = run_with(b"m,us\n8,1\n", target, tmp_path, "--column", mapping)
    assert ran.status == 2
    assert f"--column {mapping}" in ran.text


@pytest.mark.parametrize("progress", ["as far as line", "of yours to go"])
def test_a_long_table_shows_progress_and_obeys_a_signal(target, tmp_path, progress):
    rows = 2_000_000 if "line" in progress else 200_000
    (tmp_path / "long.csv").write_text("m\n" + "\n".join(map(str, range(10**6, 10**6 + rows))))
    command = [
        BUILD / "bin/wavefuzz",
        "run",
        target,
        "--device",
        "emulator",
        "--shapes",
        "long.csv",
    ]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    with subprocess.Popen(command, cwd=tmp_path, **pipes) as run:
        shown = any(progress in line for line in run.stdout)
        run.send_signal(signal.SIGTERM)
        run.communicate()
    assert (shown, run.returncode) == (True, 3)
