// One kernel, launched in each of the ways that a worker has to see.
#include <dlfcn.h>
#include <hip/hip_runtime.h>

#include <cstdlib>
#include <thread>
#include <wavefuzz/wavefuzz.hpp>

WAVEFUZZ_OPERATOR(count, op) {
  op.size("n", 1, 40);
  op.tensors([](wf::Tensors& t) { t.output("y", wf::DType::int32, {t["n"]}); });
  op.reference([](const wf::Arguments& a) {
    for (int i = 0; i < a["n"]; ++i) a.data<int>("y")[i] = i;
  });
}

__global__ void __launch_bounds__(64) count_up(int* y, int n) {
  if (blockIdx.y == 0 && static_cast<int>(threadIdx.x) < n) y[threadIdx.x] = threadIdx.x;
}

void launch(wf::Call& call, int missing = 0, dim3 grid = 1, int threads = 64) {
  count_up<<<grid, threads>>>(call.data<int>("y"), call["n"] - missing);
}

WAVEFUZZ_TARGET(count, plain, call) { launch(call, 1); }
WAVEFUZZ_TARGET(count, on_a_thread, call) {
  std::thread([&] { launch(call, 1); }).join();
}

template <class Function>
void launch_through(Function* function, wf::Call& call) {
  int* y = call.data<int>("y");
  int n = call["n"] - 1;
  void* arguments[] = {&y, &n};
  call.check(function(reinterpret_cast<const void*>(count_up), 1, 64, arguments, 0, nullptr));
}

#ifdef __HIP_PLATFORM_NVIDIA__
#define LAUNCH_KERNEL "cudaLaunchKernel"
#else
#define LAUNCH_KERNEL "hipLaunchKernel"
#endif

WAVEFUZZ_TARGET(count, cooperative, call) {
  launch_through(
      +[](const void* kernel, dim3 grid, dim3 block, void** arguments, unsigned shared,
          hipStream_t stream) {
        return hipLaunchCooperativeKernel(kernel, grid, block, arguments, shared, stream);
      },
      call);
}

/// As Triton does, it asks the runtime's own library for the function.
WAVEFUZZ_TARGET(count, looked_up, call) {
  using Function = hipError_t(const void*, dim3, dim3, void**, std::size_t, hipStream_t);
  Dl_info runtime{};
  dladdr(reinterpret_cast<const void*>(hipGetErrorName), &runtime);
  void* const library = dlopen(runtime.dli_fname, RTLD_LAZY);
  launch_through(reinterpret_cast<Function*>(dlsym(library, LAUNCH_KERNEL)), call);
}

WAVEFUZZ_TARGET(count, then_aborts, call) {
  launch(call);
  std::abort();
}

/// A thread's last error is its own, so the worker's thread never hears of this one.
WAVEFUZZ_TARGET(count, loses_an_error, call) {
  std::thread([&] { launch(call, 0, 1, 128); }).join();
  launch(call);
}
WAVEFUZZ_TARGET(count, handles_an_error, call) {
  launch(call, 0, 1, 128);
  if (hipGetLastError() != hipSuccess) launch(call);
}

WAVEFUZZ_TARGET(count, tall, call) { launch(call, 0, {1, 65536}); }

void count_in_scratch(wf::Call& call, int too_few) {
  int* scratch = nullptr;
  call.check(hipMallocAsync(&scratch, (call["n"] - too_few) * sizeof(int), nullptr));
  count_up<<<1, 64>>>(scratch, call["n"]);
  call.check(hipFreeAsync(scratch, nullptr));
  launch(call);
}
WAVEFUZZ_TARGET(count, allocates_in_order, call) { count_in_scratch(call, 0); }
WAVEFUZZ_TARGET(count, allocates_too_little, call) { count_in_scratch(call, call["n"] > 1); }

#ifdef __HIP_PLATFORM_NVIDIA__
/// The graph is recorded once, so in any later call its launch is all that there is to see.
WAVEFUZZ_TARGET(count, in_a_graph, call) {
  static cudaGraphExec_t executable = nullptr;
  static int* y = nullptr;
  if (executable == nullptr) {
    cudaStream_t stream = nullptr;
    cudaGraph_t graph = nullptr;
    call.check(cudaMallocHost(&y, 64 * sizeof(int)));
    call.check(cudaStreamCreate(&stream));
    call.check(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    count_up<<<1, 64, 0, stream>>>(y, 64);
    call.check(cudaStreamEndCapture(stream, &graph));
    call.check(cudaGraphInstantiate(&executable, graph));
    return launch(call);
  }
  call.check(cudaGraphLaunch(executable, nullptr));
}
#endif
