// Leaves a note when the zeros that a buffer's bound put in place of real data are used. A prefetch
// that runs past the end and is thrown away leaves none.
#include "checkers/uses.hpp"
#include "executor/launch.hpp"

namespace hipemu {
namespace {

class DroppedReadWatcher : public Checker {
 public:
  explicit DroppedReadWatcher(Uses& uses) : uses_(uses) {}

 private:
  bool watches(Op op) const override { return op == Op::read; }

  void instruction(const Wave& wave, const Instruction& in) override {
    const Access& access = wave.access;
    if (in.op != Op::read || !(access.flags & flag::hides_data)) return;
    Mask cut = access.hidden & ~access.partial;
    for (const unsigned lane : each{access.hidden & access.partial}) {
      if (access.bytes_of(lane, in) < in.size) cut |= lane_bit(lane);
    }
    uses_.when_used({uses_.follow(wave, in), cut},
                    [site = in.site, note = access.note](const Wave& reader, unsigned) {
                      reader.launch->notes.try_emplace(site, note);
                    });
  }

  Uses& uses_;
};

}  // namespace

std::unique_ptr<Checker> make_dropped_read_watcher(Uses& uses) {
  return std::make_unique<DroppedReadWatcher>(uses);
}

}  // namespace hipemu
