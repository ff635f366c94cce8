// The mutants of a target's device code, as the emulator's hipemu-mutate makes them.
#pragma once

#include "fuzz/targets/targets.hpp"

namespace wavefuzz {

struct Mutant {
  std::string target{};
  std::string mutant = "none";  ///< Such as "sum.hip:12:30:compare".
  std::string file{};
  unsigned line = 0, column = 0;
  std::string kind{}, change{};
};
WAVEFUZZ_JSON_FIELDS(Mutant, target, mutant, file, line, column, kind, change)

/// Refuses a target that has none.
std::vector<Mutant> mutants_of(const BuiltTarget& target);

/// Puts them in an order that depends only on the seed, so that any first part is a fair sample.
void shuffle_mutants(std::vector<Mutant>& mutants, std::uint64_t seed);

/// Returns Runner::mutant, after writing any device code to `out`.
std::string build_mutant(const BuiltTarget& target, const Mutant& mutant, const fs::path& out);

/// Whether the optimizer makes the same IR of both.
bool optimizes_to_original(const BuiltTarget& target, const Mutant& mutant);

/// The text of the mutant's line. Empty if the source is gone.
std::string source_line(const Mutant& mutant);

}  // namespace wavefuzz
