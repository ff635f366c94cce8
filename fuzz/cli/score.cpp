#include "fuzz/cli/score.hpp"

#include <algorithm>
#include <cmath>

#include "fuzz/cli/common.hpp"

namespace wavefuzz {
namespace {

std::string survivor_text(const Mutant& mutant, const Trial& trial) {
  std::string text = fmt::format("{}:{}: {} ({})\n  {}\n", mutant.file, mutant.line, mutant.change,
                                 trial.reached ? "reached" : "never reached", short_name(mutant));
  if (!trial.reason.empty()) text += fmt::format("  note: {}\n", trial.reason);
  std::string line = source_line(mutant);
  std::ranges::replace(line, '\t', ' ');
  const std::size_t indent = line.find_first_not_of(' ');
  if (indent >= mutant.column || mutant.column > line.size()) return text;
  return text +
         fmt::format("    {}\n    {:>{}}\n", line.substr(indent), '^', mutant.column - indent);
}

}  // namespace

std::string short_name(const Mutant& mutant) {
  return fmt::format("{} in {}", mutant.mutant, fs::path(mutant.target).filename().string());
}

std::string fate_text(const Trial& trial) {
  switch (trial.fate) {
    case Fate::killed:
      return fmt::format("killed by case {}: {}", count_text(trial.counts.cases()), trial.reason);
    case Fate::survived: return "survived " + counted(trial.counts.cases(), "case");
    case Fate::equivalent: return "equivalent: its optimized IR is the original's";
    default: return "untested: " + trial.reason;
  }
}

int give_score(const Options& options, Json json, const std::vector<Mutant>& mutants,
               const std::vector<Trial>& trials, bool interrupted) {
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
    json[json_name(fate)] = count(fate);
  const double score =
      static_cast<double>(count(Fate::killed)) / static_cast<double>(trials.size());
  json["score"] = score;

  if (!survivors.empty()) say(options, "\nsurvivors:\n");
  for (const auto& [place, text] : survivors) say(options, text);
  say(options,
      fmt::format("\nscore: {} of {} killed ({:.0f}%); {} survived, {} equivalent, {} untested\n",
                  count(Fate::killed), trials.size(), std::floor(100 * score + 1e-9),
                  count(Fate::survived), count(Fate::equivalent), count(Fate::untested)));
  Outcome outcome;
  if (interrupted) {
    outcome.problems.push_back({.text = "interrupted"});
  } else if (count(Fate::untested) == std::ssize(trials)) {
    outcome.problems.push_back({.text = "no mutant could be tested"});
  }
  return end_verb(options, std::move(json), outcome);
}

}  // namespace wavefuzz
