#include "fuzz/cli/run.hpp"

#include <algorithm>
#include <cmath>
#include <random>
#include <regex>

#include "fuzz/cli/common.hpp"
#include "fuzz/cli/given.hpp"
#include "fuzz/targets/python_server.hpp"

namespace wavefuzz {
namespace {

constexpr double short_campaign_seconds = 60;

/// Given cases may run this long past --time, so that a short run of a few is not cut off.
constexpr double given_overtime_seconds = 15;

int conclude_run(const Options& options, const Device& device, std::uint64_t seed,
                 const CampaignResult& result) {
  const Summary& summary = result.summary;
  Counts total;
  for (const auto& entry : result.counts) total += entry.second;
  Json json = result_json(device, total, result.seconds);
  json.update({{"seed", seed}, {"known", Json::array()}, {"targets", result.counts}});
  std::string text;
  for (const Finding& finding : summary.findings) {
    json[finding.known ? "known" : "findings"].push_back(brief(finding));
    text += hits_line(finding);
  }
  say(options, fmt::format("{} in {}; {}\n{}", counts_text(total), duration_text(result.seconds),
                           counted(summary.outcome.failures, "finding"), text));
  if (stop_requested() && summary.nodes.front().error.empty())
    say(options, "stopped; the same command resumes\n");
  return end_verb(options, std::move(json), summary.outcome);
}

}  // namespace

CampaignSettings campaign_settings(const Options& options) {
  CampaignSettings settings{
      .node = options.node, .stop_on_finding = options.stop_on_finding, .records = options.records};
  if (!options.out.empty()) settings.out = options.out;
  if (!options.cases.empty())
    settings.cases = std::min(parse_count(options.cases, "--cases", 1), unlimited_cases / 2);
  settings.seconds = !options.time.empty()   ? parse_seconds(options.time, "--time")
                     : options.cases.empty() ? short_campaign_seconds
                                             : INFINITY;
  if (!options.time.empty()) settings.given_seconds = settings.seconds + given_overtime_seconds;
  settings.seed =
      options.seed.empty() ? std::random_device{}() : parse_count(options.seed, "--seed", 0);
  if (options.node.size() > 64 || !std::regex_match(options.node, std::regex(R"(\w[\w.-]*)"))) {
    throw input_error("--node {}: give up to 64 letters, digits, dots and dashes", options.node);
  }
  for (const std::string& path : options.known)
    std::ranges::move(read_known(path), std::back_inserter(settings.known));
  return settings;
}

std::vector<std::string> target_names(const Options& options) {
  std::ranges::for_each(options.operands, check_target_name);
  std::vector<std::string> names = options.operands;
  for (const Bundled& target : bundled_targets()) {
    if (options.operands.empty() && !target.is_defect()) names.push_back(target.name);
  }
  return names;
}

int run_verb(const Options& options) {
  CampaignSettings settings = campaign_settings(options);
  const Runner runner = runner_settings(options);
  const std::vector<std::string> names = target_names(options);
  const auto names_a_script = [](const std::string& name) {
    return split_user_target(name).first.extension() == ".py";
  };
  if (std::ranges::any_of(names, names_a_script)) ForkedWorker::start_server();
  const Device device = announce_device(options);
  const std::vector<BuiltTarget> targets = build_targets(names, device.platform);
  for (const BuiltTarget& target : targets) {
    for (const std::string& note : target.code->notes())
      say(options, fmt::format("note: {}: {}\n", target.symbol, printable(note)));
  }
  add_given_cases(options, targets, settings);
  const std::vector<Runner> runners =
      device.runners(runner, options.jobs > 0 ? options.jobs : usable_cores());
  say(options,
      fmt::format(
          "fuzzing {} with {} worker{} into {}, seed {}\n",
          targets.size() == 1 ? targets.front().name : fmt::format("{} targets", targets.size()),
          runners.size(), runners.size() == 1 ? "" : "s", settings.out.string(), settings.seed));
  Screen screen(text_stream(options));
  const std::uint64_t seed = settings.seed;
  Campaign campaign(std::move(settings), device, runners, targets, screen);
  return conclude_run(options, device, seed, campaign.run());
}

}  // namespace wavefuzz
