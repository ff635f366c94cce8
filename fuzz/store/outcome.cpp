#include "fuzz/store/outcome.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "fuzz/base/words.hpp"

namespace wavefuzz {
namespace {

// docs/outcomes.md states each of these thresholds.
constexpr std::uint64_t enough_cases = 20;
constexpr std::uint64_t one_telling_in = 20;

std::string smallest_call(const Omission& omission) {
  const Json& c = omission.smallest;
  return c.is_object() && c.contains("calls") ? describe_call(c["calls"].back()) : "";
}

std::string why_nothing_passed(const Proof& proof) {
  if (proof.counts.failed > 0) return " but cases that fail in a known way";
  const auto& omissions = proof.thoroughness.omissions;
  const auto most = std::ranges::max_element(omissions, {}, [](auto& o) { return o.second.count; });
  if (most == omissions.end()) return "";
  return fmt::format("; most cases were {}: {}", json_name(most->second.status),
                     most->second.reason);
}

std::optional<std::string> hollow_output(const std::string& name, const OutputRecord& output) {
  if (output.telling * one_telling_in >= output.calls()) return std::nullopt;
  const std::uint64_t most = std::max({output.unspecified, output.not_finite, output.loose});
  const char* const why =
      most == output.unspecified
          ? "the reference gave no element a value; with `padded`, it must assign and not add"
      : most == output.not_finite
          ? "it was NaN or infinite throughout; give the inputs values that keep it finite"
          : "zeros or its old contents would have met its bound, or its check; make that stricter";
  return fmt::format("next to nothing of {} was compared. In {} of {}, {}", name, count_text(most),
                     counted(output.calls(), "call"), why);
}

std::optional<std::string> hollow_option(const std::string& name, const OptionRecord& option) {
  const std::uint64_t calls = option.checked + option.on_host + option.not_finite + option.loose;
  if (calls < enough_cases || option.checked * one_telling_in >= calls) return std::nullopt;
  const std::uint64_t most = std::max({option.on_host, option.not_finite, option.loose});
  const char* const why = most == option.on_host
                              ? "no device code ran; if that is meant, decline them"
                          : most == option.loose ? "zeros would have met the bound; narrow `within`"
                                                 : "the output was NaN or infinite throughout";
  return fmt::format("next to nothing was checked with {}. In {} of {}, {}", name, count_text(most),
                     counted(calls, "call"), why);
}

std::optional<std::string> neglected_size(const std::string& name, const SizeRecord& size) {
  const SizeValues &checked = size.checked, &unchecked = size.unchecked;
  if (checked.empty() || unchecked.empty()) return std::nullopt;
  if (size.loose.largest.size() == SizeValues::most_kept &&
      *size.loose.largest.begin() / 2 > checked.most()) {
    return fmt::format("with {} over {}, zeros would always have met the bound; narrow `within`",
                       name, checked.most());
  }
  const std::int64_t least = std::min(checked.least, unchecked.least);
  const std::int64_t most = std::max(checked.most(), unchecked.most());
  const std::size_t values = checked.largest.size();
  const bool are_few = values <= 2 && unchecked.largest.size() >= 8 * values;
  const bool are_narrow = unchecked.largest.size() == SizeValues::most_kept &&
                          checked.most() - checked.least < (most - least) / 16;
  const auto top = static_cast<double>(checked.most());
  const bool lack_scale =
      top * top < static_cast<double>(most) || checked.most() / 2 < checked.least;
  if (!are_few && !(are_narrow && lack_scale)) return std::nullopt;
  return fmt::format(
      "{0} was tried from {1} to {2}, and checked only {3}. The rest was declined, computed on the "
      "host, or had no output worth comparing; if that is meant, say so in the range or the rules",
      name, least, most,
      values <= 2 ? fmt::format("at {}", fmt::join(checked.largest, " and "))
                  : fmt::format("from {} to {}", checked.least, checked.most()));
}

/// Why the passes of a run that fuzzed prove too little, if they do.
std::optional<std::string> too_little(const Proof& proof) {
  const Thoroughness& t = proof.thoroughness;
  const bool any_telling =
      std::ranges::any_of(t.outputs, [](const auto& o) { return o.second.telling > 0; });
  for (const auto& [name, output] : t.outputs) {
    if (any_telling && output.calls() < enough_cases) continue;
    if (auto why = hollow_output(name, output)) return why;
  }
  for (const auto& [name, option] : t.options) {
    if (auto why = hollow_option(name, option)) return why;
  }
  for (const auto& [name, size] : t.sizes) {
    if (auto why = neglected_size(name, size)) return why;
  }
  if (proof.counts.passes() < proof.least_passes) {
    return fmt::format(
        "only {} passed, and a run needs {}; give it more time, or make calls quicker",
        counted(proof.counts.passes(), "case"), proof.least_passes);
  }
  if (!any_telling && !proof.build.empty()) return "no case had an output to compare";
  return std::nullopt;
}

std::optional<std::string> why_unproven(const std::string& name, const Proof& proof,
                                        const TargetEvidence& target) {
  if (proof.counts.passes() == 0 && proof.least_passes > 0)
    return fmt::format("nothing was checked of {}{}", name, why_nothing_passed(proof));
  if (proof.answered < proof.asked) {
    return fmt::format("{}: {} of the {} asked for went unchecked", name,
                       count_text(proof.asked - proof.answered), counted(proof.asked, "case"));
  }
  if (proof.counts.failed > 0 && target.known == 0)
    return fmt::format("{}: a case failed, and no finding holds it; run it again", name);
  if (proof.thoroughness.on_host > 0 && proof.thoroughness.on_device == 0) {
    return fmt::format(
        "{} launched no device code. Its library may have taken a path for the CPU. On the "
        "emulator, PyTorch's own operators run there too, as does Triton's "
        "interpreter. If it is meant to, declare on_host=True, or in C++ call.on_host()",
        name);
  }
  const std::optional<std::string> why = proof.least_passes > 0 ? too_little(proof) : std::nullopt;
  return why ? std::optional(name + ": " + *why) : std::nullopt;
}

void add_problems(Outcome& outcome, const std::string& name, const TargetEvidence& target) {
  const auto add = [&](std::string text, ExitStatus status = machine_cannot) {
    outcome.problems.push_back({name, std::move(text), status});
  };
  for (const fs::path& file : target.unfinished)
    add(fmt::format("{}: a call was stuck when the run was stopped: {}", name, file.string()));
  if (target.proofs.empty() && target.failures == 0) add("nothing was checked of " + name);
  for (const Proof& proof : target.proofs) {
    if (!proof.stopped.empty()) {
      add(fmt::format("{} is no longer fuzzed: {}", name, proof.stopped), proof.stopped_status);
    } else if (auto why = why_unproven(name, proof, target); why && target.failures == 0) {
      outcome.problems.push_back({name, std::move(*why), machine_cannot, true});
    }
  }
}

void add_omissions(Outcome& outcome, const std::string& name, const Thoroughness& t) {
  if (t.on_host > t.idle && t.on_device > 0) {
    outcome.warnings.push_back(fmt::format("{}: {} of {} that passed launched no device code", name,
                                           count_text(t.on_host - t.idle),
                                           counted(t.on_host + t.on_device, "call")));
  }
  for (const auto& [key, o] : t.omissions) {
    const bool is_skip = o.status == Status::skipped;
    (is_skip ? outcome.warnings : outcome.notes)
        .push_back(o.condition.empty()
                       ? fmt::format("{}: {} {}: {}; the smallest is {}", name, json_name(o.status),
                                     counted(o.count, "case"), o.reason, smallest_call(o))
                       : fmt::format("{}: refuses a call when {} ({}): {}", name, o.condition,
                                     counted(o.count, "case"), o.reason));
    outcome.omissions.push_back({{"target", name},
                                 {"status", o.status},
                                 {"limit", is_skip ? Json(o.limit) : Json()},
                                 {"count", o.count},
                                 {"reason", o.reason},
                                 {"condition", o.condition},
                                 {"smallest", o.smallest}});
  }
}

/// Only the first boundary of each tensor is named, and tensors that share a reason share a line.
void add_boundaries(Outcome& outcome, const std::string& name, const Thoroughness& t) {
  std::set<std::string> named;
  std::map<std::pair<int, std::string>, std::pair<std::string, std::vector<std::string>>> lines;
  for (const auto& [key, boundary] : t.out_of_reach) {
    const auto most = t.most_elements.find(boundary.tensor);
    if (most != t.most_elements.end() && most->second > std::ldexp(1, boundary.power)) continue;
    if (!named.insert(boundary.tensor).second) continue;
    outcome.out_of_reach.emplace_back(boundary)["target"] = name;
    const std::string kind = boundary.reason.substr(0, boundary.reason.find_first_of("0123456789"));
    auto& [reason, tensors] = lines[{boundary.power, kind}];
    reason = boundary.reason;
    tensors.push_back(boundary.tensor);
  }
  for (const auto& [key, line] : lines) {
    outcome.warnings.push_back(fmt::format("{}: 2^{} elements of {} are out of reach: {}", name,
                                           key.first, fmt::join(line.second, ", "), line.first));
  }
}

}  // namespace

std::uint64_t least_passes_for(std::uint64_t cases) {
  return std::clamp<std::uint64_t>(cases / 10, 1, enough_cases);
}

ExitStatus Outcome::status() const {
  return failures > 0 ? found : problems.empty() ? nothing_found : problems.front().status;
}

std::vector<Problem> Outcome::problems_of(const std::string& target) const {
  std::vector<Problem> its = problems;
  std::erase_if(its, [&](const Problem& problem) { return problem.target != target; });
  return its;
}

Outcome decide(const std::map<std::string, TargetEvidence>& targets, std::vector<Problem> problems,
               std::vector<std::string> warnings) {
  Outcome outcome{.problems = std::move(problems), .warnings = std::move(warnings)};
  if (targets.empty()) outcome.problems.push_back({.text = "nothing was checked"});
  for (const auto& [name, target] : targets) {
    outcome.failures += target.failures;
    add_problems(outcome, name, target);
    for (const Proof& proof : target.proofs) {
      outcome.warnings.insert(outcome.warnings.end(), proof.warnings.begin(), proof.warnings.end());
      if (!proof.unportable.empty())
        outcome.notes.push_back(fmt::format("{}, in {}", proof.unportable, name));
      add_omissions(outcome, name, proof.thoroughness);
      add_boundaries(outcome, name, proof.thoroughness);
    }
  }
  // A mistake of the user's comes first, since it may be why the rest went unchecked.
  auto& all = outcome.problems;
  const auto mistake = std::ranges::find(all, bad_input, &Problem::status);
  if (mistake != all.end()) std::rotate(all.begin(), mistake, mistake + 1);
  return outcome;
}

Json outcome_json(const Outcome& outcome) {
  Json json{{"exit_status", outcome.status()},
            {"problems", outcome.problems},
            {"warnings", outcome.warnings},
            {"omissions", outcome.omissions},
            {"out_of_reach", outcome.out_of_reach}};
  if (outcome.status() > found) json["error"] = outcome.problems.front().text;
  return json;
}

}  // namespace wavefuzz
