// Registering, finding and launching kernels.
#include <fstream>
#include <iterator>

#include "api/device.hpp"

using namespace hipemu;

namespace {

/// What clang passes to __hipRegisterFatBinary.
struct FatBinary {
  std::uint32_t magic;
  std::uint32_t version;
  const void* image;
};

struct Configuration {
  dim3 grid;
  dim3 block;
  std::size_t shared_bytes;
  hipStream_t stream;
};

/// A stack, since the arguments of one launch may make another.
thread_local std::vector<Configuration> configurations;

Module* module_of(void* handle) { return static_cast<Module*>(handle); }

hipError_t with_kernel(const void* stub, auto body) {
  return api_call([&](Device& device) {
    const auto found = device.kernels.find(stub);
    return found == device.kernels.end() ? hipErrorInvalidDeviceFunction
                                         : body(device, found->second);
  });
}

hipError_t launch_stub(const void* stub, const Configuration& c, void** arguments,
                       bool cooperative) {
  return with_kernel(stub, [&](Device& device, const Entry& entry) {
    return on_stream(c.stream, [&] {
      return device.launch(entry, c.grid, c.block, arguments, c.shared_bytes, cooperative);
    });
  });
}

/// `extra` is a list of keys and values, which may give the arguments as one packed buffer.
std::vector<void*> unpack(const Kernel& kernel, void** extra) {
  std::vector<void*> arguments;
  for (; extra && extra[0] != HIP_LAUNCH_PARAM_END; extra += 2) {
    if (extra[0] != HIP_LAUNCH_PARAM_BUFFER_POINTER) continue;
    for (const Field field : kernel.parameters) {
      arguments.push_back(static_cast<char*>(extra[1]) + field.offset - argument_offset::kernel);
    }
  }
  return arguments;
}

hipError_t load_module(hipModule_t* module, const void* image, std::size_t available) {
  return api_call([&](Device& device) {
    if (!module || !image) return hipErrorInvalidValue;
    *module = reinterpret_cast<hipModule_t>(device.load(image, available));
    return *module ? hipSuccess : hipErrorInvalidImage;
  });
}

}  // namespace

extern "C" {

void* __hipRegisterFatBinary(const FatBinary* binary) {
  const std::scoped_lock lock(device().mutex);
  return device().load(binary->image);
}

void __hipUnregisterFatBinary(void* module) {
  const std::scoped_lock lock(device().mutex);
  device().unload(module_of(module));
}

void __hipRegisterFunction(void* module, const void* stub, const char* name) {
  const std::scoped_lock lock(device().mutex);
  if (const Kernel* kernel = module ? module_of(module)->kernel(name) : nullptr) {
    device().kernels.try_emplace(stub, Entry{module_of(module), kernel});
  }
}

void __hipRegisterVar(void* module, const void* shadow, const char* name) {
  const std::scoped_lock lock(device().mutex);
  if (std::byte* storage = module ? module_of(module)->variable(name) : nullptr) {
    device().variables.try_emplace(shadow, module_of(module), storage);
  }
}

/// Host and device code both reach a managed variable through a pointer, which is set here.
void __hipRegisterManagedVar(void* module, void** pointer, const void* initial, const char* name,
                             std::size_t bytes) {
  const std::scoped_lock lock(device().mutex);
  if (hipMallocManaged(pointer, bytes, hipMemAttachGlobal) != hipSuccess) return;
  std::memcpy(*pointer, initial, bytes);
  device().memory.find(*pointer)->name = name;
  if (std::byte* storage = module ? module_of(module)->variable(name) : nullptr) {
    store(storage, *pointer);
  }
}

hipError_t __hipPushCallConfiguration(dim3 grid, dim3 block, size_t shared, hipStream_t stream) {
  configurations.push_back({grid, block, shared, stream});
  return hipSuccess;
}

hipError_t __hipPopCallConfiguration(dim3* grid, dim3* block, size_t* shared, hipStream_t* stream) {
  if (configurations.empty()) return fail_with(hipErrorMissingConfiguration);
  const Configuration& last = configurations.back();
  std::tie(*grid, *block, *shared, *stream) =
      std::tie(last.grid, last.block, last.shared_bytes, last.stream);
  configurations.pop_back();
  return hipSuccess;
}

hipError_t hipLaunchKernel(const void* stub, dim3 grid, dim3 block, void** arguments, size_t shared,
                           hipStream_t stream) {
  return launch_stub(stub, {grid, block, shared, stream}, arguments, false);
}

hipError_t hipLaunchCooperativeKernel(const void* stub, dim3 grid, dim3 block, void** arguments,
                                      unsigned shared, hipStream_t stream) {
  return launch_stub(stub, {grid, block, shared, stream}, arguments, true);
}

const char* hipKernelNameRefByPtr(const void* stub, hipStream_t /*stream*/) {
  const std::scoped_lock lock(device().mutex);
  const auto found = device().kernels.find(stub);
  return found == device().kernels.end() ? nullptr : found->second.kernel->name.c_str();
}

const char* hipKernelNameRef(hipFunction_t function) {
  return function ? function->kernel->name.c_str() : nullptr;
}

hipError_t hipFuncGetAttributes(hipFuncAttributes* attributes, const void* stub) {
  return with_kernel(stub, [&](Device&, const Entry& entry) {
    hipFuncAttributes known{};
    known.maxThreadsPerBlock = entry.kernel->max_threads;
    known.sharedSizeBytes = entry.module->static_shared_bytes(*entry.kernel);
    known.maxDynamicSharedSizeBytes =
        entry.module->program.chip().shared_bytes - known.sharedSizeBytes;
    return answer(attributes, known);
  });
}

hipError_t hipFuncSetAttribute(const void* stub, hipFuncAttribute attribute, int value) {
  return with_kernel(stub, [&](Device& device, const Entry&) {
    return succeed_if(attribute != hipFuncAttributeMaxDynamicSharedMemorySize ||
                      static_cast<u32>(value) <= device.chip().shared_bytes);
  });
}

hipError_t hipFuncSetCacheConfig(const void* stub, hipFuncCache_t /*config*/) {
  return with_kernel(stub, [](Device&, const Entry&) { return hipSuccess; });
}

hipError_t hipOccupancyMaxActiveBlocksPerMultiprocessor(int* groups, const void* stub, int threads,
                                                        size_t shared) {
  return with_kernel(stub, [&](Device& device, const Entry& entry) {
    return threads > 0 ? answer(groups, device.occupancy(entry, threads, shared))
                       : hipErrorInvalidValue;
  });
}

hipError_t hipOccupancyMaxPotentialBlockSize(int* groups, int* threads, const void* stub,
                                             size_t shared, int limit) {
  return with_kernel(stub, [&](Device& device, const Entry& entry) {
    if (!groups || !threads) return hipErrorInvalidValue;
    *threads = std::min<int>(entry.kernel->max_threads, limit > 0 ? limit : kMaxGroupSize);
    *groups = device.chip().compute_units * device.occupancy(entry, *threads, shared);
    return hipSuccess;
  });
}

hipError_t hipModuleLoadData(hipModule_t* module, const void* image) {
  return load_module(module, image, SIZE_MAX);
}

hipError_t hipModuleLoad(hipModule_t* module, const char* path) {
  std::ifstream file(path ? path : "", std::ios::binary);
  if (!file) return fail_with(hipErrorFileNotFound);
  const std::string image(std::istreambuf_iterator<char>(file), {});
  return load_module(module, image.data(), image.size());
}

hipError_t hipModuleUnload(hipModule_t module) {
  __hipUnregisterFatBinary(module);
  return succeed_if(module != nullptr, hipErrorInvalidHandle);
}

hipError_t hipModuleGetFunction(hipFunction_t* function, hipModule_t module, const char* name) {
  return api_call([&](Device& device) {
    if (!module || !name) return hipErrorInvalidValue;
    const Kernel* kernel = module_of(module)->kernel(name);
    if (!kernel) return hipErrorNotFound;
    return answer(function, &(device.kernels[kernel] = {module_of(module), kernel}));
  });
}

hipError_t hipModuleGetGlobal(hipDeviceptr_t* pointer, size_t* bytes, hipModule_t module,
                              const char* name) {
  return api_call([&](Device& device) {
    if (!module || !name) return hipErrorInvalidValue;
    const Region* variable = device.memory.find(module_of(module)->variable(name));
    if (!variable) return hipErrorNotFound;
    if (pointer) *pointer = variable->host;
    if (bytes) *bytes = variable->size;
    return hipSuccess;
  });
}

hipError_t hipModuleLaunchKernel(hipFunction_t function, unsigned grid_x, unsigned grid_y,
                                 unsigned grid_z, unsigned block_x, unsigned block_y,
                                 unsigned block_z, unsigned shared, hipStream_t stream,
                                 void** arguments, void** extra) {
  if (!function) return fail_with(hipErrorInvalidHandle);
  std::vector<void*> unpacked = unpack(*function->kernel, extra);
  return launch_stub(function->kernel,
                     {{grid_x, grid_y, grid_z}, {block_x, block_y, block_z}, shared, stream},
                     unpacked.empty() ? arguments : unpacked.data(), false);
}

}  // extern "C"
