// A worker: one process, one device, one job.
#include <sys/mman.h>
#include <sys/resource.h>

#include <cstdlib>
#include <map>

#include "fuzz/core/files.hpp"
#include "fuzz/worker/job.hpp"

int main(int argc, char** argv) {
  using namespace wavefuzz;
  const rlimit no_core{0, 0};  // Faults are routine here, and a GPU's core file is huge.
  setrlimit(RLIMIT_CORE, &no_core);
  try {
    // As fuzz_<operator> it has no supervisor, and libFuzzer owns the command line.
    if (const char* plain = std::getenv("WAVEFUZZ_PLAIN_JOB")) {
      const auto journal = std::make_unique<Journal>();
      Job job(Json::parse(plain), *journal);
      fuzz_plainly(job, argc, argv);
    }
    void* shared =
        mmap(nullptr, sizeof(Journal), PROT_READ | PROT_WRITE, MAP_SHARED, journal_descriptor, 0);
    if (shared == MAP_FAILED) {
      fmt::print(stderr, "This program is started by `wavefuzz`.\n");
      return bad_input;
    }
    const std::map<std::string, void (*)(Job&)> jobs{{"device", describe_device},
                                                     {"targets", describe_targets},
                                                     {"validate", validate_cases},
                                                     {"replay", replay_cases},
                                                     {"shrink", shrink_case},
                                                     {"repro", write_repro_case},
                                                     {"fuzz", fuzz},
                                                     {"explain", explain_failure},
                                                     {"health", check_health}};
    Job job(Json::parse(stdin), *static_cast<Journal*>(shared));
    jobs.at(job.request()["job"])(job);
    leave();
  } catch (const std::exception& error) {
    leave_with(error);
  }
}
