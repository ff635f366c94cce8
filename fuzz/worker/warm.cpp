// A target's first calls in a campaign. They fill its caches, and show whether its outputs depend
// on its inputs: where the reference ignores them too, every case passes and proves nothing.
#include <algorithm>

#include "fuzz/base/error.hpp"
#include "fuzz/generate/generator.hpp"
#include "fuzz/model/random_params.hpp"
#include "fuzz/model/rules.hpp"
#include "fuzz/oracles/independence.hpp"
#include "fuzz/shrink/search.hpp"
#include "fuzz/worker/job.hpp"

namespace wavefuzz {
namespace {

void copy_outputs(Call& call, Bytes& outputs) {
  if (call.declined || hipDeviceSynchronize() != hipSuccess) return;
  for (const detail::TensorSpec& spec : call.declared->specs) {
    if (!is_written(spec)) continue;
    const auto given = std::ranges::find(call.given, spec.name, &Call::Given::name);
    const void* data = given != call.given.end() ? given->data : call.data(spec.name);
    Bytes bytes(static_cast<std::size_t>(elements_of(spec)) * size_of(spec.dtype));
    if (data == nullptr || bytes.empty()) continue;
    call.check(hipMemcpy(bytes.data(), data, bytes.size(), hipMemcpyDeviceToHost));
    outputs.insert(outputs.end(), bytes.begin(), bytes.end());
  }
}

struct Observed {
  Bytes inputs, outputs;
  bool has_inputs = false;
};

/// Nothing after a failure that makes the outputs unsafe to read. The fuzzer will meet it too.
std::optional<Observed> observe(Job& job, const Case& c) {
  Evaluator& evaluator = job.evaluator();
  job.journal().judged = job.journal().recorded.load();
  job.journal().record(dump(to_json(c)));
  const auto is_readable = [](const Verdict& verdict) {
    return !verdict.failed() || verdict.failure.kind == FailureKind::mismatch ||
           verdict.failure.kind == FailureKind::imprecise;
  };
  const Verdict verdict = evaluator.evaluate(c, Effort::fuzzing);
  if (!is_readable(verdict)) return std::nullopt;
  Observed observed;
  if (verdict.status != Status::passed && !verdict.failed()) return observed;
  bool is_first_run = true;
  evaluator.after_launch = [&](Call& call) {
    if (std::exchange(is_first_run, false)) copy_outputs(call, observed.outputs);
  };
  const Verdict again = evaluator.evaluate(c, Effort::fuzzing);
  evaluator.after_launch = nullptr;
  if (!is_readable(again)) return std::nullopt;
  for (const PreparedTensor& tensor : evaluator.trace().calls.front().tensors) {
    if (!tensor.before) continue;
    observed.has_inputs = true;
    const std::size_t start = observed.inputs.size();
    observed.inputs.resize(start + tensor.bytes);
    tensor.before->read(0, tensor.bytes, observed.inputs.data() + start);
  }
  return observed;
}

bool ignores_inputs(Job& job) {
  constexpr int most_cases = 24, enough_evidence = 8;
  const Pace pace = job.pace().for_small_cases();
  const Generator generator(job.op(), job.target(), pace);
  const std::vector<Case> examples = examples_of(job.op());
  Rng rng(1);
  int evidence = 0;
  for (int i = 0; i < most_cases; ++i) {
    // The example's kernel is needed next in any case.
    Case c =
        i == 0 && !examples.empty() && is_small(examples[0]) ? examples[0] : generator.fresh(rng);
    c.calls.erase(c.calls.begin() + 1, c.calls.end());
    if (job.target().needs_integers) c.recipe = Recipe::integers;
    const std::optional<Observed> a = observe(job, c);
    if (!a) return false;
    if (a->outputs.empty()) continue;
    if (!a->has_inputs) return false;
    c.seed += 1;
    const std::optional<Observed> b = observe(job, c);
    if (b && b->outputs.empty()) continue;
    if (!b || b->outputs != a->outputs) return false;
    evidence += b->inputs != a->inputs;
  }
  return evidence >= enough_evidence;
}

/// With every size at its most. Nothing where that is past 2^63, where no case will go.
std::optional<Plan> largest_plan(const OperatorSpec& op) {
  Params largest(op);
  for (const std::size_t p : size_parameters(op))
    std::ranges::fill(largest.values[p], op.parameters[p].max);
  try {
    return Plan(repair(largest).value_or(Params(op)), 0);
  } catch (const Error&) {
    return std::nullopt;
  }
}

bool outgrows_its_reference(const Plan& plan) {
  constexpr double huge_elements = 0x1p28;
  return !plan.full.has_repeating && plan.full.slicing.step == 0 && plan.elements > huge_elements;
}

}  // namespace

Warm::Result answer(Job& job, const Warm&) {
  const std::optional<Plan> largest = largest_plan(job.op());
  if (!job.subject().implements_bundled && (!largest || largest->folded_tensors)) {
    job.journal().enter(Journal::Stage::reference);
    check_independence(job.op());
    job.journal().enter(Journal::Stage::engine);
  }
  // A verdict is that of a worker which died here.
  return {.ignores_inputs = !job.has_earlier_verdicts() && ignores_inputs(job),
          .skips_huge_cases = largest && outgrows_its_reference(*largest)};
}

}  // namespace wavefuzz
