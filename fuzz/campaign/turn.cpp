// One turn of one target in one worker.
#include <algorithm>

#include "fuzz/campaign/campaign.hpp"
#include "fuzz/campaign/corpus.hpp"
#include "fuzz/campaign/culprit.hpp"
#include "fuzz/campaign/finally.hpp"
#include "fuzz/campaign/scratch.hpp"
#include "fuzz/campaign/worker.hpp"
#include "fuzz/core/random.hpp"

namespace wavefuzz {
namespace {

/// What the journal has counted since `seen`, which is brought up to date.
Counts newly_counted(const Journal& journal, Counts& seen) {
  const Counts now = journal.counts();
  return now - std::exchange(seen, now);
}

}  // namespace

void Campaign::note_coverage(const BuiltTarget& target, std::uint64_t features,
                             TurnResult& result) {
  constexpr std::size_t most_points = 256;
  const std::scoped_lock lock(mutex_);
  TargetProgress& progress = progress_.targets[target.name];
  if (features <= progress.features) return;
  result.new_coverage = true;
  progress.features = features;
  auto& history = progress.history;
  const double now = seconds_before_ + elapsed();
  if (history.size() > 1 && now < 1.05 * history[history.size() - 2][0] + 0.1) history.pop_back();
  if (history.size() == most_points) history.erase(history.begin() + 1);
  history.push_back({now, static_cast<double>(features)});
}

std::optional<Campaign::Catch> Campaign::fuzz(const Seats::Place& place, const Turn& turn,
                                              TurnResult& result) {
  const Seat& seat = place.seat;
  const BuiltTarget target = caches_.cached(targets_[turn.target]);
  const Scratch scratch(seat.scratch);
  const fs::path corpus = store_.corpus_folder(target), kept = scratch.path() / "kept",
                 listing = scratch.path() / "loaded";
  make_directories(kept);
  Json request = target.request("fuzz");
  request.update({{"seconds", turn.seconds},
                  {"cases", turn.cases},
                  {"corpus", corpus.string()},
                  {"listing", listing.string()},
                  {"new_corpus", kept.string()}});
  request["known"] = Json::array();
  const bool is_gpu = seat.platform != Platform::emulator;
  if (is_gpu) {  // The emulator needs the cores.
    request["reference_threads"] =
        std::clamp<int>(usable_cores() / seats_.places.size() - 1, 1, 12);
  }
  std::vector<std::string> known_ids;
  {
    const std::scoped_lock lock(mutex_);
    load_findings();
    request["seed"] = mix(hash_text(settings_.node, settings_.seed), turn.number) % 0x7fffffff + 1;
    if (is_gpu && !tallies_[turn.target].flies_alone)
      request["in_flight"] = Journal::most_in_flight;
    request["given"] = std::exchange(settings_.seeds[target.name], {});
    for (const auto& [id, finding] : findings_) {
      if (finding.target != target.name || finding.stage == Finding::Stage::found ||
          !is_open(finding))
        continue;
      // What one GPU alone gets wrong must not hide a bug that looks alike on the others.
      if (!finding.only_on.empty() && finding.only_on != gpu_name(seat.gpu)) continue;
      request["known"].push_back(finding.minimization.cause);
      for (const Cause& cause : finding.also) request["known"].push_back(cause);
      known_ids.resize(request["known"].size(), id);
    }
  }

  // The user's own cases run last to first. Those that this turn does not reach wait for the next.
  std::uint64_t reached = 0;
  const Finally put_back([&] {
    const std::scoped_lock lock(mutex_);
    for (std::size_t i = 0; i + reached < request["given"].size(); ++i) {
      settings_.seeds[target.name].push_back(request["given"][i]);
      result.has_given_left = true;
    }
  });

  const auto say_unchecked = [&](const Json& c, const Verdict& verdict) {
    const std::string call = describe_call(c["calls"].back());
    screen_->say(
        printable(verdict.status == Status::partial
                      ? fmt::format("{}: partly checked {}: {:.2g}% of the output was compared\n",
                                    target.name, call, 100 * verdict.checked_share)
                      : fmt::format("{}: {} {}: {}\n", target.name, json_name(verdict.status), call,
                                    verdict.reason)));
  };

  Worker worker(seat, request);
  Counts seen;
  double then = seconds_now();
  const auto account = [&](const Counts& counts) {
    const std::scoped_lock lock(mutex_);
    const double now = seconds_now(), step = now - std::exchange(then, now);
    TargetProgress& progress = progress_.targets[target.name];
    progress.counts += counts;
    progress.seconds += step;
    tallies_[turn.target].counts += counts;
    result.cases += counts.cases();
    reached += counts.cases() + counts.skipped;
    result.seconds += step;
  };
  worker.on_tick = [&] {
    account(newly_counted(worker.journal(), seen));
    if (fuzzing_ends_ || place.borrowers > 0 || chore_waits_.exchange(false)) throw Interrupted{};
  };
  worker.on_output_line = [&](std::string_view line) {
    const std::size_t at = line.find(" ft: ");
    if (line.starts_with('#') && at != line.npos)
      note_coverage(target, std::strtoull(&line[at + 5], nullptr, 10), result);
  };

  std::optional<Verdict> failure;
  bool loaded = false, ended = false, interrupted = false;
  try {
    while (const std::optional<Json> event = worker.next()) {
      const std::scoped_lock lock(mutex_);
      const Json& name = (*event)["event"];
      loaded = loaded || name == "loaded";
      ended = ended || name == "result";
      if (name == "failure") failure = *event;
      if (name == "tested") progress_.targets[target.name].tested += *event;
      if (name == "damaged") set_aside(event->value("path", ""), event->value("message", ""));
      if (name == "unchecked") say_unchecked((*event)["case"], (*event)["verdict"]);
      if (name == "hit") {
        const std::size_t cause = (*event)["known"];
        ++progress_.hits[known_ids.at(cause)];
        result.fatal = is_fatal(request["known"][cause].value("kind", ""));
      }
    }
    if (!ended && !failure) {
      failure = worker.post_mortem();
      account(newly_counted(worker.journal(), seen));
      // One that makes the host kill its worker must not be put back for ever.
      const bool was_given =
          reached < std::min<std::uint64_t>(request["given"].size(), worker.journal().recorded);
      if (!failure && was_given)
        say_unchecked(parse_json(worker.journal().text_of(worker.journal().recorded - 1)),
                      {Status::skipped, "its worker was killed"});
      account({.skipped = !failure && was_given, .failed = failure.has_value()});
    }
  } catch (const Interrupted&) {
    interrupted = true;
  }
  worker.stop();  // Or it would go on changing the journal and the corpus that are read next.
  account(newly_counted(worker.journal(), seen));
  drop_unjudged(kept, worker.journal());
  const std::size_t size = update_corpus(corpus, kept, loaded && ended ? listing : fs::path());
  {
    const std::scoped_lock lock(mutex_);
    progress_.targets[target.name].corpus = size;
    const std::string_view warning = worker.journal().kernels.warning();
    if (!warning.empty() && !std::exchange(tallies_[turn.target].warned, true))
      notice(fmt::format("{}: note: {}", target.name, warning));
  }
  if (interrupted && (!failure || fuzzing_ends_)) throw Interrupted{};
  if (!failure) return std::nullopt;

  result.fatal = is_fatal(failure->failure.kind);
  result.hung = failure->failure.kind == "hang";
  const Journal& journal = worker.journal();
  const Culprit culprit = result.fatal ? trace_culprit(seat, target, journal, *failure)
                                       : Culprit{journal.judged, *failure};
  if (!culprit.is_traced) {
    const std::scoped_lock lock(mutex_);
    tallies_[turn.target].flies_alone = true;
  }
  std::vector<Json> cases = remembered_cases(journal, culprit.number);
  Catch caught{std::move(cases.back()), culprit.verdict, {}};
  cases.pop_back();
  caught.earlier = std::move(cases);
  if (ended || known_ids.empty()) return caught;

  // A worker that died could not say whether the cause was known, so another is asked.
  request.update({{"job", "explain"}, {"case", caught.c}, {"verdict", caught.verdict}});
  const std::size_t cause = ask(seat, request)["known"];
  if (cause == known_ids.size()) return caught;
  const std::scoped_lock lock(mutex_);
  ++progress_.hits[known_ids[cause]];
  return std::nullopt;
}

}  // namespace wavefuzz
