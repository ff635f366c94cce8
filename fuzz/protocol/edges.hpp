// Which edges of a target's device code its checked cases have taken. Only the emulator can tell.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "fuzz/base/json.hpp"
#include "fuzz/generate/edge_counter.hpp"

namespace wavefuzz {

struct MissedLine {
  std::string file{};
  unsigned line = 0;
  std::size_t missed = 0, edges = 0;
};
WAVEFUZZ_JSON_FIELDS(MissedLine, file, line, missed, edges)

struct Edges {
  /// By file and line, a '0' or '1' for each edge. Each instantiation of a template has its own.
  /// A '-' is for an edge that only kernels which were never launched have.
  std::map<std::string, std::map<unsigned, std::string>> lines{};
  bool mutation_reached = false;

  std::size_t total() const;
  std::size_t taken() const;
  std::vector<MissedLine> missed() const;

  /// If the two are of different code, `other` is taken for the newer, and replaces this.
  Edges& operator+=(const Edges& other);
};
WAVEFUZZ_JSON_FIELDS(Edges, lines, mutation_reached)

/// As a report has it: null where nothing is known.
Json edges_report(const Edges& edges);

/// Remembers counters that libFuzzer clears before each case.
class EdgeRecorder {
 public:
  explicit EdgeRecorder(std::vector<EdgeCounter> counters);
  void record();
  Edges edges() const;

 private:
  std::vector<EdgeCounter> counters_;
  std::vector<std::size_t> untaken_;  ///< Ascending.
};

}  // namespace wavefuzz
