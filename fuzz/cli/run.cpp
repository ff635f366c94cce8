#include "fuzz/cli/run.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <random>
#include <regex>
#include <set>

#include "fuzz/campaign/shapes.hpp"
#include "fuzz/campaign/worker.hpp"
#include "fuzz/cli/common.hpp"
#include "fuzz/core/journal.hpp"

namespace wavefuzz {
namespace {

constexpr double short_campaign_seconds = 60;

void start_from(const std::vector<StoredCase*>& cases, const BuiltTarget& target,
                CampaignSettings& settings) {
  validate(target, cases);
  for (const StoredCase* c : cases) {
    if (settings.seeds[target.name].emplace_back(dump(c->c)).size() <= max_generated_bytes)
      continue;
    throw input_error("{}: is over the limit of {} KiB for a starting case; replay it instead",
                      c->file.string(), max_generated_bytes >> 10);
  }
}

/// Each target starts from the cases of its own operator.
void add_seeds(const std::string& path, const std::vector<BuiltTarget>& targets,
               CampaignSettings& settings) {
  std::vector<StoredCase> stored = read_stored(path, targets.front().name);
  bool used = false;
  for (const BuiltTarget& target : targets) {
    std::vector<StoredCase*> its;
    for (StoredCase& c : stored) {
      if (operator_of(c.c) == target.operator_name) its.push_back(&c);
    }
    if (!its.empty()) start_from(its, target, settings);
    used = used || !its.empty();
  }
  if (!used) throw input_error("--corpus {}: none of its cases is for these targets", path);
}

/// A table is for every target that has a parameter among its columns.
void add_shapes(const Options& options, const std::string& path,
                const std::vector<BuiltTarget>& targets, CampaignSettings& settings) {
  std::set<std::string> names;
  bool used = false;
  for (const BuiltTarget& target : targets) {
    const Json parameters = ask({target.platform}, target.request("parameters"))["parameters"];
    for (const Json& parameter : parameters) names.insert(parameter.value("name", ""));
    Shapes shapes = read_shapes(path, target.operator_name, parameters);
    if (shapes.cases.empty()) continue;
    used = true;
    std::vector<StoredCase*> rows;
    rows.reserve(shapes.cases.size());
    for (StoredCase& c : shapes.cases) rows.push_back(&c);
    start_from(rows, target, settings);
    say(options,
        fmt::format("shapes: {} for {}, from the columns {}{}{}\n", rows.size(), target.symbol,
                    fmt::join(shapes.used, ", "), shapes.ignored.empty() ? "" : "; ignoring ",
                    fmt::join(shapes.ignored, ", ")));
  }
  if (!used) {
    throw input_error("--shapes {}: no row is a header that names any of {}", path,
                      fmt::join(names, ", "));
  }
}

int conclude(const Options& options, const Device& device, const CampaignSettings& settings,
             const CampaignResult& result) {
  Counts total;
  for (const auto& entry : result.counts) total += entry.second;
  Json json = result_json(device, total, result.seconds);
  json.update({{"seed", settings.seed}, {"known", Json::array()}, {"targets", result.counts}});
  std::string text;
  for (const Finding& finding : result.findings) {
    json[finding.known ? "known" : "findings"].push_back(brief(finding));
    text += tally_line(finding);
  }
  const std::size_t failures = json["findings"].size();
  say(options, fmt::format("{} in {}; {}\n{}", counts_text(total), duration_text(result.seconds),
                           counted(failures, "finding"), text));
  std::vector<Error> errors = result.errors;
  if (stop_requested() && errors.empty()) say(options, "stopped; the same command resumes\n");
  if (failures == 0 && errors.empty()) {
    for (const std::string& why : result.unchecked) errors.push_back(machine_error("{}", why));
  }
  return end_verb(options, std::move(json), failures, errors);
}

}  // namespace

CampaignSettings campaign_settings(const Options& options) {
  CampaignSettings settings{.node = options.node, .stop_on_finding = options.stop_on_finding};
  if (!options.out.empty()) settings.out = options.out;
  if (!options.cases.empty())
    settings.cases = std::min(parse_count(options.cases, "--cases", 1), unlimited_cases / 2);
  settings.seconds = !options.time.empty()   ? parse_seconds(options.time, "--time")
                     : options.cases.empty() ? short_campaign_seconds
                                             : INFINITY;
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
  const Seat seat = seat_settings(options);
  const std::vector<std::string> names = target_names(options);
  const Device device = announce_device(options);
  const std::vector<BuiltTarget> targets = build_targets(names, device.platform);
  for (const std::string& path : options.corpus) add_seeds(path, targets, settings);
  for (const std::string& path : options.shapes) add_shapes(options, path, targets, settings);

  const std::vector<Seat> seats =
      device.seats(seat, options.jobs > 0 ? options.jobs : usable_cores());
  say(options,
      fmt::format(
          "fuzzing {} with {} worker{} into {}, seed {}\n",
          targets.size() == 1 ? targets.front().name : fmt::format("{} targets", targets.size()),
          seats.size(), seats.size() == 1 ? "" : "s", settings.out.string(), settings.seed));
  Screen screen(text_stream(options));
  Campaign campaign(settings, device, seats, targets, screen);
  return conclude(options, device, settings, campaign.run());
}

}  // namespace wavefuzz
