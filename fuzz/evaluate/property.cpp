// The part of the evaluator that shows a target's outputs to the operator's check.
#include <algorithm>

#include "fuzz/device/hip.hpp"
#include "fuzz/evaluate/evaluator.hpp"

namespace wavefuzz {

/// In a huge case the check sees the last period and the tail of each output. Those follow from
/// the folded inputs, and lie where offsets are largest.
void Evaluator::apply_check(Evidence& e) {
  if (e.checked.empty() || e.ending.failure || e.ending.sampled || e.ending.abandoned) return;
  const PreparedCall& call = *e.call;
  std::vector<Bytes> memory = call.drawn;
  std::string first_name;
  for (std::size_t i = 0; i < e.checked.size(); ++i) {
    const PreparedTensor& tensor = *e.checked[i];
    if (!tensor.spec.has_property) continue;
    const Shape& shape = tensor.spec.shape;
    if (shape.size() > 1 && std::any_of(shape.begin() + 1, shape.end(),
                                        [](const Extent& axis) { return axis.repeats > 1; }))
      throw TooLarge(Limit::reference,
                     "a check can judge a huge output only if just its first axis repeats");
    Bytes& bytes = memory[&tensor - call.tensors.data()];
    if (first_name.empty()) first_name = tensor.spec.name;
    if (bytes.empty()) continue;
    const unsigned char* last = e.checks[i].expected.data + tensor.bytes - bytes.size();
    require(hipMemcpy(bytes.data(), last, bytes.size(), hipMemcpyDeviceToHost),
            "reading an output");
  }
  journal_->enter(Journal::Stage::reference);
  if (const std::optional<std::string> objection = run_check(call.plan.folded(), memory)) {
    e.broken_property = {e.run == 0 ? FailureKind::mismatch : FailureKind::nondeterministic,
                         "the check fails: " + *objection, first_name};
  }
  journal_->enter(Journal::Stage::target);
}

}  // namespace wavefuzz
