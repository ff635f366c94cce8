// Switches that take a part of the fuzzer away, so that scripts/bench_power.py can measure what it
// is worth. Only a build with WAVEFUZZ_BENCHMARK_SWITCHES has them.
#pragma once

#include <cstdint>
#include <cstdlib>
#include <string_view>

#include "fuzz/core/error.hpp"

namespace wavefuzz {

enum class Ablation : std::uint8_t {
  none,
  feedback,  ///< Every case is drawn afresh.
  solver,    ///< Large sizes are drawn, not solved for.
  oracles,   ///< Outputs need only be within 0.01 + 0.01 × |expected|.
};

#ifndef WAVEFUZZ_BENCHMARK_SWITCHES
constexpr Ablation ablation() { return Ablation::none; }
#else
inline Ablation ablation() {
  static const Ablation chosen = [] {
    const char* variable = std::getenv("WAVEFUZZ_WITHOUT");
    const std::string_view part = variable != nullptr ? variable : "";
    if (part.empty()) return Ablation::none;
    if (part == "feedback") return Ablation::feedback;
    if (part == "solver") return Ablation::solver;
    if (part == "oracles") return Ablation::oracles;
    throw input_error("WAVEFUZZ_WITHOUT={}: give feedback, solver or oracles", part);
  }();
  return chosen;
}
#endif

}  // namespace wavefuzz
