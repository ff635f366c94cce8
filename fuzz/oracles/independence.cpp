#include "fuzz/oracles/independence.hpp"

#include "fuzz/base/error.hpp"
#include "fuzz/generate/generator.hpp"
#include "fuzz/oracles/comparison.hpp"
#include "fuzz/oracles/verdict.hpp"

namespace wavefuzz {
namespace {

bool holds_expected(const PreparedTensor& tensor, const Bytes& actual) {
  Check check{{nullptr, tensor.bytes, &*tensor.after}, tensor.contract};
  check.picture.columns = std::max<std::uint64_t>(tensor.bytes, 1);
  if (!actual.empty()) compare_bytes(check, 0, tensor.bytes, actual.data());
  return check.mismatches.count == 0;
}

}  // namespace

const PreparedTensor* disputed_output(const PreparedCall& call) {
  std::vector<Bytes> memory;
  for (const PreparedTensor& tensor : call.tensors) {
    Bytes& bytes = memory.emplace_back(tensor.bytes, poisons[0]);
    if (tensor.before) tensor.before->read(0, tensor.bytes, bytes.data());
  }
  run_reference(call.plan.full, memory);
  for (std::size_t i = 0; i < memory.size(); ++i) {
    const PreparedTensor& tensor = call.tensors[i];
    if (tensor.after && !holds_expected(tensor, memory[i])) return &tensor;
  }
  return nullptr;
}

void check_independence(const OperatorSpec& op) {
  constexpr int most_draws = 200, enough = 12;
  const Pace pace = Pace(false, 0x1p30).for_small_cases();
  const Generator generator(op, {}, pace);
  Rng rng(1);
  for (int draw = 0, checked = 0; draw < most_draws && checked < enough; ++draw) {
    Case c = generator.fresh(rng);
    c.recipe = Recipe::integers;  // Their sums do not depend on how a library blocks them.
    const std::optional<PreparedCall> call = prepare_as_if_huge(c);
    if (!call) continue;
    ++checked;
    const PreparedTensor* output = disputed_output(*call);
    if (output == nullptr) continue;
    throw input_error(
        "operator {}: with {}, its reference gives another {} {}", op.name,
        describe_call(to_json(c)["calls"][0]), output->spec.name,
        call->plan.is_sliced()
            ? "in slices than whole. If that depends on position, it must add the slice's start."
            : "for one period than for the whole, so a size is not independent. If that depends "
              "only on position or on neighbours, make the size sliced.");
  }
}

}  // namespace wavefuzz
