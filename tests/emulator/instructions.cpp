// Assembly, builtins and casts. The kernels compare each with plain C++: see kernels/agree.hpp.
#include <random>
#include <set>

#include "support.hpp"

namespace {

/// The lines of a file of kernels that begin with `start`, without it.
std::vector<std::string> lines_after(const std::string& file, const std::string& start) {
  std::ifstream source(SOURCE_DIR "/kernels/" + file + ".hip");
  std::vector<std::string> lines;
  for (std::string line; std::getline(source >> std::ws, line);) {
    if (line.starts_with(start)) lines.push_back(line.substr(start.size()));
  }
  return lines;
}

}  // namespace

TEST_CASE("each instruction agrees with what it means") {
  const std::string file = GENERATE("assembly", "builtins", "denormals", "gfx950");
  constexpr unsigned kGroups = 32;
  const Buffer<unsigned> words(192 * kGroups);
  std::mt19937 random;  // NOLINT(bugprone-random-generator-seed): the test must repeat.
  const std::array<unsigned, 5> edges{0, 1, 0x7FFFFFFF, 0x80000000, 0xFFFFFFFF};
  for (unsigned& word : words) word = random() % 8 == 0 ? edges[random() % 5] : random();

  const Kernels kernels(file);
  const Buffer<int> verdicts(1000);
  for (const std::string& line : lines_after(file, "AGREEING(")) {
    kernels.run_clean(line.substr(0, line.find(')')), {kGroups}, verdicts.data(), words.data());
  }
  std::vector<std::size_t> lines_that_differ;
  for (std::size_t line = 0; line < verdicts.size(); ++line) {
    if (verdicts[line] == 2) lines_that_differ.push_back(line);
  }
  CAPTURE(file, lines_that_differ);
  CHECK(lines_that_differ.empty());
  CHECK(std::ranges::count(verdicts, 1) == std::ssize(lines_after(file, "AGREE(")));
}

TEST_CASE("workgroups are dealt out to every compute unit, and to the dies in turn") {
  const Buffer<unsigned> places(608);
  Kernels("builtins").run_clean("places", {{4, 152}, 1}, places.data());
  CHECK(std::set(places.begin(), places.end()).size() == 304);
  CHECK(places[13] >> 8 == 5);
}

TEST_CASE("s_endpgm ends a whole wave, and is not modelled for part of one") {
  const Kernels kernels("builtins");
  const Buffer<unsigned> out(128);
  kernels.run_clean("end_early", {1, 128}, out.data(), 64);
  CHECK(std::ranges::count(out, 1) == 64);
  CHECK_THAT(Kernels::complaint(kernels.run({}, "end_early", {1, 128}, out.data(), 70)),
             ContainsSubstring("does not model s_endpgm for part of a wave"));
}
