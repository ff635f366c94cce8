#include "fuzz/protocol/edges.hpp"

#include <algorithm>
#include <numeric>
#include <set>

namespace wavefuzz {
namespace {

std::vector<MissedLine> all_lines(const Edges& edges, bool launched_only = true) {
  std::vector<MissedLine> all;
  for (const auto& [file, lines] : edges.lines) {
    for (const auto& [line, marks] : lines) {
      const auto count = [&](char mark) -> std::size_t { return std::ranges::count(marks, mark); };
      all.push_back({file, line, count('0'), marks.size() - (launched_only ? count('-') : 0)});
    }
  }
  return all;
}

}  // namespace

std::size_t Edges::total() const {
  std::size_t sum = 0;
  for (const MissedLine& line : all_lines(*this)) sum += line.edges;
  return sum;
}

std::size_t Edges::taken() const {
  std::size_t sum = 0;
  for (const MissedLine& line : all_lines(*this)) sum += line.edges - line.missed;
  return sum;
}

std::vector<MissedLine> Edges::missed() const {
  std::vector<MissedLine> missed = all_lines(*this);
  std::erase_if(missed, [](const MissedLine& line) { return line.missed == 0; });
  return missed;
}

Edges& Edges::operator+=(const Edges& other) {
  mutation_reached = mutation_reached || other.mutation_reached;
  const auto alike = [](const MissedLine& a, const MissedLine& b) {
    return a.file == b.file && a.line == b.line && a.edges == b.edges;
  };
  if (!other.lines.empty() &&
      !std::ranges::equal(all_lines(*this, false), all_lines(other, false), alike))
    lines = other.lines;
  for (const auto& [file, others] : other.lines) {
    for (const auto& [line, marks] : others) {
      std::string& own = lines[file][line];
      std::ranges::transform(own, marks, own.begin(), std::ranges::max);
    }
  }
  return *this;
}

Json edges_report(const Edges& edges) {
  if (edges.total() == 0) return nullptr;
  return {{"total", edges.total()}, {"taken", edges.taken()}, {"missed", edges.missed()}};
}

EdgeRecorder::EdgeRecorder(std::vector<EdgeCounter> counters)
    : counters_(std::move(counters)), untaken_(counters_.size()) {
  std::iota(untaken_.begin(), untaken_.end(), 0);
}

void EdgeRecorder::record() {
  std::erase_if(untaken_, [&](std::size_t i) { return *counters_[i].counter != 0; });
}

Edges EdgeRecorder::edges() const {
  const auto is_taken = [&](std::size_t i) { return !std::ranges::binary_search(untaken_, i); };
  std::set<const void*> launched;
  for (std::size_t i = 0; i < counters_.size(); ++i) {
    const std::vector<const void*>& kernels = counters_[i].kernels;
    if (!kernels.empty() && kernels.front() == kernels.back() && is_taken(i))
      launched.insert(kernels.front());
  }
  const auto is_launched = [&](const void* kernel) { return launched.contains(kernel); };
  Edges edges;
  for (std::size_t i = 0; i < counters_.size(); ++i) {
    const bool taken = is_taken(i);
    const bool counts =
        counters_[i].kernels.empty() || std::ranges::any_of(counters_[i].kernels, is_launched);
    if (counters_[i].is_mutation) {
      edges.mutation_reached = edges.mutation_reached || taken;
    } else {
      edges.lines[counters_[i].file][counters_[i].line] += taken ? '1' : counts ? '0' : '-';
    }
  }
  return edges;
}

}  // namespace wavefuzz
