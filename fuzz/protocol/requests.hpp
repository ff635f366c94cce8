// What a supervisor may ask of a worker. Each request names the type of its result.
#pragma once

#include <set>
#include <variant>

#include "fuzz/oracles/checking.hpp"
#include "fuzz/protocol/descriptions.hpp"
#include "fuzz/shrink/explain.hpp"

namespace wavefuzz {

struct Nothing {};

struct DescribeDevice {
  static constexpr std::string_view tag = "device";
  using Result = DeviceFacts;
};

/// Ends in an error unless the GPU can be opened, and keeps what is written to it.
struct CheckHealth {
  static constexpr std::string_view tag = "health";
  using Result = Nothing;
};

/// The targets that the loaded code defines.
struct ListTargets {
  static constexpr std::string_view tag = "targets";
  struct Result {
    std::vector<TargetFacts> targets{};
  };
};
WAVEFUZZ_JSON_FIELDS(ListTargets::Result, targets)

/// The operator as this target narrows it. Any mistake in it shows here, before a case runs.
struct DescribeOperator {
  static constexpr std::string_view tag = "operator";
  using Result = OperatorFacts;
};

struct Validate {
  static constexpr std::string_view tag = "validate";
  std::vector<Json> cases{};

  struct Result {
    std::vector<std::string> texts{};   ///< Each case with its defaults spelled out, or empty.
    std::vector<std::string> errors{};  ///< What is wrong with each, or empty.
  };
};
WAVEFUZZ_JSON_FIELDS(Validate, cases)
WAVEFUZZ_JSON_FIELDS(Validate::Result, texts, errors)

/// Its verdicts are all that it gives.
struct Replay {
  static constexpr std::string_view tag = "replay";
  std::vector<Json> cases{};
  Effort effort = Effort::shrinking;
  /// Otherwise each case of a user's target gets a fresh process, since statics may keep state.
  bool shares_process = false;

  using Result = Nothing;
};
WAVEFUZZ_JSON_FIELDS(Replay, cases, effort, shares_process)

/// What the requests that search have in common. Their course depends only on the verdicts so far,
/// so a new worker can go on where one died.
struct Searching {
  static constexpr int usual_evaluations = 2000;

  Json start{};
  Effort effort = Effort::shrinking;
  std::size_t most_evaluations = usual_evaluations;  ///< Any further case counts as skipped.
  /// The same, for the first part of a search that has two. The second is short, and makes use of
  /// whatever the first has found.
  std::size_t most_at_first = usual_evaluations;
  static constexpr bool has_two_parts = false;
};

struct Minimization {
  Json minimized{}, nearest_passing{};
  Failure failure{};
  std::vector<std::string> crossings{};
  int evaluations = 0;
  Cause cause{};
  Json control{};                       ///< The nearest passing case, even if it was only sampled.
  Json sized{};                         ///< As in Shrunk. Null if it is `minimized`.
  std::string condition{};              ///< Such as "cols is not a power of two".
  std::string precondition{};           ///< The line that would rule that out.
  std::vector<std::string> relevant{};  ///< The parameters that matter.
  int distance = 0;                     ///< As in Explanation.

  /// The case to vary, since plain data may hide the bug at other sizes.
  const Json& representative() const { return sized.is_null() ? minimized : sized; }
};
WAVEFUZZ_JSON_FIELDS(Minimization, minimized, nearest_passing, failure, crossings, evaluations,
                     cause, control, sized, condition, precondition, relevant, distance)

struct Shrink : Searching {
  static constexpr std::string_view tag = "shrink";
  Verdict verdict{};                           ///< Of `start`.
  std::vector<Cause> avoid{};                  ///< Other bugs, into whose regions it must not slip.
  bool has_mismatch = false;                   ///< The target has such a finding already.
  static constexpr bool has_two_parts = true;  ///< The second finds a control, and plain data.

  using Result = Minimization;
};
WAVEFUZZ_JSON_FIELDS(Shrink, start, effort, most_evaluations, most_at_first, verdict, avoid,
                     has_mismatch)

/// See `survey`. It starts from a minimized case.
struct SurveyAround : Searching {
  static constexpr std::string_view tag = "survey";
  Json nearest_passing{};
  Cause cause{};
  std::string boundary{};
  static constexpr bool has_two_parts = true;  ///< The second tries to refute its condition.

  struct Result {
    Explanation explanation{};
    std::vector<Json> passed{};
    std::map<std::string, std::int64_t> ceilings{};
  };
};
WAVEFUZZ_JSON_FIELDS(SurveyAround, start, effort, most_evaluations, nearest_passing, cause,
                     boundary, most_at_first)
WAVEFUZZ_JSON_FIELDS(SurveyAround::Result, explanation, passed, ceilings)

struct YesOrNo {
  bool yes = false;
};
WAVEFUZZ_JSON_FIELDS(YesOrNo, yes)

/// See `lie_apart`. `start` is the later case.
struct LieApart : Searching {
  static constexpr std::string_view tag = "apart";
  Json earlier{};

  using Result = YesOrNo;
};
WAVEFUZZ_JSON_FIELDS(LieApart, start, effort, most_evaluations, earlier)

/// See `is_merely_slow`. The call `call` of `start` outlasted `timeout`.
struct IsMerelySlow : Searching {
  static constexpr std::string_view tag = "slow";
  std::size_t call = 0;
  double timeout = 0;

  using Result = YesOrNo;
};
WAVEFUZZ_JSON_FIELDS(IsMerelySlow, start, effort, most_evaluations, call, timeout)

/// Whether any of a few small cases makes the target use the device.
struct UsesDevice {
  static constexpr std::string_view tag = "launches";
  using Result = YesOrNo;
};

/// The mutants of the Triton kernels that a few small cases launch.
struct ListMutants {
  static constexpr std::string_view tag = "mutants";
  struct Result {
    std::vector<Json> mutants{};
  };
};
WAVEFUZZ_JSON_FIELDS(ListMutants::Result, mutants)

/// Which of the known causes explains a failure. It is for a failure that killed its worker.
struct Explain {
  static constexpr std::string_view tag = "explain";
  Json c{};
  Failure failure{};
  std::vector<Cause> known{};

  struct Result {
    std::size_t cause = 0;  ///< Past the end of `known` if none does.
  };
};
WAVEFUZZ_JSON_FIELDS(Explain, c, failure, known)
WAVEFUZZ_JSON_FIELDS(Explain::Result, cause)

/// One form of a reproducer.
struct Script {
  std::string text{};
  std::string alone{};  ///< Without its control, if it has one and can be trusted without it.
  bool needs_harness = false;  ///< Of HIP: it is written for the whole harness.
};
WAVEFUZZ_JSON_FIELDS(Script, text, alone, needs_harness)

/// A case and what to expect of it, as source in the target's own language.
struct WriteCase {
  static constexpr std::string_view tag = "repro";
  Json c{};
  Failure failure{};
  Json control{};                   ///< A case like it that passes, or null.
  bool needs_config = true;         ///< It may pass under another configuration of a tuner's.
  std::set<std::string> strings{};  ///< Of a HIP target's source. It reads no other parameters.

  struct Result {
    std::vector<Script> scripts{};  ///< Shortest first.
    double bytes = 0;               ///< Of the tensors of its largest call.
  };
};
WAVEFUZZ_JSON_FIELDS(WriteCase, c, failure, control, needs_config, strings)
WAVEFUZZ_JSON_FIELDS(WriteCase::Result, scripts, bytes)

/// A target's first calls in a campaign, which fill its caches.
struct Warm {
  static constexpr std::string_view tag = "warm";
  struct Result {
    bool ignores_inputs = false;
    bool skips_huge_cases = false;
  };
};
WAVEFUZZ_JSON_FIELDS(Warm::Result, ignores_inputs, skips_huge_cases)

inline constexpr std::uint64_t unlimited_cases = ~std::uint64_t{0};

/// libFuzzer takes a positive int, and 0 would have it choose.
inline unsigned fuzzing_seed(std::uint64_t bits) { return bits % 0x7fffffff + 1; }

/// One turn of fuzzing. It runs the given cases, then the corpus, then new cases.
struct Fuzz {
  static constexpr std::string_view tag = "fuzz";
  double seconds = 0;
  std::uint64_t cases = 0;
  std::uint64_t least_passes = 0;  ///< To reach these, the turn may run a little over its time.
  unsigned seed = 1;
  bool counts_cpu_time = false;  ///< For measuring the fuzzer, since other work cannot stretch it.
  bool is_first = false;         ///< Of its target in a run, so it says what is out of reach.
  std::vector<std::string> given{};  ///< The text of the user's own cases.
  std::vector<Cause> known{};        ///< Bugs that are only counted, and steered away from.
  std::string corpus{};              ///< The folder to read.
  std::string listing{};             ///< The file in which to name the entries that were read.
  std::string new_corpus{};          ///< The folder for the cases that libFuzzer keeps.
  std::string record{};              ///< The file that is to list every case, if any is.
  std::uint64_t in_flight = 1;       ///< How many cases may await their verdicts at once.
  int spare_cores = 0;               ///< For making cases, running references and compiling.

  /// Only then may the clock decide what is tried. Otherwise a seed gives the same cases each time.
  bool is_timed() const { return cases > unlimited_cases / 2 && !counts_cpu_time; }

  struct Result {
    double seconds = 0;
    bool compared_rounding = false;  ///< Some floats were compared bit for bit, on any data.
    bool is_hopeless = false;        ///< It ended early, as more cases would check nothing either.
  };
};
WAVEFUZZ_JSON_FIELDS(Fuzz, seconds, cases, least_passes, seed, counts_cpu_time, is_first, given,
                     known, corpus, listing, new_corpus, record, in_flight, spare_cores)
WAVEFUZZ_JSON_FIELDS(Fuzz::Result, seconds, compared_rounding, is_hopeless)

using Request = std::variant<DescribeDevice, CheckHealth, ListTargets, DescribeOperator, Validate,
                             Replay, Shrink, SurveyAround, LieApart, IsMerelySlow, UsesDevice,
                             ListMutants, Explain, WriteCase, Warm, Fuzz>;

/// The code that a worker loads, and the target in it.
struct Subject {
  std::string name{};    ///< As the user would type it.
  std::string symbol{};  ///< As its file names it.
  std::vector<std::string> modules{};
  std::string drivers{};  ///< The folder of the bundled operators.
  bool is_users = false;
  bool implements_bundled = false;  ///< It is a user's target for a bundled operator.
};
WAVEFUZZ_JSON_FIELDS(Subject, name, symbol, modules, drivers, is_users, implements_bundled)

/// All that a worker reads from its standard input.
struct Assignment {
  Subject subject{};
  Checking checking{};
  Request request{};
  std::vector<Verdict> verdicts{};  ///< From earlier workers on the same request.
};
void to_json(Json& json, const Assignment& assignment);
void from_json(const Json& json, Assignment& assignment);

}  // namespace wavefuzz
