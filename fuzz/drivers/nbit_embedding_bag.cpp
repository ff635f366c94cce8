#include "kernels/embedding/nbit_embedding_bag.hpp"

#include <algorithm>
#include <cstring>
#include <numeric>

#include "fuzz/drivers/arithmetic.hpp"
#include "reference/embedding.hpp"
#include "wavefuzz/wavefuzz.hpp"

namespace {

/// The tables of a call, with no rows yet.
std::vector<reference::Table> tables_of(const wf::Params& p) {
  std::vector<reference::Table> tables;
  const std::int64_t alignment = p["row_alignment"];
  for (const std::int64_t dim : p.list("dims")) {
    const auto format = reference::RowFormat::named(p.word("weight_types", tables.size()));
    const std::int64_t stride = (format.bytes(dim) + alignment - 1) / alignment * alignment;
    tables.push_back({format, dim, stride, nullptr});
  }
  return tables;
}

/// Codes and padding are random bytes. Floats, and an integer row's header, follow the recipe.
void write_row(const reference::Table& table, std::int64_t number, const wf::Values& values,
               std::byte* row) {
  const int width = table.format.bits == 32 ? 4 : 2;
  const std::int64_t floats = table.format.is_integer ? 2 : table.format.bits > 8 ? table.dim : 0;
  for (std::int64_t byte = floats * width / 8 * 8; byte < table.stride; byte += 8) {
    const std::uint64_t bits = values.random(number, byte);
    std::memcpy(row + byte, &bits, 8);
  }
  for (std::int64_t i = 0; i < floats; ++i) {
    const auto bits = values.bits(width == 4 ? wf::DType::fp32 : wf::DType::fp16, number, i);
    std::memcpy(row + i * width, &bits, width);
  }
}

void declare_weights(wf::Tensors& t, const std::vector<reference::Table>& tables, wf::Extent rows) {
  std::vector<wf::Shape> parts;
  std::int64_t bytes = 0;
  for (const reference::Table& table : tables) {
    parts.push_back({rows, table.stride});
    bytes += rows.size() * table.stride;
  }
  t.input("weights", wf::DType::uint8, {bytes})
      .stored_as(parts)
      .aligned(16)
      .written_by([tables, rows](std::span<std::byte> to, const wf::Values& values) {
        std::byte* row = to.data();
        std::int64_t number = 0;
        for (const reference::Table& table : tables) {
          for (std::int64_t i = 0; i < rows.folded_size(); ++i, row += table.stride) {
            write_row(table, number++, values, row);
          }
        }
      });
}

/// One table's bags: its share of `lengths`, over and over.
struct TableBags {
  std::int64_t first;                ///< Its first position in `indices`.
  std::vector<std::int64_t> starts;  ///< Of each bag of the pattern, and the pattern's end.
  wf::Extent count;
  wf::Picks picks;
};

void declare_tensors(wf::Tensors& t) {
  const auto tables = tables_of(t);
  const wf::Extent rows = t.repeating("rows");
  const wf::Extent repeats = t.repeating("repeats");
  const std::int64_t pattern = t.list("lengths").size() / tables.size();
  const std::int64_t batch = repeats.size() * pattern;
  declare_weights(t, tables, rows);

  std::vector<TableBags> bags;
  std::int64_t positions = 0;
  double work = 0;
  for (const reference::Table& table : tables) {
    const auto lengths = t.list("lengths").subspan(bags.size() * pattern, pattern);
    std::vector<std::int64_t> starts(pattern + 1);
    std::partial_sum(lengths.begin(), lengths.end(), starts.begin() + 1);
    const wf::Extent count = repeats * starts.back();
    const wf::Picks picks = t.picks("table " + std::to_string(bags.size()), count, rows);
    bags.push_back({positions, std::move(starts), count, picks});
    positions += count.size();
    // However narrow, a bag or a row may occupy a whole wave.
    work += 1024.0 * batch + static_cast<double>(count.size()) * (table.dim + 128);
  }
  t.work(work);

  const wf::DType index_type = t.dtype("index_type");
  t.input("indices", index_type, {positions})
      .aligned(size_of(index_type))
      .formula([bags, pruned = t["pruned_percent"]](std::int64_t i) -> std::int64_t {
        const TableBags& table = std::ranges::upper_bound(bags, i, {}, &TableBags::first)[-1];
        return table.picks.among(i - table.first, pruned) ? -1 : table.picks.at(i - table.first);
      });
  t.input("offsets", index_type, {std::ssize(tables) * batch + 1})
      .aligned(size_of(index_type))
      .formula([bags, batch, pattern, positions](std::int64_t i) {
        if (i == std::ssize(bags) * batch) return positions;
        const TableBags& table = bags[i / batch];
        return table.first + i % batch / pattern * table.starts.back() + table.starts[i % pattern];
      });

  const auto row_per_index = [&](std::int64_t width) {
    std::vector<wf::Shape> parts;
    parts.reserve(bags.size());
    for (const TableBags& table : bags) parts.push_back({table.count, width});
    return parts;
  };
  if (t["weighted"]) {
    t.input("sample_weights", wf::DType::fp32, {positions}).stored_as(row_per_index(1)).aligned(4);
  }

  const bool int8 = t.word("output_type") == "int8";
  const wf::DType output_type = int8 ? wf::DType::uint8 : t.dtype("output_type");
  std::int64_t width = 0;
  for (const reference::Table& table : tables) width += table.dim + (int8 ? 8 : 0);
  if (t.word("pooling") == "none") {
    width /= std::ssize(tables);
    t.output("out", output_type, {positions, width})
        .stored_as(row_per_index(width))
        .aligned(size_of(output_type));
  } else {
    t.output("out", output_type, {repeats * pattern, width}).aligned(size_of(output_type));
  }
}

void apply_rules(wf::Rules& r) {
  const std::int64_t tables = std::ssize(r.list("weight_types"));
  r.length("dims", tables, "each table has a type and a width");
  r.length_multiple_of("lengths", tables, "every table has the same number of bags");
  if (std::ssize(r.list("dims")) != tables) return;

  const bool pooled = r.word("pooling") != "none";
  for (std::int64_t i = 0; i < tables; ++i) {
    const auto format = reference::RowFormat::named(r.word("weight_types", i));
    const std::int64_t widest = format.is_integer ? 4096 - 32 / format.bits : 65536 / format.bits;
    const std::size_t item = pooled ? i : 0;
    r.at_most("dims", widest, "rows of this type are no wider", item);
    r.multiple_of("dims", std::max(8 / format.bits, 1), "a row holds whole bytes", item);
  }
  if (!pooled) {
    const std::int64_t dim = r.list("dims")[0];
    r.at_least("dims", dim, "without pooling, all tables have one width");
    r.at_most("dims", dim, "without pooling, all tables have one width");
    r.at_most("weighted", 0, "weights need pooling");
  }
  if (r.word("index_type") == "int32") {
    const auto lengths = r.list("lengths");
    const auto indices = std::accumulate(lengths.begin(), lengths.end(), std::int64_t{0});
    r.at_most("rows", INT32_MAX, "indices are int32");
    r.at_most("repeats", INT32_MAX / std::max<std::int64_t>(indices, 1), "offsets are int32");
  }
}

std::vector<std::int64_t> widened(const wf::Arguments& a, std::string_view name) {
  const auto copy = [&](const auto* first) {
    return std::vector<std::int64_t>(first, first + a.dim(name, 0));
  };
  return a.word("index_type") == "int32" ? copy(a.data<std::int32_t>(name))
                                         : copy(a.data<std::int64_t>(name));
}

void run_reference(const wf::Arguments& a) {
  const auto computing = drivers::as_declared(a);
  using Pooling = reference::Bags::Pooling;
  reference::Bags bags{.tables = tables_of(a),
                       .indices = widened(a, "indices"),
                       .offsets = widened(a, "offsets"),
                       .sample_weights = a.data<float>("sample_weights"),
                       .output = std::nullopt,
                       .fp8_exponent_bits = static_cast<int>(a["fp8_exponent_bits"]),
                       .fp8_bias = static_cast<int>(a["fp8_bias"])};
  if (a.word("pooling") == "mean") bags.pooling = Pooling::mean;
  if (a.word("pooling") == "none") bags.pooling = Pooling::none;
  if (a.word("output_type") != "int8") bags.output = reference::format_named(a.word("output_type"));
  const auto* rows = a.data<std::uint8_t>("weights");
  for (reference::Table& table : bags.tables) {
    table.rows = std::exchange(rows, rows + a["rows"] * table.stride);
  }
  reference::embedding_bags(bags, a.data("out"));
}

}  // namespace

WAVEFUZZ_OPERATOR(nbit_embedding_bag, op) {
  op.summary("Looks up and pools rows of quantized embedding tables");
  op.thread_safe();
  op.size("lengths", 0, 1 << 14).list(1, 256).defaults_to({1});
  op.size("dims", 1, 4096).list(1, kernels::kMaxTables).defaults_to({4});
  op.size("rows", 1, std::int64_t{1} << 33).defaults_to(100);
  op.size("repeats", 1, 1 << 24);
  op.one_of("weight_types", {"fp32", "fp16", "fp8", "int8", "int4", "int2"})
      .list(1, kernels::kMaxTables);
  op.one_of("pooling", {"sum", "mean", "none"});
  op.flag("weighted");
  op.one_of("pruned_percent", {0, 10, 50, 100});
  op.one_of("index_type", {"int32", "int64"});
  op.one_of("output_type", {"fp32", "fp16", "bf16", "int8"});
  op.one_of("row_alignment", {16, 32, 128});
  op.one_of("fp8_exponent_bits", {4, 5, 3, 1, 7});
  op.one_of("fp8_bias", {7, 15, 8, 0, 63});
  op.flag("packed").configuration();
  op.one_of("rows_in_flight", {4, 1, 2, 8}).configuration();

  op.rules(apply_rules);
  op.tensors(declare_tensors);
  op.reference(run_reference);
}

WAVEFUZZ_TARGET(nbit_embedding_bag, nbit_embedding_bag, call) {
  std::vector<kernels::EmbeddingTable> tables;
  for (const std::int64_t dim : call.list("dims")) {
    tables.push_back(
        {kernels::row_type(call.word("weight_types", tables.size())), dim, call["rows"]});
  }
  kernels::BagLookup lookup;
  lookup.weights = call.data<std::uint8_t>("weights");
  lookup.indices = call.data("indices");
  lookup.offsets = call.data("offsets");
  lookup.sample_weights = call.data<float>("sample_weights");
  lookup.out = call.data("out");
  lookup.batch = (call.dim("offsets", 0) - 1) / tables.size();
  lookup.index_count = call.dim("indices", 0);
  lookup.wide_indices = call.word("index_type") == "int64";
  lookup.pooling = kernels::pooling_mode(call.word("pooling"));
  lookup.output = kernels::bag_output(call.word("output_type"));
  lookup.row_alignment = call["row_alignment"];
  lookup.fp8_exponent_bits = call["fp8_exponent_bits"];
  lookup.fp8_bias = call["fp8_bias"];
  call.check(
      kernels::nbit_embedding_bag(tables, lookup, {call["packed"] != 0, call["rows_in_flight"]}));
}
