// The routing tables that both MoE GEMMs take.
#pragma once

#include <algorithm>
#include <numeric>

#include "fuzz/drivers/preshuffled.hpp"

namespace drivers {

/// `expert_slots` says how many slots go to each expert, so that the ragged generators decide which
/// experts are empty or end one row past a block. The last also takes what completes a token.
inline void declare_experts(wf::Operator& op) {
  op.size("expert_slots", 0, 1 << 22).list(1, 256).defaults_to({1});
  op.size("hidden", 64, 1 << 15);
  op.size("intermediate", 64, 1 << 16);
  op.size("top_k", 1, 8);
  op.flag("weighted");
  declare_formats(op);
}

inline std::int64_t expert_count(const wf::Params& p) { return std::ssize(p.list("expert_slots")); }

inline std::int64_t token_count(const wf::Params& p) {
  const auto slots = p.list("expert_slots");
  return std::accumulate(slots.begin(), slots.end(), p["top_k"] - 1) / p["top_k"];
}

/// Each token has `token_bytes` in the largest operand that grows with the batch.
inline void limit_tokens(wf::Rules& r, std::int64_t token_bytes) {
  r.require(token_count(r) < (1 << 24), "expert_slots", "a token's number has 24 bits");
  r.require(token_count(r) * token_bytes <= kBufferBytes, "expert_slots",
            "each operand is under 4 GiB");
}

/// Returns the number of rows that the blocks in use cover. `exact` weights are 1 or 2.
inline std::int64_t declare_sorted_slots(wf::Tensors& t, bool exact) {
  const std::int64_t tokens = token_count(t);
  const std::int64_t top_k = t["top_k"];
  const std::int64_t height = t["tile_m"];

  // Where each expert's run starts, among the slots and among the padded entries.
  std::vector<std::int64_t> first_slot{0}, first_entry{0};
  for (std::int64_t slots : t.list("expert_slots")) {
    if (std::ssize(first_slot) == expert_count(t)) slots = tokens * top_k - first_slot.back();
    first_slot.push_back(first_slot.back() + slots);
    first_entry.push_back(first_entry.back() + wf::Extent(slots).tiles(height).size() * height);
  }
  const std::int64_t in_use = first_entry.back();
  const auto expert_of = [first_entry](std::int64_t entry) {
    return std::ranges::upper_bound(first_entry, entry) - first_entry.begin() - 1;
  };
  const auto table = [&](const char* name, std::int64_t length) {
    return t.input(name, wf::DType::int32, {length}).aligned(4);
  };

  // Entries that are not in use hold 0, a real slot and expert, so that using one shows.
  const std::int64_t entries = (tokens - 1) * top_k + expert_count(t) * height;
  table("sorted_ids", entries)
      .formula([=, order = t.shuffle("slots", tokens * top_k)](std::int64_t entry) -> std::int64_t {
        if (entry >= in_use) return 0;
        const std::int64_t expert = expert_of(entry);
        const std::int64_t position = first_slot[expert] + entry - first_entry[expert];
        if (position >= first_slot[expert + 1]) return top_k << 24 | tokens;
        const std::int64_t flat_slot = order.at(position);
        return flat_slot % top_k << 24 | flat_slot / top_k;
      });
  table("expert_ids", wf::Extent(entries).tiles(height).size()).formula([=](std::int64_t block) {
    return block * height < in_use ? expert_of(block * height) : 0;
  });
  table("num_valid", 2).formula([=](std::int64_t i) { return i == 0 ? in_use : tokens; });
  if (t["weighted"]) {
    wf::Tensor weights = t.input("sorted_weights", wf::DType::fp32, {entries}).aligned(4);
    if (exact) weights.powers_of_two(0, 1);
  }
  return in_use;
}

inline reference::SortedSlots sorted_slots_of(const wf::Arguments& a) {
  return {a.data<std::int32_t>("sorted_ids"),
          a.data<float>("sorted_weights"),
          a.data<std::int32_t>("expert_ids"),
          a.data<std::int32_t>("num_valid")[0],
          a["tile_m"],
          token_count(a),
          a["top_k"],
          expert_count(a)};
}

}  // namespace drivers
