// The jobs that only answer a question.
#include <dlfcn.h>

#include "fuzz/device/hip.hpp"
#include "fuzz/model/rules.hpp"
#include "fuzz/worker/job.hpp"

namespace wavefuzz {
namespace {

ParameterFacts describe_parameter(const detail::ParameterSpec& spec) {
  ParameterFacts facts{spec.name, spec.min, spec.max};
  for (const std::int64_t option : spec.options)
    facts.options.push_back(value_to_json(spec, option));
  Json values = Json::array();
  for (const std::int64_t v : spec.default_value) values.push_back(value_to_json(spec, v));
  facts.default_value = spec.is_list ? values : values[0];
  if (spec.is_list) facts.length = {spec.min_length, spec.max_length};
  facts.is_configuration = spec.is_configuration;
  return facts;
}

}  // namespace

DeviceFacts answer(Job&, const DescribeDevice&) {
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
  std::vector<GpuFacts> devices;
  for (int i = 0; i < count; ++i) {
    hipDeviceProp_t properties{};
    require(hipGetDeviceProperties(&properties, i), "asking a GPU for its properties");
#ifdef __HIP_PLATFORM_NVIDIA__
    const std::string architecture = fmt::format("sm_{}{}", properties.major, properties.minor);
#else
    const std::string architecture = properties.gcnArchName;
#endif
    devices.push_back(
        {properties.name, architecture, properties.warpSize, properties.totalGlobalMem});
  }
  return {devices, runtime, driver, library.dli_fname};
}

Nothing answer(Job& job, const CheckHealth&) {
  constexpr std::uint64_t bytes = 1 << 20;
  const Checking& checking = job.checking();
  const std::unique_ptr<Backend> backend = make_backend(checking);
  Pool pool(16 * bytes, checking.guard_pages);
  Memory memory(pool, *backend);
  const Contents written = memory.allocate("probe", bytes, 256, nullptr).initial;
  backend->flush();
  Bytes read(bytes);
  require(hipMemcpy(read.data(), written.data, bytes, hipMemcpyDeviceToHost), "reading memory");
  if (read != Bytes(bytes, written.constant)) throw machine_error("memory lost what was written");
  return {};
}

OperatorFacts answer(Job& job, const DescribeOperator&) {
  const OperatorSpec& op = job.op();
  declare(repair(Params(op)).value_or(Params(op)), 0);
  examples_of(op);
  OperatorFacts facts{op.summary};
  for (const auto& spec : op.parameters) facts.parameters.push_back(describe_parameter(spec));
  return facts;
}

ListTargets::Result answer(Job&, const ListTargets&) {
  ListTargets::Result result;
  for (const Target& target : registered_targets())
    result.targets.push_back({target.name, target.operator_name});
  return result;
}

Validate::Result answer(Job& job, const Validate& request) {
  const OperatorSpec& op = job.op();
  Validate::Result result;
  for (const Json& c : request.cases) {
    std::string &text = result.texts.emplace_back(), &error = result.errors.emplace_back();
    try {
      text = dump(to_json(case_from_json(c, op)));
    } catch (const Error& thrown) {
      if (thrown.status != bad_input) throw;
      error = thrown.what();
    }
    job.journal().enter(Journal::Stage::engine);
  }
  return result;
}

}  // namespace wavefuzz
