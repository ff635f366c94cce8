#include "checkers/stream_races.hpp"

#include <fmt/core.h>

#include "checkers/ordering.hpp"
#include "checkers/uses.hpp"
#include "executor/launch.hpp"

namespace hipemu {
namespace {

class StreamRaceChecker : public Checker {
 public:
  StreamRaceChecker(Uses& uses, Work& work, std::vector<const Work*> unordered)
      : uses_(uses), work_(work), unordered_(std::move(unordered)) {}

 private:
  bool watches(Op op) const override { return is_transfer(op); }

  void instruction(const Wave& wave, const Instruction& in) override {
    const Access& access = wave.access;
    const bool writes = in.op != Op::read;
    for (const unsigned lane : each{access.lanes()}) {
      const Region& region = access.region_of(lane);
      if (region.space != Space::global) continue;
      const u64 begin = access.host[lane] + in.imm;
      const u64 end = begin + access.bytes_of(lane, in);
      if (in.op == Op::write && changed_bytes(wave, in, lane) == 0) continue;
      (writes ? work_.writes : work_.reads).insert(begin, end);
      const auto conflict = stream_conflict(work_, unordered_, begin, end, writes);
      if (!conflict) continue;
      const auto complain = [site = in.site, buffer = region.name,
                             text =
                                 fmt::format("{} at offset {} of {} {}", writes ? "write" : "read",
                                             begin - region.begin, describe(region), *conflict)](
                                const Wave& culprit, unsigned its_lane) {
        object_to({culprit, its_lane, site}, "stream-race", text, buffer);
      };
      if (writes) complain(wave, lane);
      uses_.when_used({uses_.follow(wave, in), lane_bit(lane)}, complain);
    }
  }

  Uses& uses_;
  Work& work_;
  std::vector<const Work*> unordered_;
};

}  // namespace

void Footprint::insert(u64 begin, u64 end) {
  if (begin == end) return;
  auto next = ends_.upper_bound(begin);
  const bool extends = next != ends_.begin() && std::prev(next)->second >= begin;
  u64& merged_end = extends ? std::prev(next)->second : ends_[begin];
  merged_end = std::max(merged_end, end);
  for (; next != ends_.end() && next->first <= merged_end; next = ends_.erase(next)) {
    merged_end = std::max(merged_end, next->second);
  }
}

bool Footprint::overlaps(u64 begin, u64 end) const {
  const auto next = ends_.lower_bound(end);
  return begin != end && next != ends_.begin() && std::prev(next)->second > begin;
}

std::optional<std::string> stream_conflict(const Work& work,
                                           const std::vector<const Work*>& unordered, u64 begin,
                                           u64 end, bool writes) {
  for (const Work* other : unordered) {
    if (work.communicates && other->communicates) continue;
    const bool other_writes = other->writes.overlaps(begin, end);
    if (!other_writes && !(writes && other->reads.overlaps(begin, end))) continue;
    return fmt::format("races with {}, which {} it on another stream, and which nothing waits for",
                       other->name, other_writes ? "writes" : "reads");
  }
  return std::nullopt;
}

std::unique_ptr<Checker> make_stream_race_checker(Uses& uses, Work& work,
                                                  std::vector<const Work*> unordered) {
  return std::make_unique<StreamRaceChecker>(uses, work, std::move(unordered));
}

}  // namespace hipemu
