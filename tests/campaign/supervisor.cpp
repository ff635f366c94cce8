#include <cmath>
#include <map>

#include "fuzz/campaign/schedule.hpp"
#include "fuzz/cli/common.hpp"
#include "fuzz/report/report.hpp"
#include "fuzz/repro/pruning.hpp"
#include "fuzz/repro/source_text.hpp"
#include "fuzz/store/corpus.hpp"
#include "fuzz/store/summary.hpp"
#include "fuzz/targets/user_module.hpp"
#include "tests/catch.hpp"

namespace wavefuzz::testing {
namespace {

Environment pinned(Platform platform, int gpu,
                   const std::map<std::string, std::string>& inherited) {
  return visible_devices(platform, gpu, [&](const char* name) {
    return inherited.contains(name) ? inherited.at(name).c_str() : nullptr;
  });
}

}  // namespace

TEST_CASE("a worker is pinned to one of the GPUs that it was given") {
  CHECK(pinned(Platform::amd, 1, {}) == Environment{{"HIP_VISIBLE_DEVICES", "1"}});
  CHECK(pinned(Platform::amd, 1, {{"ROCR_VISIBLE_DEVICES", "4,6"}}) ==
        Environment{{"HIP_VISIBLE_DEVICES", "1"}});
  CHECK(pinned(Platform::amd, 0, {{"HIP_VISIBLE_DEVICES", "3,1"}}) ==
        Environment{{"HIP_VISIBLE_DEVICES", "3"}});
  CHECK(pinned(Platform::nvidia, 1, {{"CUDA_VISIBLE_DEVICES", "GPU-a,GPU-b"}}) ==
        Environment{{"CUDA_VISIBLE_DEVICES", "GPU-b"}});
  CHECK(pinned(Platform::amd, 1,
               {{"ROCR_VISIBLE_DEVICES", "4,5,6"}, {"CUDA_VISIBLE_DEVICES", "0,2"}}) ==
        Environment{{"CUDA_VISIBLE_DEVICES", std::nullopt}, {"HIP_VISIBLE_DEVICES", "2"}});
}

TEST_CASE("a list that HIP ignores does not number its GPUs") {
  CHECK(pinned(Platform::amd, 2, {{"GPU_DEVICE_ORDINAL", "5"}}) ==
        Environment{{"GPU_DEVICE_ORDINAL", std::nullopt}, {"HIP_VISIBLE_DEVICES", "2"}});
}

TEST_CASE("no child may dump its core") {
  CHECK(run_command({{"sh", "-c", "ulimit -H -c"}}, 60).output == "0\n");
}

TEST_CASE("a list that Slurm gave to both layers is applied once") {
  const std::map<std::string, std::string> slurm{
      {"ROCR_VISIBLE_DEVICES", "1"}, {"CUDA_VISIBLE_DEVICES", "1"}, {"GPU_DEVICE_ORDINAL", "1"}};
  Environment cleared{{"CUDA_VISIBLE_DEVICES", std::nullopt}, {"GPU_DEVICE_ORDINAL", std::nullopt}};
  CHECK(pinned(Platform::amd, -1, slurm) == cleared);
  cleared["HIP_VISIBLE_DEVICES"] = "0";
  CHECK(pinned(Platform::amd, 0, slurm) == cleared);
}

TEST_CASE("time goes to the target that finds coverage, and least to the one that faults") {
  Schedule schedule({unlimited_cases, unlimited_cases, unlimited_cases}, 1, 36000);
  std::array<double, 3> spent{};
  double now = 0;
  while (const std::optional<Turn> turn = schedule.next(now)) {
    schedule.finish(*turn, {turn->seconds, 100, turn->target == 0, turn->target == 2});
    spent.at(turn->target) += turn->seconds;
    now += turn->seconds;
  }
  CHECK(now == 36000);
  CHECK(spent[0] > 2.5 * spent[1]);
  CHECK(spent[1] > 3 * spent[2]);
  CHECK(spent[2] > 0);
}

TEST_CASE("every target gets a turn however late, and exactly its cases") {
  Schedule late({unlimited_cases, unlimited_cases}, 1, 1);
  CHECK(late.next(5).value().target == 0);
  CHECK(late.next(6).value().target == 1);
  CHECK(late.is_over(6));

  Schedule counted({101}, 2, INFINITY);
  std::uint64_t cases = 0;
  while (const std::optional<Turn> turn = counted.next(0)) {
    cases += std::min<std::uint64_t>(turn->cases, 30);
    counted.finish(*turn, {1, std::min<std::uint64_t>(turn->cases, 30)});
  }
  CHECK(cases == 101);
}

TEST_CASE("in a long run, every target has had a turn within seconds") {
  Schedule schedule(std::vector(10, unlimited_cases), 2, 36000);
  for (std::size_t target = 0; target < 10; ++target) {
    const Turn turn = schedule.next(0).value();
    CHECK(turn.target == target);
    CHECK(turn.seconds == 1);
    schedule.finish(turn, {0, 1, true});
  }
  CHECK(schedule.next(5).value().seconds == 60);
}

TEST_CASE("a scratch folder that nobody holds is swept away by the next") {
  const Scratch parent, held(parent.path());
  const fs::path orphan = held.path().string() + "-orphan", other = parent.path() / ".wavefuzz-x";
  for (const fs::path& folder : {orphan, other}) make_directories(folder / "inside");
  const Scratch next(parent.path());
  CHECK_FALSE(fs::exists(orphan));
  CHECK(fs::exists(held.path()));
  CHECK(fs::exists(other));
}

TEST_CASE("UTF-16 of either order becomes UTF-8") {
  const std::u16string text = u"\ufeffa\u00e9\u202f\U0001f600z";
  std::string little, big;
  for (const char16_t unit : text) {
    little += {static_cast<char>(unit), static_cast<char>(unit >> 8)};
    big += {static_cast<char>(unit >> 8), static_cast<char>(unit)};
  }
  const Scratch scratch;
  for (const std::string& bytes : {little, big}) {
    write_file(scratch.path() / "text", bytes);
    CHECK(read_text(scratch.path() / "text") == "a\u00e9\u202f\U0001f600z");
  }
  write_file(scratch.path() / "text", little.substr(0, little.size() - 4));
  CHECK_THROWS_AS(read_text(scratch.path() / "text"), Error);
}

TEST_CASE("a corpus gains what was kept whole, and loses only what was loaded and not kept") {
  const Scratch corpus, kept, work;
  const auto entry = [&](char c) { return corpus.path() / (std::string(40, c) + ".json"); };
  const fs::path own = corpus.path() / "mine.json";
  for (const fs::path& file : {entry('a'), entry('b'), entry('c'), own}) write_file(file, "{}");
  write_file(kept.path() / std::string(40, 'a'), "{}");
  write_file(kept.path() / std::string(40, 'd'), "{}");
  write_file(kept.path() / std::string(40, 'e'), "{\"cut");
  write_file(work.path() / "loaded",
             fmt::format("{:a>40}.json\n{:b>40}.json\nmine.json\n", "", ""));
  CHECK(update_corpus(corpus.path(), kept.path(), work.path() / "loaded") == 4);
  CHECK(list_directory(corpus.path()) == std::vector{entry('a'), entry('c'), entry('d'), own});
}

TEST_CASE("users' text stays text in pages, commands and source") {
  CHECK(escaped("<b a=\"1\">&'\x01\xff") == "&#60;b a=&#34;1&#34;&#62;&#38;&#39;?\xef\xbf\xbd");
  CHECK(as_comment("a\\\nb\r#error") == "// a\\ .\n// b?#error\n");
  const std::string awkward = "a b'\"$(false)`x`;\n*";
  CHECK(run_command({{"sh", "-c", "printf %s " + shell_word(awkward)}}, 60).output == awkward);
}

TEST_CASE("blocks are found whatever their comments and literals hold") {
  const std::string body = R"x({ f("}", '}', 1'000, R"(")})"); /* } */ { g(); } // }
})x";
  const std::string source =
      "// WAVEFUZZ_TARGET(a, b, c) {\nWAVEFUZZ_TARGET(op,\n name, call) " + body + " int after;";
  const std::vector<MacroBlock> blocks = find_blocks(source);
  REQUIRE(blocks.size() == 1);
  CHECK(blocks[0].arguments == std::vector<std::string>{"op", "name", "call"});
  CHECK(source.substr(blocks[0].body, blocks[0].end - blocks[0].body) == body);
}

TEST_CASE("pruning keeps what a name reaches, and nothing else") {
  const std::string kept = R"(#define TWICE(x) doubled(x)
namespace a {
enum Mode { fast, slow };
template <class T, int N = (1 > 0)>
struct Box final : Base<T> { int get() const; };
int doubled(int x) { return 2 * x; }
__global__ __launch_bounds__(64) void kernel(Box<int> box) { TWICE(slow); }  // Its remark.
}  // namespace a
)";
  const std::string dropped = R"(namespace b {
// It says "}" and kernel.
constexpr int unused[] = {1, 2};
struct Other { Other() : x{1}, y(2) {} int x, y; };
__global__ void other_kernel() { a::doubled(unused[0]); }
}  // namespace b
)";
  CHECK(pruned(dropped + kept, {"kernel"}) == kept);
  CHECK(pruned(kept + dropped, {"kernel", "Other", "other_kernel"}) == kept + dropped);
}

TEST_CASE("times, sizes and counts read as people write them") {
  for (const auto& [text, seconds] :
       {std::pair{"90", 90}, {"1.5m", 90}, {"1h30m", 5400}, {"2d", 172800}, {"1-0:01:05", 86465}}) {
    CHECK(parse_seconds(text, "") == seconds);
  }
  for (const char* text : {"", "0", "-1", "1h30", "8 hours", "1e9", "nan", "m"})
    CHECK_THROWS_AS(parse_seconds(text, ""), Error);
  CHECK(parse_bytes("1.5GiB", "") == 3 << 29);
  CHECK(parse_bytes("512m", "") == 1 << 29);
  for (const char* text : {"16", "G", "-1G", "16X"}) CHECK_THROWS_AS(parse_bytes(text, ""), Error);
  for (const char* text : {"0", "-1", "1.5", "18446744073709551616"})
    CHECK_THROWS_AS(parse_count(text, "", 1), Error);
}

TEST_CASE("a command that outlasts its time is ended") {
  const Finished finished = run_command({{"sleep", "1000"}}, 0.05);
  CHECK(finished.timed_out);
  CHECK_FALSE(finished.exit_code);
}

}  // namespace wavefuzz::testing
