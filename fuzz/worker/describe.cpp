// The jobs that only answer a question.
#include <dlfcn.h>

#include "fuzz/core/rules.hpp"
#include "fuzz/worker/hip.hpp"
#include "fuzz/worker/job.hpp"

namespace wavefuzz {
namespace {

Json describe_parameter(const detail::ParameterSpec& spec) {
  Json json{{"name", spec.name}};
  if (is_size(spec)) {
    json["min"] = spec.min;
    json["max"] = spec.max;
  }
  for (const std::int64_t option : spec.options)
    json["options"].push_back(value_to_json(spec, option));
  Json fallback = Json::array();
  for (const std::int64_t v : spec.default_value) fallback.push_back(value_to_json(spec, v));
  json["default"] = spec.is_list ? fallback : fallback[0];
  if (spec.is_list) json["length"] = {spec.min_length, spec.max_length};
  json["configuration"] = spec.is_configuration;
  return json;
}

}  // namespace

void describe_device(Job&) {
  int count = 0, runtime = 0, driver = 0;
  require(hipGetDeviceCount(&count), "counting GPUs");
  if (count == 0) throw machine_error("the runtime sees no GPU");
  (void)hipRuntimeGetVersion(&runtime);
  (void)hipDriverGetVersion(&driver);
  Dl_info library{};
  dladdr(reinterpret_cast<const void*>(&hipGetErrorName), &library);
#ifndef __HIP_PLATFORM_NVIDIA__
  if (runtime / 10'000'000 != HIP_VERSION_MAJOR) {
    throw machine_error(
        "wavefuzz was built with the headers of HIP {}, and has loaded HIP {} from {}",
        HIP_VERSION_MAJOR, runtime / 10'000'000, library.dli_fname);
  }
#endif
  Json devices = Json::array();
  for (int i = 0; i < count; ++i) {
    hipDeviceProp_t properties{};
    require(hipGetDeviceProperties(&properties, i), "asking a GPU for its properties");
#ifdef __HIP_PLATFORM_NVIDIA__
    const std::string architecture = fmt::format("sm_{}{}", properties.major, properties.minor);
#else
    const std::string architecture = properties.gcnArchName;
#endif
    devices.push_back({{"name", properties.name},
                       {"architecture", architecture},
                       {"wave", properties.warpSize},
                       {"memory", properties.totalGlobalMem}});
  }
  emit("result", {{"devices", devices},
                  {"runtime", runtime},
                  {"driver", driver},
                  {"library", library.dli_fname}});
}

void check_health(Job& job) {
  constexpr std::uint64_t bytes = 1 << 20;
  const Checking checking = job.request().value("checking", Checking{});
  const std::unique_ptr<Backend> backend = make_backend(checking);
  Pool pool(16 * bytes, checking.guard_pages);
  Memory memory(pool, *backend);
  const Contents written = memory.allocate("probe", bytes, 256, nullptr).initial;
  backend->flush();
  Bytes read(bytes);
  require(hipMemcpy(read.data(), written.data, bytes, hipMemcpyDeviceToHost), "reading memory");
  if (read != Bytes(bytes, written.constant)) throw machine_error("memory lost what was written");
  emit("result", {{"guard_pages", pool.has_guard_pages()}});
}

void describe_parameters(Job& job) {
  Json parameters = Json::array();
  for (const auto& spec : job.op().parameters) parameters.push_back(describe_parameter(spec));
  emit("result", {{"summary", job.op().summary}, {"parameters", parameters}});
}

void describe_targets(Job& job) {
  Json targets = Json::array();
  for (const Target& target : registered_targets()) {
    Json described{{"name", target.name}, {"operator", target.operator_name}};
    if (job.request().value("parameters", false)) {
      const OperatorSpec& op = job.operator_named(target.operator_name);
      described["summary"] = op.summary;
      described["parameters"] = Json::array();
      for (const auto& spec : op.parameters)
        described["parameters"].push_back(describe_parameter(spec));
    }
    targets.push_back(std::move(described));
  }
  emit("result", {{"targets", targets}});
}

}  // namespace wavefuzz
