"""--shapes, on a target that fails only on one shape, which fuzzing alone would not reach."""

import pytest
from running import fuzz, read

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
    "m,bias\n8,0\n0,1\n": 'shapes.csv:3: field "calls[0].m" is 0',
    "m;bias\n4.096;0\n": '"4.096"',
    "m,bias\n8,\n": 'shapes.csv:2: "bias" is empty',
    "m,bias\n4,096,0\n": "the row has 3 cells, and the header 2",
    "m,bias\n# tuned\n#####\n#DIV/0!,0\n8,0\n": 'shapes.csv:4: field "calls[0].m" is "#DIV/0!"',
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


def run_with(table, target, tmp_path):
    (tmp_path / "shapes.csv").write_bytes(table)
    return fuzz(tmp_path / "out", target, "--shapes", tmp_path / "shapes.csv", cases=1)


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
