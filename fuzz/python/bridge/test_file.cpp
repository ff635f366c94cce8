// Hands Python the data of a case, and what to expect, for it to write as a test.
#include <deque>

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
  return {{"address", address_of(stored)},
          {"bytes", stored.size()},
          {"specified", address_of(image->specified)},
          {"blocks", blocks}};
}

}  // namespace

std::string PythonLauncher::write_case(const std::vector<PreparedCall>& prepared,
                                       const Failure& failure) const {
  std::deque<Bytes> tables;
  Json calls = Json::array();
  for (const PreparedCall& call : prepared) {
    Json tensors = Json::array();
    for (const PreparedTensor& tensor : call.tensors) {
      const Contract& contract = tensor.contract;
      tensors.emplace_back(spec_json(tensor.spec))
          .update({{"align", tensor.spec.alignment},
                   {"any_zero", contract.kind != Contract::ordered},
                   {"within", {tensor.spec.absolute_error, tensor.spec.relative_error}},
                   {"poison", poisons[0]},
                   {"before", image_json(tensor.before, tables)},
                   {"after", image_json(tensor.after, tables)}});
    }
    calls.push_back({{"params", params_json(call.plan.full)}, {"tensors", tensors}});
  }
  return ask("reproducer", {{"calls", calls}, {"tensor", failure.tensor}})["text"];
}

}  // namespace wavefuzz::python
