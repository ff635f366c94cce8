// fuzz_<operator>: libFuzzer with its own flags, output and artifacts, and no supervisor.
#include <algorithm>
#include <cstdlib>

#include "fuzz/core/files.hpp"
#include "fuzz/worker/fuzzer.hpp"

namespace wavefuzz {

void fuzz_plainly(Job& job, int argc, char** argv) {
  std::vector<std::string> arguments(argv, argv + argc);
  const bool replays =
      std::any_of(arguments.begin() + 1, arguments.end(), [&](const fs::path& path) {
        if (!fs::is_regular_file(path)) return false;
        const Json json = read_json(path);
        about(path, [&] { return case_from_json(json, job.op()); });
        return true;
      });
  Fuzzer fuzzer(job, 0);
  if (replays) fuzzer.effort = Effort::replaying;
  fuzzer.on_invalid = [](const Error& error) {
    fmt::print(stderr, "wavefuzz: ignoring an input: {}\n", printable(error.what()));
  };
  fuzzer.flights.on_verdict = [&](const Flight& flight) {
    const Verdict& verdict = flight.verdict;
    if (replays && !verdict.failed() && !verdict.is_right())
      throw machine_error("{}: {}", json_name(verdict.status), verdict.reason);
    if (!verdict.failed()) return;
    const std::string& name = job.subject().name;
    fmt::print(stderr, "\n{}: {}\n{}  next      wavefuzz minimize ARTIFACT --target {}\n\n", name,
               verdict.failure.kind, describe(verdict.failure, to_json(flight.c)), name);
    std::abort();  // libFuzzer saves the input.
  };
  fuzzer.run(std::move(arguments));
}

}  // namespace wavefuzz
