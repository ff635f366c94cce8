#include "fuzz/worker/features.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

#include "fuzz/base/random.hpp"
#include "fuzz/model/rules.hpp"

namespace wavefuzz {
namespace {

// libFuzzer clears this section before each input and reads it afterwards.
__attribute__((used, section("__libfuzzer_extra_counters"))) std::uint8_t counters[1 << 15];

template <class... Parts>
void note(std::string_view what, Parts... parts) {
  std::uint64_t hash = hash_text(what);
  ((hash = mix(hash, static_cast<std::uint64_t>(parts))), ...);
  counters[hash % sizeof counters] = 1;
}

/// Which powers of two a quantity lies between, and whether it is on one.
int band(std::uint64_t n) { return 2 * std::bit_width(n) + std::has_single_bit(n); }

/// On a multiple of the tile, one over, one under, or elsewhere.
int tail(std::int64_t n, std::int64_t tile) {
  return n % tile == 0 ? 0 : n % tile == 1 ? 1 : n % tile == tile - 1 ? 2 : 3;
}

/// Addresses change from run to run; the order of first launches does not.
std::size_t number_of(const void* kernel) {
  static std::vector<const void*> known;
  const auto found = std::ranges::find(known, kernel);
  if (found != known.end()) return found - known.begin();
  known.push_back(kernel);
  return known.size() - 1;
}

void note_params(const Params& params) {
  for (std::size_t p = 0; p < params.values.size(); ++p) {
    const detail::ParameterSpec& spec = params.op->parameters[p];
    const std::vector<std::int64_t>& values = params.values[p];
    if (spec.is_list) note("length", p, std::bit_width(values.size()));
    if (values.empty()) continue;
    if (!is_size(spec)) {
      for (const std::int64_t option : values) note("option", p, option);
      continue;
    }
    const auto [least, most] = std::ranges::minmax(values);
    note("size", p, std::bit_width<std::uint64_t>(most));
    note("tail", p, tail(most, 8), tail(most, 64));
    note("spread", p, least == 0, least == most, values.front() == most, values.back() == most);
  }
}

}  // namespace

void note_empty_input() { note("empty"); }

void note_features(const Case& c, const Trace& trace, Status status) {
  note("data", c.recipe);
  note("status", status, c.calls.size());
  for (std::size_t i = 0; i < trace.calls.size(); ++i) {
    const Plan& plan = trace.calls[i].plan;
    note_params(plan.full);
    for (const PreparedTensor& tensor : trace.calls[i].tensors) {
      note(tensor.spec.name, band(tensor.bytes));
    }
    for (const auto& [name, value] : plan.full.measures) note(name, band(value), status);
    if (i > 0) note("growth", std::signbit(plan.elements - trace.calls[i - 1].plan.elements));
  }
  // Cases that come nearer to their bounds are kept, so the search climbs towards an error.
  for (const Evidence& e : trace.evidence) {
    for (std::size_t i = 0; i < e.checked.size(); ++i) {
      const double share = 1.0 * e.checks[i].mismatches.worst / Mismatches::whole_bound;
      const detail::TensorSpec& spec = e.checked[i]->spec;
      if (share > 0x1p-6) note(spec.name, spec.dtype, std::lround(-4 * std::log2(share)));
    }
  }
  for (const Launch& launch : trace.launches) {
    const std::size_t kernel = number_of(launch.kernel);
    const dim3 grid = launch.grid, block = launch.block;
    note("grid", kernel, std::min<int>(std::bit_width(grid.x), 4), grid.y > 1, grid.z > 1);
    note("block", kernel, block.x, block.y, block.z);
    note("special values", kernel, c.recipe != Recipe::ordinary);
  }
}

}  // namespace wavefuzz
