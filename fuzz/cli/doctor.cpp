// Checks a node. Each probe is a process of its own, since one of them faults on purpose.
#include <sstream>

#include "fuzz/campaign/screen.hpp"
#include "fuzz/campaign/worker.hpp"
#include "fuzz/cli/common.hpp"

namespace wavefuzz {
namespace {

constexpr double most_probe_seconds = 20;

class Examination {
 public:
  explicit Examination(const Options& options) : options_(&options) {}

  /// `status` is ok, note, skipped or FAILED.
  void record(const std::string& where, const std::string& status, const std::string& text) {
    say(*options_, fmt::format("{:<9}{:<9}{}\n", where, status, text));
    checks.push_back({{"where", where}, {"status", status}, {"check", text}});
    failed = failed || status == "FAILED";
  }

  void examine(const Seat& seat) {
    const std::string where = seat.gpu < 0 ? "emulator" : fmt::format("gpu:{}", seat.gpu);
    for (const char* probe : {"memory", "conformance"}) {
      const Finished finished = run_probe(seat, probe);
      std::istringstream lines(finished.output);
      for (std::string status, text; lines >> status >> std::ws && std::getline(lines, text);) {
        const bool is_result =
            status == "ok" || status == "note" || status == "skipped" || status == "FAILED";
        record(where, is_result ? status : "note",
               is_result ? text : fmt::format("{} {}", status, text));
      }
      if (finished.exit_code != 0)
        record(
            where, "FAILED",
            fmt::format("the {} probe {}", probe, finished.timed_out ? "did not end" : "failed"));
    }
    const Finished guard = run_probe(seat, "guard");
    const bool faulted =
        guard.output.find("armed") != std::string::npos && guard.exit_code != 0 && !guard.timed_out;
    record(where, faulted ? "ok" : "note",
           faulted ? "a read past a guarded buffer faults"
                   : "guard pages do not fault here; canaries will catch stray writes, but not "
                     "stray reads");
    if (run_probe(seat, "memory").exit_code != 0)
      record(where, "FAILED", "the device does not recover from a fault");
  }

  Json checks = Json::array();
  bool failed = false;

 private:
  static Finished run_probe(const Seat& seat, const char* probe) {
    Command command = worker_command(seat);
    command.words = {library_folder(seat.platform) / "doctor", probe};
    command.environment["HIPEMU_CHECKS"] = "bounds";  // A probe reads an inactive lane on purpose.
    return run_command(command, most_probe_seconds);
  }

  const Options* options_;
};

}  // namespace

int doctor_verb(const Options& options) {
  const Device device = announce_device(options);
  build(device.platform, {"doctor"});
  const double start = seconds_now();
  say(options, "Paste from here down into a bug report.\n```\n");
  Examination examination(options);
  examination.record("host", "note", "wavefuzz " WAVEFUZZ_VERSION);
  for (const std::string& line : build_record(device.platform, "toolchain"))
    examination.record("host", "note", line);
  if (device.platform != Platform::emulator) {
    examination.record(
        "host", "ok",
        fmt::format("runtime {}, driver {}", device.facts.runtime, device.facts.driver));
  }
  for (const Seat& seat : device.seats({}, 1)) {
    if (seat.gpu >= 0)
      examination.record(fmt::format("gpu:{}", seat.gpu), "ok",
                         describe_call(device.facts.devices[seat.gpu]));
    examination.examine(seat);
  }
  say(options,
      fmt::format("```\n{} in {}\n",
                  examination.failed ? "This node is not fit to fuzz on" : "All checks passed",
                  duration_text(seconds_now() - start)));
  Json json = result_json(device, {}, seconds_now() - start);
  json["checks"] = examination.checks;
  print_json(options, json);
  return examination.failed ? machine_cannot : nothing_found;
}

}  // namespace wavefuzz
