// Hands Python the data of a case, and what to expect, for it to write as a test.
#include <cmath>
#include <deque>

#include "fuzz/model/dtype.hpp"
#include "fuzz/python/bridge/bridge.hpp"

namespace wavefuzz::python {
namespace {

constexpr std::uint64_t most_table_bytes = 256 << 20;

std::uintptr_t address_of(const Bytes& bytes) {
  return bytes.empty() ? 0 : reinterpret_cast<std::uintptr_t>(bytes.data());
}

/// A table that a formula gives is spelled out into `tables`.
Json image_json(const std::optional<Image>& image, std::deque<Bytes>& tables) {
  if (!image) return nullptr;
  Json blocks = Json::array();
  if (image->formula) {
    if (image->size > most_table_bytes) {
      throw input_error("the case has too much data to embed; minimize it first");
    }
    image->read(0, image->size, tables.emplace_back(image->size).data());
  } else {
    for (const Block& block : image->blocks) {
      Json& axes = blocks.emplace_back();
      for (const Block::Axis& a : std::span(block.axes, block.rank)) {
        axes.push_back({a.period, a.repeats, a.tail});
      }
    }
  }
  const Bytes& stored = image->formula ? tables.back() : image->folded;
  return {{"address", address_of(stored)}, {"bytes", stored.size()}, {"blocks", blocks}};
}

Json bound_json(double bound) { return std::isfinite(bound) ? Json(bound) : Json(); }

Json tensor_json(const PreparedTensor& tensor, std::deque<Bytes>& tables) {
  constexpr std::array draws{"recipe",   "integers", "powers_of_two",
                             "constant", "writer",   "formula"};
  const detail::TensorSpec& spec = tensor.spec;
  Json extents = Json::array(), json = spec_json(spec);
  for (const Extent& axis : spec.shape) extents.push_back({axis.period, axis.repeats, axis.tail});
  json.update({{"align", spec.alignment},
               {"extents", extents},
               {"draw", draws.at(static_cast<std::size_t>(spec.draw))},
               {"low", spec.low},
               {"high", spec.high},
               {"nonzeros", spec.nonzeros},
               {"range", Json::array({bound_json(spec.least), bound_json(spec.most)})},
               {"any_zero", tensor.contract.kind != Contract::ordered},
               {"bounded", tensor.contract.kind == Contract::bounded},
               {"approximate", spec.is_approximate},
               {"precision", name_of(spec.precision)},
               {"within", {spec.absolute_error, spec.relative_error}},
               {"padded", spec.padded},
               {"checked", spec.has_property},
               {"before", image_json(tensor.before, tables)}});
  if (spec.storage) json["folded_strides"] = spec.storage->folded_strides;
  return json;
}

Json probe_json(const PreparedCall& call, const Failure& failure) {
  const std::optional<Probe> probe = probe_for(call, failure);
  if (!probe) return nullptr;
  Json json{{"tensor", probe->tensor->spec.name},
            {"coordinate", probe->coordinate},
            {"place", probe->place},
            {"expected", probe->expected},
            {"low", probe->low},
            {"high", probe->high},
            {"specified", probe->is_specified}};
  const Difference& d = failure.difference;
  const double error =
      std::abs(std::strtod(d.actual.c_str(), nullptr) - std::strtod(d.expected.c_str(), nullptr));
  if (d.count > 0 && std::isfinite(error)) json["error"] = error;
  return json;
}

}  // namespace

std::vector<Script> PythonLauncher::write_case(const CaseToWrite& c) const {
  const Failure& failure = c.request->failure;
  std::deque<Bytes> tables;
  const auto calls_json = [&](const std::vector<PreparedCall>& prepared) {
    Json calls = Json::array();
    for (const PreparedCall& call : prepared) {
      Json tensors = Json::array();
      for (const PreparedTensor& tensor : call.tensors)
        tensors.push_back(tensor_json(tensor, tables));
      calls.push_back({{"params", params_json(call.plan.full)},
                       {"tensors", tensors},
                       {"probe", probe_json(call, failure)}});
    }
    return calls;
  };
  const Json about_failure{{"kind", failure.kind},
                           {"tensor", failure.tensor},
                           {"message", failure.message},
                           {"notes", failure.notes},
                           {"needs_config", c.request->needs_config},
                           {"has_element", failure.difference.count > 0}};
  return ask("reproducer", {{"calls", calls_json(c.calls)},
                            {"control", calls_json(c.control)},
                            {"failure", about_failure}})["scripts"];
}

}  // namespace wavefuzz::python
