#include "fuzz/worker/pending_cases.hpp"

namespace wavefuzz {
namespace {

// A copy would leave the backend pointing at the checks of the original.
static_assert(std::is_nothrow_move_constructible_v<Flight>);

/// A slow target gains nothing from waiting less often, and would overrun its turn.
constexpr std::chrono::milliseconds longest_flight(20);

void revise(Flight& flight) {
  for (const Evidence& evidence : flight.trace.evidence) {
    Verdict verdict = judge(evidence);
    if (!verdict.failed()) continue;
    flight.verdict = std::move(verdict);
    return;
  }
}

}  // namespace

const Flight& Flights::launch(std::string_view text, Flight flight, std::vector<PreparedCall> calls,
                              Effort effort, bool alone) {
  if (alone) land();
  if (flights_.empty()) first_launch_ = std::chrono::steady_clock::now();
  lags_ = !alone && limit > 1;
  journal_->record(text);
  flight.verdict = lags_ ? evaluator_->start(flight.c, std::move(calls))
                         : evaluator_->evaluate(flight.c, effort, std::move(calls));
  flight.trace = evaluator_->take_trace();
  if (!landed_.empty()) landed_.pop_back();
  return flights_.emplace_back(std::move(flight));
}

void Flights::land_if_due() {
  if (!lags_ || flights_.size() >= limit || flights_.back().verdict.failed() ||
      std::chrono::steady_clock::now() - first_launch_ > longest_flight) {
    land();
  }
}

void Flights::land() {
  const bool lagged = std::exchange(lags_, false);
  if (lagged) {
    if (const std::optional<Failure> fault = evaluator_->settle()) on_lost(*fault);
    std::ranges::for_each(flights_, revise);
  }
  for (const Flight& flight : flights_) {
    on_verdict(flight);
    ++journal_->judged;
  }
  if (lagged && !flights_.back().trace.is_large()) flights_.swap(landed_);
  flights_.clear();
}

}  // namespace wavefuzz
