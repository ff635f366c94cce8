#include "fuzz/base/scratch.hpp"
#include "fuzz/data/prepare.hpp"
#include "tests/core/support.hpp"

namespace wavefuzz::testing {
namespace {

Case read_toy(std::string_view text) { return case_from_json(parse_json(text), toy()); }

/// Of the size of each tensor of a case, and of what both its ends hold before the call.
std::uint64_t checksum(const Case& c) {
  std::uint64_t sum = 0;
  for (const PreparedCall& call : prepare(c, 0x1p40)) {
    for (const PreparedTensor& tensor : call.tensors) {
      sum = mix(sum, tensor.bytes);
      if (!tensor.before) continue;
      std::string part(std::min<std::uint64_t>(tensor.bytes, 1 << 16), 0);
      for (const std::uint64_t offset : {std::uint64_t{0}, tensor.bytes - part.size()}) {
        tensor.before->read(offset, part.size(), part.data());
        sum = hash_text(part, sum);
      }
    }
  }
  return sum;
}

}  // namespace

TEST_CASE("a case survives its own text") {
  for (const Case& c : generated(toy(), 300, true)) {
    REQUIRE(read_toy(case_text(to_json(c))) == c);
    REQUIRE(read_toy(dump(to_json(c))) == c);
  }
}

TEST_CASE("listed values are numbers or bits, and are what the tensor holds") {
  const Case c = toy_case(
      R"({"rows": 1, "columns": 3, "dtype": "bf16", "values": {"x": [1.5, "0x7fc0", -0.0]}})");
  CHECK(prepare(c, 1e9)[0].tensors[0].before->folded == Bytes{0xc0, 0x3f, 0xc0, 0x7f, 0x00, 0x80});
  CHECK(read_toy(case_text(to_json(c))) == c);
}

TEST_CASE("a file as people save it reads as a clean one") {
  const Case clean = toy_case(R"({"rows": 4096})");
  const std::string text =
      "{\r\n\t\"calls\": [{\"rows\": 4096.0}], // why\r\n \"operator\": \"toy\", \"format\": "
      "1}\r\n\r\n";
  const Scratch folder;
  const auto read_saved = [&](const std::string& bytes) {
    write_file(folder.path() / "case.json", bytes);
    return case_from_json(read_json(folder.path() / "case.json"), toy());
  };
  CHECK(read_saved(text) == clean);
  CHECK(read_saved("\xef\xbb\xbf" + text) == clean);
  std::string little = "\xff\xfe", big = "\xfe\xff";
  for (const char c : text) {
    little += {c, '\0'};
    big += {'\0', c};
  }
  CHECK(read_saved(little) == clean);
  CHECK(read_saved(big) == clean);
}

TEST_CASE("a bad call is refused by field, with the remedy") {
  const auto [calls, message] = GENERATE(table<std::string, std::string>({
      {R"({"rows": 0})", R"("calls[0].rows" is 0; give a whole number from 1 to 16777216)"},
      {R"({}, {"rows": 2.5})", R"("calls[1].rows" is 2.5)"},
      {R"({"rows": 18446744073709551615})", "give a whole number"},
      {R"({"rows": "8"})", "give a whole number"},
      {R"({"rws": 8})", R"("calls[0].rws" is not a parameter of toy; use rows, columns)"},
      {R"({"rows": 8, "rows": 9})", "appears twice"},
      {R"({"dtype": "fp64"})", R"(give one of "fp32", "bf16", "int8")"},
      {R"({"scaled": 1})", "give one of false, true"},
      {R"({"bags": []})", "give a list of 1 to 64 items"},
      {R"({"bags": 3})", "give a list"},
      {R"({"columns": 6, "tile": 4})", R"(columns": 6 must be a multiple of 4 (tiles are whole))"},
      {R"({"values": {"y": [1]}})", "here that leaves x"},
      {R"({"values": {"x": [1]}})", "give a list of 20 elements"},
      {R"({"rows": 1, "columns": 1, "dtype": "int8", "values": {"x": [128]}})", "of type int8"},
      {R"({"rows": 1, "columns": 1, "dtype": "int8", "values": {"x": ["0x100"]}})", "of type int8"},
      {"", "give a list of 1 to 64 calls"},
      {"7", "give an object of parameters"},
  }));
  CHECK_THROWS_WITH(toy_case(calls), ContainsSubstring(message));
}

TEST_CASE("a bad file is refused, and one past a limit as soon as it passes it") {
  CHECK_THROWS_AS(read_toy(R"({"format": 2, "future": true})"), NewerFormat);
  CHECK_THROWS_WITH(read_toy(R"({"operator": "toy"})"), ContainsSubstring(R"(add "format": 1)"));
  CHECK_THROWS_WITH(read_toy(R"({"format": 1, "operator": "other"})"),
                    ContainsSubstring("--target"));
  CHECK_THROWS_WITH(read_toy(R"({"format": 1, "operator": "toy", "seed": -1})"),
                    ContainsSubstring("seed"));
  CHECK_THROWS_WITH(read_toy(R"({"format": 1, "operator": "to)"), ContainsSubstring("cut short"));
  CHECK_THROWS_WITH(read_toy(" \n"), ContainsSubstring("is empty"));
  CHECK_THROWS_WITH(read_toy(std::string(100000, '[')), ContainsSubstring("16 levels"));
  CHECK_THROWS_WITH(read_toy(std::string(max_json_bytes + 1, ' ')), ContainsSubstring("16 MiB"));
  CHECK_THROWS_WITH(read_file("/dev/zero"), ContainsSubstring("16 MiB"));
  std::string fields = "{";
  for (int i = 0; i < 2000; ++i) fields += fmt::format("\"{}\": 0,", i);
  CHECK_THROWS_WITH(read_toy(fields), ContainsSubstring("1024 fields"));
}

// A stored case must give the same bytes in every release. Add lines to this file; change none.
TEST_CASE("stored cases keep their tensors") {
  bundled_operators();
  const Json pinned = read_json(SOURCE_FOLDER "/tests/core/pinned_cases.json");
  REQUIRE(pinned.size() >= 60);
  for (const Json& entry : pinned) {
    const std::string name = operator_of(entry["case"]);
    const Case c = case_from_json(entry["case"], name == "toy" ? toy() : *find_operator(name));
    INFO(dump(entry["case"]));
    CHECK(fmt::format("{:016x}", checksum(c)) == entry.value("checksum", ""));
  }
}

TEST_CASE("print cases to pin", "[.]") {
  std::vector<Case> cases;
  for (const Target& target : bundled_operators()) {
    const OperatorSpec& op = *find_operator(target.name);
    cases.push_back({.calls = {{Params(op)}}});
    int small = 0, folded = 0;
    for (std::uint64_t seed = 1; small < 4 || folded < 2; ++seed) {
      const Case c = generated(op, 1, true, seed).front();
      const Plan plan(c.calls.back().params, c.seed);
      if (dump(to_json(c)).size() > 420 || plan.folded_work > 1e7) continue;
      if (plan.folded_tensors ? folded++ < 2 : small++ < 4) cases.push_back(c);
    }
  }
  for (std::size_t recipe = 0; recipe < recipe_names.size(); ++recipe) {
    cases.push_back(toy_case(
        R"({"rows": 64, "columns": 64}, {"rows": 64, "dtype": "bf16"}, {"rows": 64, "dtype": "int8"})"));
    cases.back().recipe = static_cast<Recipe>(recipe);
  }
  for (const Case& c : cases) {
    Json json = to_json(c);
    if (c.calls.front().params == Params(c.op())) json["calls"] = {Json::object()};
    fmt::print("{},\n", dump({{"checksum", fmt::format("{:016x}", checksum(c))}, {"case", json}}));
  }
}

}  // namespace wavefuzz::testing
