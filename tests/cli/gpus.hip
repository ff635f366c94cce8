// Targets that misbehave on one GPU of a mock node. test_gpus.py sets the stage.
#include <hip/hip_runtime.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <string>
#include <wavefuzz/wavefuzz.hpp>

static std::string gpu() { return std::getenv("HIP_VISIBLE_DEVICES"); }

WAVEFUZZ_OPERATOR(ones, op) {
  op.size("n", 1, 100);
  op.tensors([](wf::Tensors& t) { t.output("y", wf::DType::uint8, {t["n"]}); });
  op.reference([](const wf::Arguments& a) { std::fill_n(a.data<char>("y"), a["n"], 1); });
}

static void fill(wf::Call& call, int value) {
  call.check(hipMemset(call.data("y"), value, call["n"]));
}

WAVEFUZZ_TARGET(ones, correct, call) { fill(call, 1); }
WAVEFUZZ_TARGET(ones, wrong_everywhere, call) { fill(call, 2); }
WAVEFUZZ_TARGET(ones, wrong_on_1, call) {
  fill(call, gpu() == "1" || access("wrong-on-all", F_OK) == 0 ? 2 : 1);
}

WAVEFUZZ_TARGET(ones, breaks_1, call) {
  if (gpu() == "1" && std::string(std::getenv("MOCK_JOB")) == "fuzz") {
    std::fclose(std::fopen("broken-1", "w"));
    if (access("by-hanging", F_OK) == 0) pause();
    std::fputs("Memory access fault by GPU node-1\n", stderr);
    std::abort();
  }
  fill(call, 1);
}
