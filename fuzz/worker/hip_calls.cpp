// Sees launches on AMD and on the emulator, by wrapping every function of HIP's that makes one.
#include <map>
#include <mutex>

#include "fuzz/worker/graphs.hpp"
#include "fuzz/worker/wrappers.hpp"

// The emulator lacks some of these, and then also lacks the functions whose wrappers call them.
#pragma weak hipGraphChildGraphNodeGetGraph
#pragma weak hipGraphGetNodes
#pragma weak hipGraphKernelNodeGetParams
#pragma weak hipGraphNodeGetType
#pragma weak hipStreamIsCapturing

namespace wavefuzz {
namespace {

using std::size_t;

/// How HIP 7's hipLaunchConfig_t and HIP_LAUNCH_CONFIG both begin. Older headers have neither.
struct LaunchConfig {
  dim3 grid, block;
  alignas(8) unsigned shared_bytes;
  hipStream_t stream;
};

/// As hipFunctionLaunchParams.
struct ModuleLaunchParams {
  hipFunction_t function;
  dim3 grid, block;
  unsigned shared_bytes;
  hipStream_t stream;
  void** arguments;
};

/// A graph's node does not say whether it holds a host stub or a module's function, and asking for
/// a function's name with a stub would crash. So the functions that were launched are remembered.
std::mutex functions_mutex;
std::map<const void*, std::string_view> function_symbols;

Launch launch_of_stub(const void* stub, dim3 grid, dim3 block) {
  const std::string_view symbol = kept_symbol(hipKernelNameRefByPtr(stub, nullptr));
  if (!symbol.empty()) return {stub, grid, block, symbol};
  const std::scoped_lock lock(functions_mutex);
  const auto found = function_symbols.find(stub);
  return {stub, grid, block, found != function_symbols.end() ? found->second : ""};
}

Launch launch_of_function(hipFunction_t function, dim3 grid, dim3 block) {
  const std::string_view symbol = function ? kept_symbol(hipKernelNameRef(function)) : "";
  const std::scoped_lock lock(functions_mutex);
  return {function, grid, block, function_symbols[function] = symbol};
}

hipError_t watch_launches(const auto& pass_on, std::span<const Launch> launches,
                          hipStream_t stream) {
  bool allowed = true;
  for (const Launch& launch : launches) allowed &= report_launch(launch, stream);
  const hipError_t status = allowed ? pass_on() : hipErrorInvalidConfiguration;
  if (status == hipSuccess) return status;
  for (const Launch& launch : launches) report_failure(launch, status);
  return status;
}

hipError_t watch_launch(const auto& pass_on, const Launch& launch, hipStream_t stream) {
  return watch_launches(pass_on, {&launch, 1}, stream);
}

void wrap_stub_launches(Wrappers& wrappers) {
  const auto plain = [](auto pass_on, const void* stub, dim3 grid, dim3 block, void**, auto,
                        hipStream_t stream, auto...) {
    return watch_launch(pass_on, launch_of_stub(stub, grid, block), stream);
  };
  wrappers.add<const void*, dim3, dim3, void**, size_t, hipStream_t>(
      Named<"hipLaunchKernel", "hipLaunchKernel_spt">{}, plain);
  wrappers.add<const void*, dim3, dim3, void**, unsigned, hipStream_t>(
      Named<"hipLaunchCooperativeKernel", "hipLaunchCooperativeKernel_spt">{}, plain);
  wrappers.add<const void*, dim3, dim3, void**, size_t, hipStream_t, hipEvent_t, hipEvent_t, int>(
      Named<"hipExtLaunchKernel">{}, plain);
  wrappers.add<const LaunchConfig*, const void*, void**>(
      Named<"hipLaunchKernelExC">{}, [](auto pass_on, auto* c, const void* stub, void**) {
        if (c == nullptr) return pass_on();
        return watch_launch(pass_on, launch_of_stub(stub, c->grid, c->block), c->stream);
      });
  wrappers.add<hipLaunchParams*, int, unsigned>(
      Named<"hipLaunchCooperativeKernelMultiDevice", "hipExtLaunchMultiKernelMultiDevice">{},
      [](auto pass_on, const hipLaunchParams* all, int count, unsigned) {
        std::vector<Launch> launches;
        for (int i = 0; all != nullptr && i < count; ++i)
          launches.push_back(launch_of_stub(all[i].func, all[i].gridDim, all[i].blockDim));
        return watch_launches(pass_on, launches, launches.empty() ? nullptr : all->stream);
      });

  // The oldest way gives the geometry in one call, and the kernel in another.
  static thread_local LaunchConfig configured{};
  wrappers.add<dim3, dim3, size_t, hipStream_t>(
      Named<"hipConfigureCall">{}, [](auto pass_on, dim3 grid, dim3 block, size_t, auto stream) {
        configured = {grid, block, 0, stream};
        return pass_on();
      });
  wrappers.add<const void*>(Named<"hipLaunchByPtr">{}, [](auto pass_on, const void* stub) {
    return watch_launch(pass_on, launch_of_stub(stub, configured.grid, configured.block),
                        configured.stream);
  });
}

/// The last block may be partial, and then its missing threads do not count towards the limit.
unsigned blocks_for(std::uint64_t threads, unsigned block) {
  if (block == 0) return 0;
  return std::min<std::uint64_t>((threads + block - 1) / block, UINT32_MAX / block);
}

void wrap_module_launches(Wrappers& wrappers) {
  using U = unsigned;
  const auto in_blocks = [](auto pass_on, hipFunction_t function, U x, U y, U z, U block_x,
                            U block_y, U block_z, U, hipStream_t stream, auto...) {
    return watch_launch(
        pass_on, launch_of_function(function, {x, y, z}, {block_x, block_y, block_z}), stream);
  };
  wrappers.add<hipFunction_t, U, U, U, U, U, U, U, hipStream_t, void**, void**>(
      Named<"hipModuleLaunchKernel">{}, in_blocks);
  wrappers.add<hipFunction_t, U, U, U, U, U, U, U, hipStream_t, void**>(
      Named<"hipModuleLaunchCooperativeKernel">{}, in_blocks);

  // These take the grid in threads, and are exported under their C++ names as well.
  const auto in_threads = [](auto pass_on, hipFunction_t function, U x, U y, U z, U block_x,
                             U block_y, U block_z, size_t, hipStream_t stream, auto...) {
    const dim3 grid(blocks_for(x, block_x), blocks_for(y, block_y), blocks_for(z, block_z));
    return watch_launch(pass_on, launch_of_function(function, grid, {block_x, block_y, block_z}),
                        stream);
  };
  wrappers.add<hipFunction_t, U, U, U, U, U, U, size_t, hipStream_t, void**, void**, hipEvent_t,
               hipEvent_t, U>(
      Named<"hipExtModuleLaunchKernel",
            "_Z24hipExtModuleLaunchKernelP18ihipModuleSymbol_tjjjjjjmP12ihipStream_tPPvS4_"
            "P11ihipEvent_tS6_j">{},
      in_threads);
  wrappers.add<hipFunction_t, U, U, U, U, U, U, size_t, hipStream_t, void**, void**, hipEvent_t,
               hipEvent_t>(
      Named<"hipHccModuleLaunchKernel",
            "_Z24hipHccModuleLaunchKernelP18ihipModuleSymbol_tjjjjjjmP12ihipStream_tPPvS4_"
            "P11ihipEvent_tS6_">{},
      in_threads);

  wrappers.add<const LaunchConfig*, hipFunction_t, void**, void**>(
      Named<"hipDrvLaunchKernelEx">{}, [](auto pass_on, auto* c, hipFunction_t function, auto...) {
        if (c == nullptr) return pass_on();
        return watch_launch(pass_on, launch_of_function(function, c->grid, c->block), c->stream);
      });
  wrappers.add<const ModuleLaunchParams*, U, U>(
      Named<"hipModuleLaunchCooperativeKernelMultiDevice">{},
      [](auto pass_on, const ModuleLaunchParams* all, U count, U) {
        std::vector<Launch> launches;
        for (U i = 0; all != nullptr && i < count; ++i)
          launches.push_back(launch_of_function(all[i].function, all[i].grid, all[i].block));
        return watch_launches(pass_on, launches, launches.empty() ? nullptr : all->stream);
      });
}

KernelNode kernel_node(hipGraphNode_t node, const hipKernelNodeParams& params) {
  return {node, launch_of_stub(params.func, params.gridDim, params.blockDim)};
}

void add_kernel_nodes(hipGraph_t graph, std::vector<KernelNode>& kernels) {
  size_t count = 0;
  if (hipGraphGetNodes(graph, nullptr, &count) != hipSuccess || count == 0) return;
  std::vector<hipGraphNode_t> nodes(count);
  if (hipGraphGetNodes(graph, nodes.data(), &count) != hipSuccess) return;
  for (hipGraphNode_t node : nodes) {
    hipGraphNodeType type{};
    hipKernelNodeParams params{};
    hipGraph_t child = nullptr;
    if (hipGraphNodeGetType(node, &type) != hipSuccess) continue;
    if (type == hipGraphNodeTypeKernel && hipGraphKernelNodeGetParams(node, &params) == hipSuccess)
      kernels.push_back(kernel_node(node, params));
    if (type == hipGraphNodeTypeGraph && hipGraphChildGraphNodeGetGraph(node, &child) == hipSuccess)
      add_kernel_nodes(child, kernels);
  }
}

hipError_t take_kernels(hipError_t status, const hipGraphExec_t* executable, hipGraph_t graph) {
  if (status != hipSuccess) return status;
  std::vector<KernelNode> kernels;
  add_kernel_nodes(graph, kernels);
  remember_graph(*executable, std::move(kernels));
  return status;
}

void wrap_graphs(Wrappers& wrappers) {
  const auto making = [](auto pass_on, hipGraphExec_t* executable, hipGraph_t graph, auto...) {
    return take_kernels(pass_on(), executable, graph);
  };
  wrappers.add<hipGraphExec_t*, hipGraph_t, void*, char*, size_t>(Named<"hipGraphInstantiate">{},
                                                                  making);
  wrappers.add<hipGraphExec_t*, hipGraph_t, unsigned long long>(
      Named<"hipGraphInstantiateWithFlags">{}, making);
  wrappers.add<hipGraphExec_t*, hipGraph_t, void*>(Named<"hipGraphInstantiateWithParams">{},
                                                   making);
  wrappers.add<hipGraphExec_t, hipGraph_t, void*, void*>(
      Named<"hipGraphExecUpdate">{}, [](auto pass_on, auto executable, hipGraph_t graph, auto...) {
        return take_kernels(pass_on(), &executable, graph);
      });
  wrappers.add<hipGraphExec_t, hipGraphNode_t, const hipKernelNodeParams*>(
      Named<"hipGraphExecKernelNodeSetParams">{},
      [](auto pass_on, auto executable, auto node, auto* params) {
        const hipError_t status = pass_on();
        if (status == hipSuccess) change_graph(executable, kernel_node(node, *params));
        return status;
      });
  wrappers.add<hipGraphExec_t, hipStream_t>(
      Named<"hipGraphLaunch", "hipGraphLaunch_spt">{}, [](auto pass_on, auto graph, auto stream) {
        const hipError_t status =
            report_graph_launch(graph, stream) ? pass_on() : hipErrorInvalidConfiguration;
        if (status != hipSuccess) report_graph_failure(graph, status);
        return status;
      });
}

/// A copy of the default kind may be within the device. One onto itself does nothing.
hipError_t watch_copy(const auto& pass_on, const void* to, const void* from, hipMemcpyKind kind) {
  if (to != from && (kind == hipMemcpyDeviceToDevice || kind == hipMemcpyDefault))
    report_transfer();
  return pass_on();
}

void wrap_transfers(Wrappers& wrappers) {
  using Kind = hipMemcpyKind;
  using Stream = hipStream_t;
  const auto copy = [](auto pass_on, void* to, const void* from, size_t, Kind kind, auto...) {
    return watch_copy(pass_on, to, from, kind);
  };
  wrappers.add<void*, const void*, size_t, Kind>(Named<"hipMemcpy", "hipMemcpy_spt">{}, copy);
  wrappers.add<void*, const void*, size_t, Kind, Stream>(
      Named<"hipMemcpyAsync", "hipMemcpyAsync_spt", "hipMemcpyWithStream">{}, copy);
  const auto copy_rows = [](auto pass_on, void* to, size_t, const void* from, size_t, size_t,
                            size_t, Kind kind,
                            auto...) { return watch_copy(pass_on, to, from, kind); };
  wrappers.add<void*, size_t, const void*, size_t, size_t, size_t, Kind>(
      Named<"hipMemcpy2D", "hipMemcpy2D_spt">{}, copy_rows);
  wrappers.add<void*, size_t, const void*, size_t, size_t, size_t, Kind, Stream>(
      Named<"hipMemcpy2DAsync", "hipMemcpy2DAsync_spt">{}, copy_rows);

  const auto always = [](auto pass_on, auto...) {
    report_transfer();
    return pass_on();
  };
  wrappers.add<void*, void*, size_t>(Named<"hipMemcpyDtoD">{}, always);
  wrappers.add<void*, void*, size_t, Stream>(Named<"hipMemcpyDtoDAsync">{}, always);
  wrappers.add<void*, int, size_t>(Named<"hipMemset", "hipMemset_spt", "hipMemsetD32">{}, always);
  wrappers.add<void*, int, size_t, Stream>(
      Named<"hipMemsetAsync", "hipMemsetAsync_spt", "hipMemsetD32Async">{}, always);
  wrappers.add<void*, std::uint8_t, size_t>(Named<"hipMemsetD8">{}, always);
  wrappers.add<void*, std::uint8_t, size_t, Stream>(Named<"hipMemsetD8Async">{}, always);
  wrappers.add<void*, std::uint16_t, size_t>(Named<"hipMemsetD16">{}, always);
  wrappers.add<void*, std::uint16_t, size_t, Stream>(Named<"hipMemsetD16Async">{}, always);
  wrappers.add<void*, size_t, int, size_t, size_t>(Named<"hipMemset2D", "hipMemset2D_spt">{},
                                                   always);
  wrappers.add<void*, size_t, int, size_t, size_t, Stream>(
      Named<"hipMemset2DAsync", "hipMemset2DAsync_spt">{}, always);
}

void redirect_hip() {
  Wrappers wrappers;
  wrap_allocations(wrappers);
  wrap_stub_launches(wrappers);
  wrap_module_launches(wrappers);
  wrap_graphs(wrappers);
  wrap_transfers(wrappers);
  wrappers.add<>(Named<"hipGetLastError", "hipExtGetLastError">{}, [](auto pass_on) {
    const hipError_t status = pass_on();
    if (status != hipSuccess) report_error_read();
    return status;
  });
  redirect_calls(reinterpret_cast<const void*>(&hipGetErrorName), wrappers.redirections());
}

}  // namespace

bool is_recording(hipStream_t stream) {
  hipStreamCaptureStatus status = hipStreamCaptureStatusNone;
  return stream != nullptr && &hipStreamIsCapturing != nullptr &&
         hipStreamIsCapturing(stream, &status) == hipSuccess &&
         status != hipStreamCaptureStatusNone;
}

void watch_runtime() {
  static std::once_flag once;
  std::call_once(once, redirect_hip);
}

bool sees_every_launch() { return true; }

}  // namespace wavefuzz
