#include "fuzz/campaign/turn.hpp"

#include "fuzz/base/random.hpp"

#include <algorithm>

#include "fuzz/store/corpus.hpp"
#include "fuzz/triage/culprit.hpp"

namespace wavefuzz {

FuzzingTurn::FuzzingTurn(Surroundings surroundings, const Runner& runner, BuiltTarget target,
                         Fuzz request, const std::vector<Finding>& known,
                         std::vector<GivenCase> given)
    : around_(std::move(surroundings)),
      runner_(&runner),
      target_(std::move(target)),
      scratch_(runner.scratch),
      request_(std::move(request)),
      given_(std::move(given)) {
  request_.corpus = around_.store->corpus_folder(target_.name);
  // A turn prunes the cases that its operator refuses, which may suit another draft.
  if (const std::string draft = target_.code->draft(); !draft.empty())
    request_.corpus =
        fmt::format("{}-{:06x}", fs::path(request_.corpus).string(), hash_text(draft) >> 40);
  request_.listing = scratch_.path() / "loaded";
  request_.new_corpus = scratch_.path() / "kept";
  make_directories(request_.new_corpus);
  for (const GivenCase& c : given_) request_.given.push_back(c.text);
  for (const Finding& finding : known) {
    request_.known.push_back(finding.minimization.cause);
    request_.known.insert(request_.known.end(), finding.also.begin(), finding.also.end());
    known_ids_.resize(request_.known.size(), finding.id());
  }
}

std::optional<NewFailure> FuzzingTurn::run() {
  Worker worker(*runner_, target_, request_);
  std::exception_ptr interruption;
  try {
    follow(worker);
  } catch (const Interrupted&) {
    interruption = std::current_exception();
  }
  worker.stop();  // Or it would go on changing the journal and the corpus that are read next.
  const Journal& journal = worker.journal();
  take_counts(journal);
  store_corpus(journal);
  around_.progress->note_unportable(target_.name, journal.kernels.warning());
  if (interruption && !ending_.failure && !ending_.result) std::rethrow_exception(interruption);

  std::optional<NewFailure> failure;
  if (ending_.failure && ending_.failure->failed()) failure = identify_failure(journal);
  count_last_case(journal);
  result_.is_hopeless = ending_.result && ending_.result->is_hopeless;
  return failure;
}

void FuzzingTurn::follow(Worker& worker) {
  // A case is judged before its event is read, so each tick acts on the count of the one before.
  std::uint64_t judged = 0;
  worker.on_tick = [&] {
    take_counts(worker.journal());
    if (!worker.has_unread_events()) finish_given(judged);
    judged = worker.journal().judged;
    if (around_.must_end(given_done_ < given_.size())) throw Interrupted{};
  };
  worker.on_output_line = [&](std::string_view line) {
    const std::size_t at = line.find(" ft: ");
    if (!line.starts_with('#') || at == line.npos) return;
    const std::uint64_t features = std::strtoull(&line[at + 5], nullptr, 10);
    result_.new_coverage |= around_.progress->note_coverage(target_.name, features);
  };
  follow_fuzzing(worker, ending_, std::bind_front(&FuzzingTurn::handle, this),
                 around_.progress->proof_of(target_.name).counts);
}

void FuzzingTurn::handle(const Event& event) {
  std::visit(
      Overloaded{
          [&](const event::Loaded&) { is_loaded_ = true; },
          [&](const event::News& news) { around_.progress->add_news(target_.name, news); },
          [&](const event::Damaged& damaged) { around_.set_aside(damaged.path, damaged.message); },
          [&](const event::GivenUnchecked& given) { report_unchecked(given.index, given.verdict); },
          [&](const event::Hit& hit) {
            around_.findings->count_hit(known_ids_.at(hit.cause));
            result_.fatal = is_fatal(request_.known[hit.cause].kind);
          },
          [](const auto&) {}},
      event);
}

void FuzzingTurn::take_counts(const Journal& journal) {
  const Counts now = journal.counts(), more = now - std::exchange(counted_, now);
  const double time = seconds_now(), seconds = time - std::exchange(counted_until_, time);
  around_.progress->add_cases(target_.name, more, seconds);
  result_.cases += more.cases();
  result_.seconds += seconds;
}

/// The first `done` cases of the worker's have had their verdicts, and the given ones come first.
void FuzzingTurn::finish_given(std::size_t done) {
  std::int64_t answers = 0;
  for (; given_done_ < std::min(done, given_.size()); ++given_done_) {
    const GivenCase& c = given_[given_done_];
    if (c.is_unfinished) fs::remove(c.origin);
    answers += !c.is_unfinished && !given_unanswered_.contains(given_done_);
  }
  around_.progress->add_answers(target_.name, answers);
}

void FuzzingTurn::report_unchecked(std::size_t index, Verdict verdict) {
  const GivenCase& c = given_.at(index);
  // A row is a shape that matters. A stored case may be trivial, as minimized ones often are.
  if (c.is_row && verdict.passed() && !verdict.reason.empty()) verdict.status = Status::skipped;
  if (verdict.status == Status::passed) return;
  if (!verdict.is_right()) given_unanswered_.insert(index);
  const std::string call = describe_call(parse_json(c.text)["calls"].back());
  around_.screen->say(printable(
      verdict.status == Status::partial
          ? fmt::format("{}: partly checked {}: {:.2g}% of the output was compared ({})\n",
                        target_.name, call, 100 * verdict.checked_share, c.origin)
          : fmt::format("{}: {} {}: {} ({})\n", target_.name, json_name(verdict.status), call,
                        verdict.reason, c.origin)));
}

void FuzzingTurn::store_corpus(const Journal& journal) {
  drop_unjudged(request_.new_corpus, journal);
  const fs::path loaded = is_loaded_ && ending_.result ? request_.listing : "";
  around_.progress->set_corpus_size(target_.name,
                                    update_corpus(request_.corpus, request_.new_corpus, loaded));
}

/// A worker counts its own cases, apart from the one that ended it.
void FuzzingTurn::count_last_case(const Journal& journal) {
  const std::uint64_t recorded = journal.recorded;
  const bool was_killed = !ending_.result && !ending_.failure && journal.judged < recorded;
  // A given case that makes the host kill its worker must not be tried for ever.
  if (was_killed && recorded <= given_.size())
    ending_.failure = skipped(Limit::host_memory, "its worker was killed");
  if (ending_.failure && !ending_.failure->failed()) {
    count_as_skipped(parse_json(journal.text_of(recorded - 1)), *ending_.failure);
    if (recorded <= given_.size()) report_unchecked(recorded - 1, *ending_.failure);
  } else if (ending_.died) {
    around_.progress->add_cases(target_.name, {.failed = 1}, 0);
    ++result_.cases;
  }
  finish_given(recorded);
}

void FuzzingTurn::count_as_skipped(const Json& c, const Verdict& verdict) {
  event::News news;
  // Only a worker can weigh a case, so the length of its numbers stands in for that.
  const auto weight = static_cast<double>(dump(c["calls"]).size());
  news.thoroughness.add_omission({Status::skipped, verdict.limit, 1, verdict.reason, c, weight});
  around_.progress->add_news(target_.name, news);
  around_.progress->add_cases(target_.name, {.skipped = 1}, 0);
}

std::optional<NewFailure> FuzzingTurn::identify_failure(const Journal& journal) {
  result_.fatal = is_fatal(ending_.failure->failure.kind);
  result_.hung = ending_.failure->failure.kind == FailureKind::hang;
  const Culprit culprit = result_.fatal
                              ? trace_culprit(*runner_, target_, journal, *ending_.failure)
                              : Culprit{journal.judged, *ending_.failure};
  result_.is_untraced = !culprit.is_traced;
  std::vector<Json> cases = remembered_cases(journal, culprit.number);
  NewFailure failure{std::move(cases.back()), culprit.verdict};
  cases.pop_back();
  failure.earlier = std::move(cases);
  if (ending_.result) return failure;

  // A worker that died could not judge its last case, so others are asked about it.
  try {
    if (result_.hung && is_healthy(*runner_))
      ending_.failure =
          excusing_slowness(*runner_, target_, failure.c, failure.verdict, Effort::fuzzing);
    if (!ending_.failure->failed()) {
      result_.fatal = false;
      return std::nullopt;
    }
    if (known_ids_.empty()) return failure;
    const std::size_t cause =
        ask(*runner_, target_, Explain{failure.c, failure.verdict.failure, request_.known}).cause;
    if (cause == known_ids_.size()) return failure;
    around_.findings->count_hit(known_ids_[cause]);
    return std::nullopt;
  } catch (const Interrupted&) {
    return failure;  // It is stored as it is, and the next run examines it.
  }
}

}  // namespace wavefuzz
