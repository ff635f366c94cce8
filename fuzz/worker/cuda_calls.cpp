// Sees launches on NVIDIA, through the callbacks that CUPTI gets from the driver. Wrapping the
// runtime would miss cuBLAS, Triton, and every library that has linked a copy of it statically. A
// callback cannot refuse a launch, but the driver enforces its limits itself.
#include <cupti.h>
#include <dlfcn.h>

#include <map>
#include <mutex>

#include "fuzz/worker/graphs.hpp"
#include "fuzz/worker/wrappers.hpp"

namespace wavefuzz {
namespace {

using Callback = void (*)(const CUpti_CallbackData&);

bool has_callbacks = false;
std::map<CUpti_CallbackId, Callback> driver_callbacks;

/// The worker is not linked to the driver, so that it starts on a machine that has none.
template <class Function>
Function* driver_function(const char* name) {
  static void* const driver = dlopen("libcuda.so.1", RTLD_LAZY);
  return reinterpret_cast<Function*>(dlsym(driver, name));
}

template <class Parameters>
const Parameters& parameters_of(const CUpti_CallbackData& call) {
  return *static_cast<const Parameters*>(call.functionParams);
}

bool is_entering(const CUpti_CallbackData& call) { return call.callbackSite == CUPTI_API_ENTER; }

/// The driver and the runtime number their common errors alike.
hipError_t status_of(const CUpti_CallbackData& call) {
  return static_cast<hipError_t>(*static_cast<const CUresult*>(call.functionReturnValue));
}

bool has_succeeded(const CUpti_CallbackData& call) {
  return !is_entering(call) && status_of(call) == hipSuccess;
}

/// `shape` is any of the driver's structures that describe a launch.
Launch launch_of(const void* kernel, const auto& shape, const char* symbol) {
  return {kernel,
          {shape.gridDimX, shape.gridDimY, shape.gridDimZ},
          {shape.blockDimX, shape.blockDimY, shape.blockDimZ},
          kept_symbol(symbol)};
}

void watch_launch(const CUpti_CallbackData& call, CUfunction function, const auto& shape) {
  if (is_entering(call)) {
    report_launch(launch_of(function, shape, call.symbolName), shape.hStream);
  } else if (status_of(call) != hipSuccess) {
    report_failure(launch_of(function, shape, call.symbolName), status_of(call));
  }
}

template <class Parameters>
void on_plain_launch(const CUpti_CallbackData& call) {
  watch_launch(call, parameters_of<Parameters>(call).f, parameters_of<Parameters>(call));
}

void on_extended_launch(const CUpti_CallbackData& call) {
  const auto& parameters = parameters_of<cuLaunchKernelEx_params>(call);
  if (parameters.config != nullptr) watch_launch(call, parameters.f, *parameters.config);
}

KernelNode kernel_node(CUgraphNode node, const CUDA_KERNEL_NODE_PARAMS& params) {
  static auto* const name_function = driver_function<decltype(cuFuncGetName)>("cuFuncGetName");
  static auto* const name_kernel = driver_function<decltype(cuKernelGetName)>("cuKernelGetName");
  const char* symbol = nullptr;
  // A driver from before CUDA 12.3 has neither.
  if (name_function != nullptr)
    params.func != nullptr ? name_function(&symbol, params.func)
                           : name_kernel(&symbol, params.kern);
  return {node, launch_of(params.func, params, symbol)};
}

void add_kernel_nodes(CUgraph graph, std::vector<KernelNode>& kernels) {
  static auto* const get_nodes = driver_function<decltype(cuGraphGetNodes)>("cuGraphGetNodes");
  static auto* const get_type = driver_function<decltype(cuGraphNodeGetType)>("cuGraphNodeGetType");
  static auto* const get_params =
      driver_function<decltype(cuGraphKernelNodeGetParams)>("cuGraphKernelNodeGetParams_v2");
  static auto* const get_child =
      driver_function<decltype(cuGraphChildGraphNodeGetGraph)>("cuGraphChildGraphNodeGetGraph");
  std::size_t count = 0;
  if (get_nodes(graph, nullptr, &count) != CUDA_SUCCESS || count == 0) return;
  std::vector<CUgraphNode> nodes(count);
  if (get_nodes(graph, nodes.data(), &count) != CUDA_SUCCESS) return;
  for (CUgraphNode node : nodes) {
    CUgraphNodeType type{};
    CUDA_KERNEL_NODE_PARAMS params{};
    CUgraph child = nullptr;
    if (get_type(node, &type) != CUDA_SUCCESS) continue;
    if (type == CU_GRAPH_NODE_TYPE_KERNEL && get_params(node, &params) == CUDA_SUCCESS)
      kernels.push_back(kernel_node(node, params));
    if (type == CU_GRAPH_NODE_TYPE_GRAPH && get_child(node, &child) == CUDA_SUCCESS)
      add_kernel_nodes(child, kernels);
  }
}

void take_kernels(CUgraphExec executable, CUgraph graph) {
  std::vector<KernelNode> kernels;
  add_kernel_nodes(graph, kernels);
  remember_graph(executable, std::move(kernels));
}

template <class Parameters>
void on_graph_made(const CUpti_CallbackData& call) {
  const auto& parameters = parameters_of<Parameters>(call);
  if (has_succeeded(call)) take_kernels(*parameters.phGraphExec, parameters.hGraph);
}

void on_graph_updated(const CUpti_CallbackData& call) {
  const auto& parameters = parameters_of<cuGraphExecUpdate_v2_params>(call);
  if (has_succeeded(call)) take_kernels(parameters.hGraphExec, parameters.hGraph);
}

void on_node_changed(const CUpti_CallbackData& call) {
  const auto& parameters = parameters_of<cuGraphExecKernelNodeSetParams_v2_params>(call);
  if (has_succeeded(call))
    change_graph(parameters.hGraphExec, kernel_node(parameters.hNode, *parameters.nodeParams));
}

void on_graph_launch(const CUpti_CallbackData& call) {
  const auto& parameters = parameters_of<cuGraphLaunch_params>(call);
  if (is_entering(call)) {
    report_graph_launch(parameters.hGraph, parameters.hStream);
  } else if (status_of(call) != hipSuccess) {
    report_graph_failure(parameters.hGraph, status_of(call));
  }
}

void on_device_transfer(const CUpti_CallbackData& call) {
  if (is_entering(call)) report_transfer();
}

template <class Parameters>
void on_rows_copied(const CUpti_CallbackData& call) {
  const CUDA_MEMCPY2D* copy = parameters_of<Parameters>(call).pCopy;
  if (copy != nullptr && copy->srcMemoryType != CU_MEMORYTYPE_HOST &&
      copy->dstMemoryType != CU_MEMORYTYPE_HOST) {
    on_device_transfer(call);
  }
}

template <class Parameters, unsigned Parameters::* flags>
void on_stream_made(const CUpti_CallbackData& call) {
  if (is_entering(call) && (parameters_of<Parameters>(call).*flags & CU_STREAM_NON_BLOCKING) != 0)
    note_new_stream();
}

/// The per-thread form of a call has the same parameters as the plain one.
std::map<CUpti_CallbackId, Callback> all_callbacks() {
#define WAVEFUZZ_ONE(name, ...) {CUPTI_DRIVER_TRACE_CBID_##name, __VA_ARGS__}
#define WAVEFUZZ_BOTH(name, suffix, callback) \
  WAVEFUZZ_ONE(name, callback), WAVEFUZZ_ONE(name##suffix, callback)
  using Prioritized = cuStreamCreateWithPriority_params;
  return {
      WAVEFUZZ_BOTH(cuLaunchKernel, _ptsz, on_plain_launch<cuLaunchKernel_params>),
      WAVEFUZZ_BOTH(cuLaunchCooperativeKernel, _ptsz,
                    on_plain_launch<cuLaunchCooperativeKernel_params>),
      WAVEFUZZ_BOTH(cuLaunchKernelEx, _ptsz, on_extended_launch),
      WAVEFUZZ_BOTH(cuGraphLaunch, _ptsz, on_graph_launch),
      WAVEFUZZ_BOTH(cuGraphInstantiateWithParams, _ptsz,
                    on_graph_made<cuGraphInstantiateWithParams_params>),
      WAVEFUZZ_ONE(cuGraphInstantiateWithFlags, on_graph_made<cuGraphInstantiateWithFlags_params>),
      WAVEFUZZ_ONE(cuGraphExecUpdate_v2, on_graph_updated),
      WAVEFUZZ_ONE(cuGraphExecKernelNodeSetParams_v2, on_node_changed),
      WAVEFUZZ_BOTH(cuMemcpy, _ptds, on_device_transfer),
      WAVEFUZZ_BOTH(cuMemcpyAsync, _ptsz, on_device_transfer),
      WAVEFUZZ_BOTH(cuMemcpyDtoD_v2, _ptds, on_device_transfer),
      WAVEFUZZ_BOTH(cuMemcpyDtoDAsync_v2, _ptsz, on_device_transfer),
      WAVEFUZZ_BOTH(cuMemcpy2DUnaligned_v2, _ptds, on_rows_copied<cuMemcpy2DUnaligned_v2_params>),
      WAVEFUZZ_BOTH(cuMemcpy2DAsync_v2, _ptsz, on_rows_copied<cuMemcpy2DAsync_v2_params>),
      WAVEFUZZ_BOTH(cuMemsetD8_v2, _ptds, on_device_transfer),
      WAVEFUZZ_BOTH(cuMemsetD8Async, _ptsz, on_device_transfer),
      WAVEFUZZ_BOTH(cuMemsetD16_v2, _ptds, on_device_transfer),
      WAVEFUZZ_BOTH(cuMemsetD16Async, _ptsz, on_device_transfer),
      WAVEFUZZ_BOTH(cuMemsetD32_v2, _ptds, on_device_transfer),
      WAVEFUZZ_BOTH(cuMemsetD32Async, _ptsz, on_device_transfer),
      WAVEFUZZ_BOTH(cuMemsetD2D8_v2, _ptds, on_device_transfer),
      WAVEFUZZ_BOTH(cuMemsetD2D8Async, _ptsz, on_device_transfer),
      WAVEFUZZ_ONE(cuStreamCreate,
                   on_stream_made<cuStreamCreate_params, &cuStreamCreate_params::Flags>),
      WAVEFUZZ_ONE(cuStreamCreateWithPriority, on_stream_made<Prioritized, &Prioritized::flags>),
  };
#undef WAVEFUZZ_BOTH
#undef WAVEFUZZ_ONE
}

void on_driver_call(void*, CUpti_CallbackDomain, CUpti_CallbackId id, const void* data) {
  if (Unwatched::is_in_force()) return;
  const Unwatched unwatched;
  const auto& call = *static_cast<const CUpti_CallbackData*>(data);
  if (std::string_view(call.functionName).find("_pt") != std::string_view::npos)
    note_other_stream();
  driver_callbacks.at(id)(call);
}

void watch_cuda() {
  Wrappers wrappers;
  wrap_allocations(wrappers);
  redirect_calls(reinterpret_cast<const void*>(&hipGetErrorName), wrappers.redirections());

  driver_callbacks = all_callbacks();
  CUpti_SubscriberHandle subscriber = nullptr;
  has_callbacks = cuptiSubscribe(&subscriber, on_driver_call, nullptr) == CUPTI_SUCCESS;
  for (const auto& [id, callback] : driver_callbacks) {
    has_callbacks = has_callbacks && cuptiEnableCallback(1, subscriber, CUPTI_CB_DOMAIN_DRIVER_API,
                                                         id) == CUPTI_SUCCESS;
  }
  if (!has_callbacks) note_other_stream();  // One could be in use, unseen.
}

}  // namespace

bool is_recording(hipStream_t stream) {
  cudaStreamCaptureStatus status = cudaStreamCaptureStatusNone;
  return stream != nullptr && cudaStreamIsCapturing(stream, &status) == cudaSuccess &&
         status != cudaStreamCaptureStatusNone;
}

void watch_runtime() {
  static std::once_flag once;
  std::call_once(once, watch_cuda);
}

bool sees_every_launch() { return has_callbacks; }

}  // namespace wavefuzz
