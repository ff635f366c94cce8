// What the drivers of the four permutation operators declare alike.
#pragma once

#include "fuzz/drivers/arithmetic.hpp"
#include "reference/permute.hpp"
#include "wavefuzz/wavefuzz.hpp"

namespace drivers {

inline void declare_routing(wf::Operator& op) {
  op.size("tokens", 0, 1 << 24).defaults_to(1);
  op.size("hidden", 1, 1 << 20);
  op.size("top_k", 1, 32);
  op.one_of("dtype", {"bf16", "fp16", "fp32"});
  op.one_of("dropped_percent", {0, 10, 50, 90, 100});
  op.one_of("tile_columns", {8, 16, 32, 64, 128, 256, 512, 1024, 2048})
      .defaults_to(1024)
      .configuration();
}

/// Which slots have a permuted row, and which row that is.
struct RoutedRows {
  explicit RoutedRows(wf::Tensors& t)
      : dtype(t.dtype("dtype")),
        top_k(t["top_k"]),
        tokens(t.repeating("tokens")),
        slots(t.shuffle("slots", tokens * top_k, t["dropped_percent"])),
        rows(slots.count()) {}

  /// The flat slot of each row.
  void declare_sorted_row_id(wf::Tensors& t) const {
    t.input("sorted_row_id", wf::DType::int64, {rows})
        .aligned(8)
        .formula([slots = slots](std::int64_t row) { return slots.at(row); });
  }

  /// The entries of the slot-major map from slots to rows.
  auto row_id_map() const {
    return [slots = slots, tokens = tokens.size(), top_k = top_k](std::int64_t i) {
      return slots.position_of(i % tokens * top_k + i / tokens);
    };
  }

  wf::DType dtype;
  std::int64_t top_k;
  wf::Extent tokens;
  wf::Shuffle slots;
  wf::Extent rows;
};

/// `permuted` names a tensor with one row for each slot that is kept.
inline reference::Routing routing_of(const wf::Arguments& a, std::string_view permuted) {
  return {reference::format_named(a.word("dtype")), a["tokens"], a["top_k"], a["hidden"],
          a.dim(permuted, 0)};
}

}  // namespace drivers
