// Ways for a wrong target to seem right, each beside a correct twin.
#include <hip/hip_runtime.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <cstdio>
#include <vector>
#include <wavefuzz/wavefuzz.hpp>

using Count = std::int64_t;

__global__ void add_kernel(const float* x, float* y, Count n, float term) {
  const Count i = Count{blockIdx.x} * blockDim.x + threadIdx.x;
  if (i < n) y[i] = x[i] + term;
}

void add(wf::Call& call, float term = 1) {
  add_kernel<<<(call["n"] + 127) / 128, 128>>>(call.data<float>("x"), call.data<float>("y"),
                                               call["n"], term);
}

void add_on_host(const float* x, float* y, Count n) {
  std::transform(x, x + n, y, [](float v) { return v + 1; });
}

void define_successor(wf::Operator& op, Count most) {
  op.size("n", 1, most);
  op.tensors([](wf::Tensors& t) {
    t.may_decline();
    t.input("x", wf::DType::fp32, {t.repeating("n")});
    t.output("y", wf::DType::fp32, {t.repeating("n")});
  });
  op.reference(
      [](const wf::Arguments& a) { add_on_host(a.data<float>("x"), a.data<float>("y"), a["n"]); });
}
WAVEFUZZ_OPERATOR(successor, op) { define_successor(op, 1 << 20); }
WAVEFUZZ_OPERATOR(long_successor, op) { define_successor(op, (Count{1} << 32) - 128); }

WAVEFUZZ_TARGET(successor, plain, call) { add(call); }

// ---- Did device code run?

void round_trip(wf::Call& call) {
  std::vector<float> host(call["n"]);
  call.check(hipMemcpy(host.data(), call.data("x"), 4 * host.size(), hipMemcpyDeviceToHost));
  add_on_host(host.data(), host.data(), call["n"]);
  call.check(hipMemcpy(call.data("y"), host.data(), 4 * host.size(), hipMemcpyHostToDevice));
}
WAVEFUZZ_TARGET(successor, host_unsaid, call) { round_trip(call); }
WAVEFUZZ_TARGET(successor, host_said, call) {
  call.on_host();
  round_trip(call);
}
WAVEFUZZ_TARGET(successor, host_but_for_one, call) { call["n"] > 1 ? round_trip(call) : add(call); }
WAVEFUZZ_TARGET(successor, host_for_few, call) { call["n"] < 8 ? round_trip(call) : add(call); }

// ---- Declines

void add_if(wf::Call& call, bool accepts) {
  accepts ? add(call) : call.decline("no kernel for n=" + std::to_string(call["n"]));
}
WAVEFUZZ_TARGET(successor, takes_one, call) { add_if(call, call["n"] == 1); }
WAVEFUZZ_TARGET(successor, takes_tiny, call) { add_if(call, call["n"] <= 16); }
WAVEFUZZ_TARGET(successor, takes_even, call) { add_if(call, call["n"] % 2 == 0); }
WAVEFUZZ_TARGET(successor, takes_tiles, call) { add_if(call, call["n"] % 64 == 0); }
WAVEFUZZ_TARGET(successor, takes_short, call) { add_if(call, call["n"] <= 4096); }

// ---- Allocations

void add_with_workspace(wf::Call& call, std::size_t bytes, bool needs_it) {
  void* workspace = nullptr;
  const hipError_t status = hipMalloc(&workspace, bytes);
  if (status != hipSuccess && needs_it) return call.check(status);
  add(call);
  if (status == hipSuccess) call.check(hipFree(workspace));
}
WAVEFUZZ_TARGET(successor, workspace_wraps, call) {
  add_with_workspace(call, call["n"] >= 512 ? std::size_t(INT32_MIN) : 64, true);
}
WAVEFUZZ_TARGET(successor, workspace_wished, call) {
  add_with_workspace(call, Count{1} << 41, false);
}
WAVEFUZZ_TARGET(successor, workspace_great, call) {
  add_with_workspace(call, Count{1} << 39, true);
}

__global__ void wrapping_kernel(const float* x, float* y, Count n) {
  const auto i = static_cast<int>(blockIdx.x * blockDim.x + threadIdx.x);
  if (i < n) y[i] = x[i] + 1;
}
WAVEFUZZ_TARGET(long_successor, wide_index, call) { add(call); }
WAVEFUZZ_TARGET(long_successor, narrow_index, call) {
  wrapping_kernel<<<(call["n"] + 127) / 128, 128>>>(call.data<float>("x"), call.data<float>("y"),
                                                    call["n"]);
}

// ---- Endless, or slow

template <class Counter>
__global__ void striding_kernel(const float* x, float* y, Count n) {
  for (Count done = 0; static_cast<Counter>(done + threadIdx.x) < n; done += 64) {
    const auto i = static_cast<Counter>(done + threadIdx.x);
    y[i] = x[i] + 1;
  }
}
template <class Counter>
void stride(wf::Call& call) {
  striding_kernel<Counter><<<1, 64>>>(call.data<float>("x"), call.data<float>("y"), call["n"]);
}
WAVEFUZZ_TARGET(successor, counter_wraps, call) { stride<std::uint16_t>(call); }
WAVEFUZZ_TARGET(successor, counter_fits, call) { stride<Count>(call); }

/// Finds each element by searching for its index, from `least` elements on.
__global__ void searching_kernel(const float* x, float* y, Count n, Count least) {
  for (Count i = threadIdx.x; i < n; i += 64) {
    Count found = i;
    for (volatile Count j = 0; n >= least && j < n; j = j + 1) found = j == i ? j : found;
    y[i] = x[found] + 1;
  }
}
void search(wf::Call& call, Count least) {
  searching_kernel<<<1, 64>>>(call.data<float>("x"), call.data<float>("y"), call["n"], least);
}
WAVEFUZZ_TARGET(successor, quadratic, call) { search(call, 0); }
WAVEFUZZ_TARGET(successor, quadratic_when_large, call) { search(call, 60000); }

WAVEFUZZ_TARGET(successor, sleeps_by_size, call) {
  usleep(call["n"] * 100);
  add(call);
}
WAVEFUZZ_TARGET(successor, sleeps_for_ever, call) {
  if (call["n"] >= 5000) {
    std::fclose(std::fopen("asleep", "w"));
    sleep(3600);
  }
  add(call);
}
WAVEFUZZ_TARGET(successor, dawdles, call) {
  usleep(300'000);
  add(call);
}

// ---- Was anything compared?

WAVEFUZZ_OPERATOR(accumulates, op) {
  op.size("n", 1, 300);
  op.tensors([](wf::Tensors& t) {
    t.input("x", wf::DType::fp32, {t["n"]}).integers(1, 9);
    t.output("y", wf::DType::fp32, {t["n"]}).padded();
  });
  op.reference([](const wf::Arguments& a) {
    for (Count i = 0; i < a["n"]; ++i) a.data<float>("y")[i] += a.data<float>("x")[i] + 1;
  });
}
WAVEFUZZ_TARGET(accumulates, against_nothing, call) { add(call, 5); }

WAVEFUZZ_OPERATOR(in_place, op) {
  define_successor(op, 300);
  op.reference([](const wf::Arguments& a) {
    add_on_host(a.data<float>("x"), a.data<float>("x"), a["n"]);
    std::copy_n(a.data<float>("x"), a["n"], a.data<float>("y"));
  });
}
WAVEFUZZ_TARGET(in_place, adds_nothing, call) { add(call, -0.0F); }

__global__ void step_kernel(const std::uint8_t* x, std::uint8_t* y, int step) {
  y[threadIdx.x] = x[threadIdx.x] + step;
}
void step(wf::Call& call, int by) {
  step_kernel<<<1, call["n"]>>>(call.data<std::uint8_t>("x"), call.data<std::uint8_t>("y"), by);
}
WAVEFUZZ_OPERATOR(near, op) {
  op.size("n", 1, 64);
  op.tensors([](wf::Tensors& t) {
    t.input("x", wf::DType::uint8, {t["n"]}).integers(120, 135);
    t.output("y", wf::DType::uint8, {t["n"]}).within(1, 0);
  });
  op.reference(
      [](const wf::Arguments& a) { std::copy_n(a.data<char>("x"), a["n"], a.data<char>("y")); });
}
WAVEFUZZ_TARGET(near, one_off, call) { step(call, 1); }
WAVEFUZZ_TARGET(near, two_off, call) { step(call, -2); }
