// `wavefuzz mutate`: would fuzzing have caught a bug here?
#include <algorithm>
#include <atomic>
#include <cmath>
#include <future>

#include <random>

#include "fuzz/campaign/trial.hpp"
#include "fuzz/campaign/user_module.hpp"
#include "fuzz/cli/common.hpp"
#include "fuzz/cli/run.hpp"

namespace wavefuzz {
namespace {

constexpr double usual_trial_seconds = 20;

std::vector<Mutant> choose_mutants(const Options& options, const std::vector<BuiltTarget>& targets,
                                   std::uint64_t sample, std::uint64_t seed) {
  std::vector<Mutant> mutants;
  for (const BuiltTarget& target : targets)
    std::ranges::move(mutants_of(target), std::back_inserter(mutants));
  const std::size_t all = mutants.size();
  shuffle_mutants(mutants, seed);
  for (const std::string& name : options.only) {
    if (std::ranges::count(mutants, name, &Mutant::mutant) == 0)
      throw input_error("--only {}: there is no such mutant; see --list --sample all", name);
  }
  if (options.only.empty()) {
    mutants.resize(std::min<std::uint64_t>(all, sample));
  } else {
    std::erase_if(mutants,
                  [&](auto& m) { return std::ranges::count(options.only, m.mutant) == 0; });
  }
  say(options, fmt::format("{} of {}, seed {}\n", mutants.size(), counted(all, "mutant"), seed));
  return mutants;
}

std::string short_name(const Mutant& mutant) {
  return fmt::format("{} {}", fs::path(mutant.target).filename().string(), mutant.mutant);
}

std::string fate_text(const Trial& trial) {
  switch (trial.fate) {
    case Fate::killed: return fmt::format("killed after {:.1f} s: {}", trial.seconds, trial.reason);
    case Fate::survived: return "survived " + counted(trial.counts.cases(), "case");
    case Fate::equivalent: return "equivalent: its optimized IR is the original's";
    default: return "untested: " + trial.reason;
  }
}

std::vector<Trial> try_all(const Options& options, const std::vector<BuiltTarget>& targets,
                           const std::vector<Mutant>& mutants, const TrialSettings& settings) {
  for (const BuiltTarget& target : targets) {
    if (std::ranges::count(mutants, target.name, &Mutant::target) > 0)
      check_original(target, settings);
  }
  std::vector<Trial> trials(mutants.size());
  std::atomic<std::size_t> next = 0;
  const auto work = [&] {
    for (std::size_t i = next++; i < mutants.size(); i = next++) {
      const auto target = std::ranges::find(targets, mutants[i].target, &BuiltTarget::name);
      try {
        trials[i] = try_mutant(*target, mutants[i], settings);
      } catch (const OriginalFails&) {
        next = mutants.size();
        throw;
      }
      say(options, fmt::format("{}: {}\n", short_name(mutants[i]), fate_text(trials[i])));
    }
  };
  std::vector<std::future<void>> threads(
      std::min<std::size_t>(options.jobs > 0 ? options.jobs : usable_cores(), mutants.size()));
  for (std::future<void>& thread : threads) thread = std::async(std::launch::async, work);
  for (std::future<void>& thread : threads) thread.get();
  return trials;
}

std::string survivor_text(const Mutant& mutant, const Trial& trial) {
  std::string text = fmt::format("{}:{}: {} ({})\n  {}\n", mutant.file, mutant.line, mutant.change,
                                 trial.reached ? "reached" : "never reached", short_name(mutant));
  std::string line = source_line(mutant);
  std::ranges::replace(line, '\t', ' ');
  const std::size_t indent = line.find_first_not_of(' ');
  if (indent >= mutant.column || mutant.column > line.size()) return text;
  return text +
         fmt::format("    {}\n    {:>{}}\n", line.substr(indent), '^', mutant.column - indent);
}

int give_score(const Options& options, Json json, const std::vector<Mutant>& mutants,
               const std::vector<Trial>& trials) {
  std::map<std::tuple<std::string, unsigned, std::size_t>, std::string> survivors;
  for (std::size_t i = 0; i < mutants.size(); ++i) {
    const Trial& trial = trials[i];
    json["mutants"]
        .emplace_back(mutants[i])
        .update({{"fate", trial.fate},
                 {"reached", trial.reached},
                 {"seconds", trial.seconds},
                 {"cases", trial.counts.cases()},
                 {"reason", trial.reason},
                 {"case", trial.killer}});
    if (trial.fate == Fate::survived)
      survivors[{mutants[i].file, mutants[i].line, i}] = survivor_text(mutants[i], trial);
  }
  const auto count = [&](Fate fate) { return std::ranges::count(trials, fate, &Trial::fate); };
  for (const Fate fate : {Fate::killed, Fate::survived, Fate::equivalent, Fate::untested})
    json[Json(fate).get<std::string>()] = count(fate);
  const double score =
      static_cast<double>(count(Fate::killed)) / static_cast<double>(trials.size());
  json["score"] = score;

  if (!survivors.empty()) say(options, "\nsurvivors:\n");
  for (const auto& [place, text] : survivors) say(options, text);
  say(options,
      fmt::format("\nscore: {} of {} killed ({:.0f}%); {} survived, {} equivalent, {} untested\n",
                  count(Fate::killed), trials.size(), std::floor(100 * score + 1e-9),
                  count(Fate::survived), count(Fate::equivalent), count(Fate::untested)));
  if (count(Fate::untested) == std::ssize(trials)) {
    const Error error = machine_error("no mutant could be tested");
    json["error"] = error.what();
    complain({}, error);
  }
  print_json(options, json);
  return json.contains("error") ? machine_cannot : nothing_found;
}

/// A bug in the target itself is a finding like any other.
int report_original(Options options, const OriginalFails& failure) {
  say(options, fmt::format("{} fails without any mutation, so it has no score\n", failure.target));
  const Scratch scratch;
  write_file(scratch.path() / "case.json", dump(failure.c));
  options.operands = {failure.target};
  options.corpus = {scratch.path() / "case.json"};
  options.time.clear();
  options.cases = "1";
  options.jobs = 1;
  options.stop_on_finding = true;
  const int status = run_verb(options);
  return status == nothing_found ? machine_cannot : status;
}

}  // namespace

int mutate_verb(const Options& given) {
  if (given.device != "auto" && given.device != "emulator")
    throw input_error("--device {}: mutants run only on the emulator", given.device);
  Options options = given;
  options.device = "emulator";
  const TrialSettings settings{
      seat_settings(options),
      options.time.empty() ? usual_trial_seconds : parse_seconds(options.time, "--time"),
      options.seed.empty() ? std::random_device{}() : parse_count(options.seed, "--seed", 0)};
  const std::uint64_t sample =
      options.sample == "all" ? UINT64_MAX : parse_count(options.sample, "--sample", 1);
  const std::vector<std::string> names = target_names(options);
  for (const std::string& name : names) {
    if (name.ends_with(".py") || name.find(".py:") != std::string::npos)
      throw input_error("{}: only HIP source can be mutated, not a Python or Triton target", name);
  }
  const Device device = announce_device(options);
  const std::vector<BuiltTarget> targets = build_targets(names, device.platform);
  const std::vector<Mutant> mutants = choose_mutants(options, targets, sample, settings.seed);

  const double start = seconds_now();
  std::vector<Trial> trials;
  try {
    if (!options.list) trials = try_all(options, targets, mutants, settings);
  } catch (const OriginalFails& failure) {
    return report_original(options, failure);
  }
  Counts counts;
  for (const Trial& trial : trials) counts += trial.counts;
  Json json = result_json(device, counts, seconds_now() - start);
  json["seed"] = settings.seed;
  if (!options.list) return give_score(options, std::move(json), mutants, trials);

  for (const Mutant& mutant : mutants)
    say(options, fmt::format("{}: {}\n", short_name(mutant), mutant.change));
  json["mutants"] = mutants;
  print_json(options, json);
  return nothing_found;
}

}  // namespace wavefuzz
