#include "api/stream_order.hpp"

namespace hipemu {
namespace {

constexpr std::size_t kMostPending = 64;

void join_into(StreamOrder::Clock& clock, const StreamOrder::Clock& other) {
  for (const auto& [stream, place] : other) clock[stream] = std::max(clock[stream], place);
}

}  // namespace

bool StreamOrder::Queued::is_within(const Clock& clock) const {
  const auto found = clock.find(stream);
  return found != clock.end() && found->second >= place;
}

/// hipStreamPerThread counts as the default stream.
StreamOrder::Stream& StreamOrder::find(hipStream_t stream) {
  return streams_.at(streams_.contains(stream) ? stream : nullptr);
}

void StreamOrder::add(hipStream_t stream, bool is_blocking) {
  streams_[stream] = {++streams_made_, is_blocking};
}

void StreamOrder::remove(hipStream_t stream) {
  wait_on_host(clock_of(stream));
  const u64 number = streams_.extract(stream).mapped().number;
  for (auto& [handle, other] : streams_) other.clock.erase(number);
}

StreamOrder::Clock StreamOrder::clock_of(hipStream_t stream) {
  const Stream& self = find(stream);
  Clock clock = self.clock;
  for (const auto& [handle, other] : streams_) {
    const bool one_is_default = self.number == 0 || other.number == 0;
    if (one_is_default && self.is_blocking && other.is_blocking) join_into(clock, other.clock);
  }
  return clock;
}

void StreamOrder::make_wait(hipStream_t stream, const Clock& clock) {
  join_into(find(stream).clock, clock);
}

void StreamOrder::wait_on_host(const Clock& clock) {
  pending_.remove_if([&](const Queued& queued) { return queued.is_within(clock); });
}

std::vector<const Work*> StreamOrder::unordered_with(hipStream_t stream) {
  const Clock clock = clock_of(stream);
  std::vector<const Work*> unordered;
  for (const Queued& queued : pending_) {
    if (!queued.is_within(clock)) unordered.push_back(&queued.work);
  }
  return unordered;
}

void StreamOrder::queue(hipStream_t stream, Work work) {
  Stream& self = find(stream);
  self.clock = clock_of(stream);
  if (pending_.size() == kMostPending) pending_.pop_front();
  pending_.push_back({self.number, ++self.clock[self.number], std::move(work)});
}

}  // namespace hipemu
