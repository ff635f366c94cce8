// The bundled embedding kernels, kept to small bags of one fp32 table as in bags.py.
#include <cstdlib>
#include <fstream>
#include <wavefuzz/wavefuzz.hpp>

#include "kernels/embedding/nbit_embedding_bag.hip"

namespace {

/// Writes down the width and bag lengths of some calls, for Hypothesis to draw from.
void log_sizes(const wf::Params& p) {
  static std::ofstream log(std::getenv("BAG_SIZES"), std::ios::app);
  static int calls = 0;
  if (++calls % 31 != 0) return;
  log << p.list("dims")[0];
  for (const std::int64_t length : p.list("lengths")) log << ' ' << length;
  log << '\n' << std::flush;
}

}  // namespace

WAVEFUZZ_RULES(small_bags, r) {
  r.length_at_most("weight_types", 1, "");
  r.length_at_most("lengths", 32, "");
  r.one_of("weight_types", {"fp32"}, "");
  r.one_of("pooling", {"sum"}, "");
  r.one_of("output_type", {"fp32"}, "");
  r.at_least("rows", 100, "");
  r.at_most("rows", 100, "");
  r.at_most("dims", 256, "");
  r.at_most("lengths", 64, "");
  r.at_most("repeats", 1, "");
  r.at_most("weighted", 0, "");
  r.at_most("pruned_percent", 0, "");
}

WAVEFUZZ_TARGET(nbit_embedding_bag, small_bags, call) {
  log_sizes(call);
  kernels::BagLookup lookup{call.data<std::uint8_t>("weights"), call.data("indices"),
                            call.data("offsets"), nullptr, call.data("out")};
  lookup.batch = call.dim("offsets", 0) - 1;
  lookup.index_count = call.dim("indices", 0);
  lookup.wide_indices = call.word("index_type") == "int64";
  lookup.row_alignment = call["row_alignment"];
  call.check(
      kernels::nbit_embedding_bag({{kernels::RowType::fp32, call.list("dims")[0], call["rows"]}},
                                  lookup, {call["packed"] != 0, call["rows_in_flight"]}));
}
