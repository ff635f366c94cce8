// Targets that misbehave on one GPU, or late, on the node of mock_node.py.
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
  op.thread_safe();
  op.tensors([](wf::Tensors& t) { t.output("y", wf::DType::uint8, {t["n"]}); });
  op.reference([](const wf::Arguments& a) { std::fill_n(a.data<char>("y"), a["n"], 1); });
}

__global__ void set_bytes(char* y, int value) { y[threadIdx.x] = value; }

static void fill(wf::Call& call, int value) {
  set_bytes<<<1, call["n"]>>>(call.data<char>("y"), value);
}

[[noreturn]] static void die_as_the_runtime_does() {
  std::fputs("Memory access fault by GPU node-1\n", stderr);
  std::abort();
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
    die_as_the_runtime_does();
  }
  fill(call, 1);
}

static bool is_in_flight() { return std::getenv("MOCK_IN_FLIGHT") != nullptr; }
static bool is_unlucky(wf::Call& call) { return call["n"] == 37; }

WAVEFUZZ_TARGET(ones, wrong_rarely, call) { fill(call, is_unlucky(call) ? 2 : 1); }
WAVEFUZZ_TARGET(ones, faults_rarely, call) {
  if (is_unlucky(call)) setenv("MOCK_FAULTED", "1", 1);
  fill(call, 1);
}

/// Unless the worker waits, the abort comes while it is launching a later case.
WAVEFUZZ_TARGET(ones, aborts_late, call) {
  static bool is_doomed = false;
  is_doomed = is_doomed || is_unlucky(call);
  if (is_doomed && !(is_in_flight() && is_unlucky(call))) die_as_the_runtime_does();
  fill(call, 1);
}

/// One case makes at most six calls, so a seventh since the last wait means that two are in flight.
WAVEFUZZ_TARGET(ones, aborts_only_in_flight, call) {
  static int queued = 0;
  queued = std::getenv("MOCK_WAITED") != nullptr ? 1 : queued + 1;
  unsetenv("MOCK_WAITED");
  if (queued > 6) die_as_the_runtime_does();
  fill(call, 1);
}
