// Follows the zeros that a read gets in place of data. Using them leaves a note if a buffer's bound
// hid real data, and is a fault if the read strayed from a shared variable. A prefetch that runs
// past the end and is thrown away is neither.
#include "checkers/uses.hpp"
#include "executor/access.hpp"

namespace hipemu {
namespace {

class DroppedReadWatcher : public Checker {
 public:
  explicit DroppedReadWatcher(Uses& uses) : uses_(uses) {}

 private:
  bool watches(Op op) const override { return op == Op::read; }

  void instruction(const Wave& wave, const Instruction& in) override {
    const Access& access = wave.access;
    if (access.strays.lanes != 0) {
      uses_.when_used({uses_.follow(wave, in), access.strays.lanes},
                      [site = in.site, strays = access.strays](const Wave& reader, unsigned lane) {
                        report_stray({reader, lane, site}, strays.addresses[lane], strays.bytes,
                                     flag::reads);
                      });
    }
    if (!(access.flags & flag::hides_data)) return;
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
