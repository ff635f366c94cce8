// `wavefuzz mutate`: would fuzzing have caught a bug here?
#include <algorithm>
#include <atomic>
#include <future>
#include <random>

#include "fuzz/cli/common.hpp"
#include "fuzz/cli/run.hpp"
#include "fuzz/cli/score.hpp"
#include "fuzz/mutation/trial.hpp"
#include "fuzz/targets/user_module.hpp"

namespace wavefuzz {
namespace {

constexpr double usual_trial_seconds = 20;

bool is_called(const Mutant& mutant, const std::string& name) {
  return name == mutant.mutant || name == short_name(mutant);
}

std::vector<Mutant> choose_mutants(const Options& options, const std::vector<BuiltTarget>& targets,
                                   std::uint64_t sample, std::uint64_t seed) {
  std::vector<Mutant> mutants;
  for (const BuiltTarget& target : targets)
    std::ranges::move(mutants_of(target), std::back_inserter(mutants));
  const std::size_t all = mutants.size();
  shuffle_mutants(mutants, seed);
  for (const std::string& name : options.only) {
    if (std::ranges::none_of(mutants, [&](const Mutant& m) { return is_called(m, name); }))
      throw input_error("--only {}: there is no such mutant; see --list --sample all", name);
  }
  if (options.only.empty()) {
    mutants.resize(std::min<std::uint64_t>(all, sample));
  } else {
    std::erase_if(mutants, [&](const Mutant& m) {
      return std::ranges::none_of(options.only, std::bind_front(is_called, m));
    });
  }
  say(options, fmt::format("{} of {}, seed {}\n", mutants.size(), counted(all, "mutant"), seed));
  return mutants;
}

/// Fills in `trials` as they end, so that an interruption keeps those.
void try_all(const Options& options, const std::vector<BuiltTarget>& targets,
             const std::vector<Mutant>& mutants, const TrialSettings& settings,
             std::vector<Trial>& trials) {
  trials.assign(mutants.size(), {.reason = "interrupted"});
  for (const BuiltTarget& target : targets) {
    if (std::ranges::count(mutants, target.name, &Mutant::target) > 0)
      check_original(target, settings);
  }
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
      runner_settings(options),
      options.time.empty() ? usual_trial_seconds : parse_seconds(options.time, "--time"),
      options.seed.empty() ? std::random_device{}() : parse_count(options.seed, "--seed", 0)};
  const std::uint64_t sample =
      options.sample == "all" ? UINT64_MAX : parse_count(options.sample, "--sample", 1);
  const std::vector<std::string> names = target_names(options);
  const Device device = announce_device(options);
  const std::vector<BuiltTarget> targets = build_targets(names, device.platform);
  std::vector<Mutant> mutants = choose_mutants(options, targets, sample, settings.seed);

  const double start = seconds_now();
  std::vector<Trial> trials;
  bool interrupted = false;
  try {
    if (!options.list) try_all(options, targets, mutants, settings, trials);
  } catch (const OriginalFails& failure) {
    return report_original(options, failure);
  } catch (const Interrupted&) {
    interrupted = true;
  }
  Counts counts;
  for (const Trial& trial : trials) counts += trial.counts;
  Json json = result_json(device, counts, seconds_now() - start);
  json["seed"] = settings.seed;
  if (!options.list) return give_score(options, std::move(json), mutants, trials, interrupted);

  json["mutants"] = mutants;
  std::ranges::sort(mutants, {}, [](const Mutant& m) {
    return std::tie(m.target, m.file, m.line, m.column, m.kind);
  });
  for (const Mutant& mutant : mutants)
    say(options, fmt::format("{}: {}\n", short_name(mutant), mutant.change));
  print_json(options, json);
  return nothing_found;
}

}  // namespace wavefuzz
