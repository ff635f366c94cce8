// One small operator, a correct target for it, and a faulty twin for each oracle.
#include <hip/hip_runtime.h>

#include <cstdlib>
#include <cstring>
#include <random>
#include <stdexcept>
#include <wavefuzz/wavefuzz.hpp>

enum class Fault { none, fused, unwritten, reads_past, writes_input, trusts_scratch, spins, zero };

__global__ void square_plus(float* x, int* scratch, float* y, int n, Fault fault) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n + (fault == Fault::reads_past)) return;
  const float v = x[i];
  if (fault == Fault::unwritten && i == 70) return;
  if (fault == Fault::trusts_scratch && scratch[0] > 0) return;
  if (fault == Fault::writes_input) x[i] = 1;
  while (fault == Fault::spins && i == 3) atomicAdd(scratch, 0);
  const float sum = fault == Fault::fused ? fmaf(v, v, v) : v * v + v;
  y[i < n ? i : 0] = fault == Fault::zero ? 0 - sum : -sum;
}

void launch(wf::Call& call, Fault fault = Fault::none, long n = -1) {
  n = n < 0 ? call["n"] : n;
  if (n == 0) return;
  square_plus<<<(n + call["block"] - 1) / call["block"], call["block"]>>>(
      call.data<float>("x"), call.data<int>("scratch"), call.data<float>("y"), n, fault);
}

void offer_blocks(wf::Tuner& tuner, int largest) {
  for (int block = 64; block <= largest; block *= 2) tuner.offer({{"block", block}});
}

WAVEFUZZ_OPERATOR(square_plus, op) {
  op.size("n", 0, 4096);
  op.one_of("mode", {"plain", "left", "right", "<img src=x onerror=alert(1)> */ \"$(id)\" \\"});
  op.one_of("block", {64, 128, 256}).configuration();
  op.tensors([](wf::Tensors& t) {
    t.input("x", wf::DType::fp32, {t["n"]}).aligned(4);
    t.scratch("scratch", wf::DType::int32, {1});
    t.output("y", wf::DType::fp32, {t["n"]});
    t["block"] == 256 ? t.may_decline() : t.must_be_offered();
  });
  op.reference([](const wf::Arguments& a) {
    const float* x = a.data<float>("x");
    for (long i = 0; i < a["n"]; ++i) a.data<float>("y")[i] = -(x[i] * x[i] + x[i]);
  });
}

WAVEFUZZ_TARGET(square_plus, correct, call) {
  call["block"] == 256 ? call.decline("too wide") : launch(call);
}
WAVEFUZZ_TUNER(correct, tuner) { offer_blocks(tuner, 128); }

WAVEFUZZ_TARGET(square_plus, fused, call) { launch(call, Fault::fused); }
WAVEFUZZ_TARGET(square_plus, loses_negative_zero, call) { launch(call, Fault::zero); }
WAVEFUZZ_TARGET(square_plus, unwritten, call) { launch(call, Fault::unwritten); }
WAVEFUZZ_TARGET(square_plus, short_only, call) { launch(call, Fault::unwritten); }
WAVEFUZZ_RULES(short_only, rules) { rules.at_most("n", 70, "it has no code for more"); }
WAVEFUZZ_TARGET(square_plus, reads_past, call) { launch(call, Fault::reads_past); }
WAVEFUZZ_TARGET(square_plus, writes_input, call) { launch(call, Fault::writes_input); }
WAVEFUZZ_TARGET(square_plus, trusts_scratch, call) { launch(call, Fault::trusts_scratch); }
WAVEFUZZ_TARGET(square_plus, spins, call) {
  launch(call, call["n"] == 4 ? Fault::spins : Fault::none);
}

/// Each block clears its part of y and `extra` more, before it computes that part.
__global__ void clear_and_compute(const float* x, float* y, int n, int extra) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i + extra < n) y[i + extra] = 0;
  __syncthreads();
  if (i < n) y[i] = -(x[i] * x[i] + x[i]);
}
void launch_clearing(wf::Call& call, int extra) {
  clear_and_compute<<<call["n"] / call["block"] + 1, call["block"]>>>(
      call.data<float>("x"), call.data<float>("y"), call["n"], extra);
}
WAVEFUZZ_TARGET(square_plus, clears_its_own, call) { launch_clearing(call, 0); }
WAVEFUZZ_TARGET(square_plus, clears_a_neighbours, call) { launch_clearing(call, 1); }

WAVEFUZZ_TARGET(square_plus, empty_grid, call) {
  if (call["n"] == 0) square_plus<<<0, 64>>>(nullptr, nullptr, nullptr, 0, Fault::none);
  launch(call);
}
WAVEFUZZ_TARGET(square_plus, overruns_its_own, call) {
  float *first = nullptr, *own = nullptr;
  call.check(hipMalloc(&first, 100));
  call.check(hipFree(first));
  call.check(hipMalloc(&own, 4));
  call.check(hipMemset(own, 0, 4));
  square_plus<<<1, 64>>>(call.data<float>("x"), nullptr, own, call["n"] > 1 ? 2 : 0, Fault::none);
  call.check(hipFree(own));
  launch(call);
}
WAVEFUZZ_TARGET(square_plus, errs, call) {
  call["n"] > 9 ? call.check(hipErrorInvalidValue) : launch(call);
}
WAVEFUZZ_TARGET(square_plus, refuses, call) { call["n"] > 9 ? call.decline("no") : launch(call); }
WAVEFUZZ_TARGET(square_plus, refuses_offer, call) {
  call["block"] == 256 ? call.decline("no") : launch(call);
}
WAVEFUZZ_TUNER(refuses_offer, tuner) { offer_blocks(tuner, 256); }
WAVEFUZZ_TARGET(square_plus, withholds, call) { launch(call); }
WAVEFUZZ_TUNER(withholds, tuner) { offer_blocks(tuner, 64); }

WAVEFUZZ_TARGET(square_plus, aborts, call) { call["n"] > 9 ? std::abort() : launch(call); }
WAVEFUZZ_TARGET(square_plus, throws, call) {
  if (call.word("mode").size() > 5) throw std::runtime_error(std::string(call.word("mode")));
  launch(call);
}

WAVEFUZZ_TARGET(square_plus, remembers, call) {
  static const long first = call["n"];
  launch(call, Fault::none, call["n"] < first ? call["n"] : first);
}
WAVEFUZZ_TARGET(square_plus, two_bugs, call) {
  const bool sided = call.word("mode") == "left" || call.word("mode") == "right";
  launch(call, !sided                        ? Fault::none
               : call.word("mode") == "left" ? Fault::unwritten
                                             : Fault::fused);
}
WAVEFUZZ_TARGET(square_plus, flaky, call) {
  launch(call, std::random_device{}() % 400 == 0 ? Fault::unwritten : Fault::none);
}

WAVEFUZZ_TARGET(square_plus, for_another_chip, call) { call.check(static_cast<hipError_t>(209)); }
WAVEFUZZ_TARGET(square_plus, misspelt, call) { call.data("input"); }

__global__ void copy_bytes(const char* from, char* to, long n) {
  const long i = static_cast<long>(blockIdx.x) * blockDim.x + threadIdx.x;
  if (i < n) to[i] = from[i];
}

WAVEFUZZ_OPERATOR(copy, op) {
  op.size("n", 1, 1 << 30);
  op.tensors([](wf::Tensors& t) {
    t.input("x", wf::DType::int8, {t.repeating("n")});
    t.output("y", wf::DType::int8, {t.repeating("n")});
  });
  op.reference([](const wf::Arguments& a) { std::memcpy(a.data("y"), a.data("x"), a["n"]); });
}
WAVEFUZZ_TARGET(copy, clears_first, call) {
  call.check(hipMemset(call.data("y"), 0, call["n"]));
  copy_bytes<<<(call["n"] + 255) / 256, 256>>>(call.data<char>("x"), call.data<char>("y"),
                                               call["n"]);
}
WAVEFUZZ_TARGET(copy, shifted, call) {
  copy_bytes<<<(call["n"] + 255) / 256, 256>>>(call.data<char>("x") + 1, call.data<char>("y"),
                                               call["n"] - 1);
}

/// out[r, i] = x[r, i + 1] + i / 3, but with the position in `bits` bits.
__global__ void ramp_kernel(const char* x, char* out, long n, int bits) {
  const long i = static_cast<long>(blockIdx.x) * blockDim.x + threadIdx.x, r = blockIdx.y;
  if (i < n) out[r * n + i] = x[r * (n + 1) + i + 1] + i % (1L << bits) / 3;
}

WAVEFUZZ_OPERATOR(ramp, op) {
  op.size("n", 1, (1L << 32) - 256);
  op.size("rows", 1, 3);
  op.tensors([](wf::Tensors& t) {
    const wf::SlicedExtent n = t.sliced("n");
    t.input("x", wf::DType::int8, {t["rows"], n + 1});
    t.output("out", wf::DType::int8, {t["rows"], n});
  });
  op.reference([](const wf::Arguments& a) {
    const char* x = a.data<char>("x");
    char* out = a.data<char>("out");
    for (long r = 0; r < a["rows"]; ++r, ++x) {
      for (long i = 0; i < a["n"]; ++i) *out++ = *++x + (a.start() + i) / 3;
    }
  });
}

void launch_ramp(wf::Call& call, int bits) {
  ramp_kernel<<<dim3((call["n"] + 255) / 256, call["rows"]), 256>>>(
      call.data<char>("x"), call.data<char>("out"), call["n"], bits);
}
WAVEFUZZ_TARGET(ramp, wide_ramp, call) { launch_ramp(call, 40); }
WAVEFUZZ_TARGET(ramp, narrow_ramp, call) { launch_ramp(call, 31); }

WAVEFUZZ_OPERATOR(broken, op) {
  op.size("n", 1, 8);
  op.tensors([](wf::Tensors& t) { t.output("y", wf::DType::fp32, {t["n"]}); });
  op.reference([](const wf::Arguments&) { std::abort(); });
}
WAVEFUZZ_TARGET(broken, innocent, call) { call.check(hipSuccess); }
