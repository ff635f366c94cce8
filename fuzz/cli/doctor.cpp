// Checks a node, and says which of its GPUs are fit to fuzz on.
#include <fmt/ranges.h>

#include <algorithm>

#include "fuzz/campaign/screen.hpp"
#include "fuzz/cli/examination.hpp"

namespace wavefuzz {
namespace {

void record_stack(Examination& examination, const Device& device) {
  examination.record("host", "note", "wavefuzz " WAVEFUZZ_VERSION);
  for (const char* record : {"toolchain", "stack"}) {
    for (const std::string& line : build_record(device.platform, record))
      examination.record("host", "note", line);
  }
  if (device.platform == Platform::emulator) return;
  examination.record("host", "ok",
                     fmt::format("runtime {} loads from {}, with driver {}", device.facts.runtime,
                                 device.facts.library, device.facts.driver));
}

/// As --device takes it. Empty if there are none.
std::string device_option(const std::vector<Seat>& seats) {
  if (seats.empty()) return "";
  if (seats.front().platform == Platform::emulator) return "emulator";
  std::vector<int> gpus(seats.size());
  std::ranges::transform(seats, gpus.begin(), &Seat::gpu);
  return fmt::format("gpu:{}", fmt::join(gpus, ","));
}

std::string conclusion(const Examination& examination, const std::string& usable) {
  if (usable.empty()) return "This node is not fit to fuzz on";
  if (examination.count("FAILED") > 0) return "A GPU is broken; use --device " + usable;
  if (examination.count("DIFFERS") > 0)
    return "This node works, but the emulator assumes something else; please report it";
  if (examination.count("WARNING") > 0) return "This node works, but not for Python targets";
  const std::size_t skipped = examination.count("skipped");
  return skipped == 0 ? "All checks passed" : fmt::format("All checks passed, {} skipped", skipped);
}

}  // namespace

int doctor_verb(const Options& options) {
  const Device device = announce_device(options);
  Examination examination(options, device.platform);
  const double start = seconds_now();
  say(options, "Paste from here down into a bug report.\n```\n");
  record_stack(examination, device);

  std::vector<Seat> seats = device.seats({}, 1);
  const auto is_unfit = [&](const Seat& seat) { return !examination.is_fit(seat); };
  for (const Seat& seat : seats) {
    if (seat.gpu >= 0) {
      examination.record(Examination::name_of(seat), "note",
                         describe_call(device.facts.devices[seat.gpu]));
    }
    examination.probe(seat);
  }
  std::erase_if(seats, is_unfit);
  if (!seats.empty()) examination.start_python(seats.front());
  for (const Seat& seat : seats) examination.find_defect(seat);
  std::erase_if(seats, is_unfit);

  const std::string usable = device_option(seats);
  say(options, fmt::format("```\n{} ({})\n", conclusion(examination, usable),
                           duration_text(seconds_now() - start)));
  if (!options.out.empty()) write_file(options.out, usable);
  Json json = result_json(device, {}, seconds_now() - start);
  json["checks"] = examination.checks();
  json["usable"] = usable;
  print_json(options, json);
  return examination.count("FAILED") > 0 ? machine_cannot : nothing_found;
}

}  // namespace wavefuzz
