#include "fuzz/cli/common.hpp"

#include <fmt/ranges.h>

#include <charconv>
#include <cmath>
#include <regex>

#include "fuzz/base/screen.hpp"
#include "fuzz/oracles/verdict.hpp"

namespace wavefuzz {

double parse_seconds(const std::string& text, std::string_view option) {
  const std::string n = R"((\d{1,12}(?:\.\d{1,9})?))";
  const std::regex units(fmt::format("(?:{0}d)?(?:{0}h)?(?:{0}m(?:in)?)?(?:{0}s?)?", n));
  const std::regex clock(fmt::format("(?:{0}-)?{0}:{0}:{0}", n));
  constexpr std::array<double, 4> scales{86400, 3600, 60, 1};
  std::smatch match;
  double seconds = 0;
  // "1h30" could mean seconds or minutes.
  const bool is_clear =
      text.find_first_of("dhm") == std::string::npos || std::isdigit(text.back() & 0xff) == 0;
  if (is_clear && (std::regex_match(text, match, units) || std::regex_match(text, match, clock))) {
    for (std::size_t i = 0; i < scales.size(); ++i) {
      if (match[i + 1].matched) seconds += scales[i] * std::stod(match[i + 1]);
    }
  }
  if (seconds > 0) return seconds;
  throw input_error("{} {}: give a time above zero in h, m or s, such as 90s, 15m, 8h or 1h30m",
                    option, text);
}

std::uint64_t parse_bytes(const std::string& text, std::string_view option) {
  std::smatch match;
  if (std::regex_match(
          text, match,
          std::regex(R"((\d{1,15}(?:\.\d{1,9})?) ?(?:([kmgt])i?)?b?)", std::regex::icase))) {
    const int power =
        match[2].matched ? 1 + std::string_view("kmgt").find(std::tolower(match.str(2)[0])) : 0;
    const double bytes = std::ldexp(std::stod(match[1]), 10 * power);
    if (bytes >= 64 << 20 && bytes < 0x1p60) return static_cast<std::uint64_t>(bytes);
  }
  throw input_error("{} {}: give a size of 64M or more, such as 512M or 16G", option, text);
}

std::uint64_t parse_count(const std::string& text, std::string_view option, std::uint64_t least) {
  std::uint64_t count = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), count);
  if (error == std::errc{} && end == text.data() + text.size() && count >= least) return count;
  throw input_error("{} {}: give a whole number from {} to 2^64 - 1", option, text, least);
}

namespace {

std::vector<std::string> ignored_by_checkers(const Options& options) {
  for (const std::string& name : options.checkers) {
    if (name != "none" && !needs_all_checkers(FailureKind(name)))
      throw input_error("--checkers {}: give none, or any of {}", name,
                        fmt::join(costly_checkers, ","));
  }
  for (const std::string& line : options.suppressed) {
    if (line.size() > 4096 || !std::regex_match(line, std::regex(R"(.+:\d+)")))
      throw input_error("--suppress {}: give a file and a line, as in a.hip:12", line);
  }
  std::vector<std::string> ignored = options.suppressed;
  if (options.checkers.empty() && !options.all_checkers)
    std::ranges::copy(Checking{}.ignored, std::back_inserter(ignored));
  for (const std::string_view kind : costly_checkers) {
    if (!options.checkers.empty() && std::ranges::count(options.checkers, kind) == 0)
      ignored.emplace_back(kind);
  }
  return ignored;
}

}  // namespace

std::vector<std::string> emulator_words(const Options& options) {
  std::vector<std::string> words;
  if (!options.chip.empty()) words = {"--chip", options.chip};
  if (options.all_checkers) words.emplace_back("--all-checkers");
  for (const std::string& name : options.checkers) words.insert(words.end(), {"--checkers", name});
  for (const std::string& line : options.suppressed)
    words.insert(words.end(), {"--suppress", line});
  return words;
}

Runner runner_settings(const Options& options) {
  Runner runner{.hang_seconds = parse_seconds(options.hang_timeout, "--hang-timeout"),
                .compile_seconds = parse_seconds(options.compile_timeout, "--compile-timeout")};
  if (!options.memory_limit.empty())
    runner.checking.memory_limit = parse_bytes(options.memory_limit, "--memory-limit");
  runner.checking.guard_pages = !options.no_guard_pages;
  runner.checking.all_checkers = options.all_checkers;
  runner.checking.ignored = ignored_by_checkers(options);
  return runner;
}

std::FILE* text_stream(const Options& options) { return options.json ? stderr : stdout; }

void say(const Options& options, const std::string& text) {
  std::fputs(printable(text).c_str(), text_stream(options));
  std::fflush(text_stream(options));
}

std::string switch_warnings() {
  std::string text;
#ifdef WAVEFUZZ_BENCHMARK_SWITCHES
  for (const char* name : {"WAVEFUZZ_WITHOUT", "HIPEMU_SLACK", "HIPEMU_MUTANT"}) {
    if (const char* value = std::getenv(name); value != nullptr && *value != 0)
      text += fmt::format("warning: {} is set, which changes what is checked\n", name);
  }
#endif
  return text;
}

Device announce_device(const Options& options) {
  Device device = open_device(options.device);
  say(options, fmt::format("device: {}\n", device.description));
  say(options, switch_warnings());
  return device;
}

Json result_json(const Device& device, const Counts& counts, double seconds) {
  Json json{{"device", device.description},
            {"cases", counts.cases()},
            {"seconds", seconds},
            {"findings", Json::array()}};
  json.update(Json(counts));
  return json;
}

void print_json(const Options& options, const Json& json) {
  if (options.json) std::puts(dump(json, 2).c_str());
}

int end_verb(const Options& options, Json json, const Outcome& outcome) {
  for (const std::string& note : outcome.notes) say(options, fmt::format("note: {}\n", note));
  for (const std::string& warning : outcome.warnings)
    say(options, fmt::format("warning: {}\n", warning));
  for (const Problem& problem : outcome.problems) {
    // Where findings fail the command anyway, targets that it did not get to are no news.
    if (outcome.failures == 0 || !problem.is_unproven)
      complain({}, Error(problem.status, problem.text));
  }
  json.update(outcome_json(outcome));
  print_json(options, json);
  return outcome.status();
}

std::string counts_text(const Counts& counts) {
  std::vector<std::string> details;
  for (const auto& [n, what] : {std::pair{counts.huge, "past 2^31 elements"},
                                {counts.partial, "partly checked"},
                                {counts.declined, "declined"}}) {
    if (n > 0) details.push_back(fmt::format("{} {}", count_text(n), what));
  }
  std::string text = counted(counts.cases(), "case");
  if (!details.empty()) text += fmt::format(" ({})", fmt::join(details, ", "));
  return counts.skipped == 0 ? text
                             : fmt::format("{}, {} skipped", text, count_text(counts.skipped));
}

int complain(const Options& options, const std::exception& error) {
  const auto* known = dynamic_cast<const Error*>(&error);
  std::fputs(printable(fmt::format("wavefuzz: {}\n", error.what())).c_str(), stderr);
  Json json = result_json({}, {}, 0);
  json["error"] = error.what();
  print_json(options, json);
  return known != nullptr ? known->status : machine_cannot;
}

}  // namespace wavefuzz
