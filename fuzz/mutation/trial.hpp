// Fuzzing one mutant, from an empty corpus, until it dies or its time is up.
#pragma once

#include "fuzz/mutation/mutants.hpp"
#include "fuzz/protocol/tested.hpp"

namespace wavefuzz {

enum class Fate : std::uint8_t {
  untested,  ///< It did not build, or no case was checked.
  killed,    ///< A case fails in a fresh process, and passes on the unmutated target.
  survived,
  equivalent,  ///< It survived, and its optimized IR is the original's.
};
NLOHMANN_JSON_SERIALIZE_ENUM(Fate, {{Fate::untested, "untested"},
                                    {Fate::killed, "killed"},
                                    {Fate::survived, "survived"},
                                    {Fate::equivalent, "equivalent"}})

struct Trial {
  Fate fate = Fate::untested;
  bool reached = false;  ///< Some case ran the changed code.
  double seconds = 0;    ///< Of the worker's CPU time.
  Counts counts{};
  std::string reason{};  ///< The failure that killed it, what may hide it, or why it is untested.
  Json killer{};
};

struct TrialSettings {
  Runner runner;
  double seconds = 0;
  std::uint64_t seed = 0;
};

/// A case that the target fails as it is. No score can be given then.
struct OriginalFails {
  std::string target;
  Json c;
};

/// Both throw OriginalFails.
Trial try_mutant(const BuiltTarget& target, const Mutant& mutant, const TrialSettings& settings);
/// Fuzzes the target briefly, built and loaded as its mutants will be.
void check_original(const BuiltTarget& target, TrialSettings settings);

}  // namespace wavefuzz
