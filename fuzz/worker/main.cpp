// A worker: one process, one device, one job.
#include <cstdlib>

#include "fuzz/worker/job.hpp"

int main(int argc, char** argv) {
  using namespace wavefuzz;
  const char* plain = std::getenv("WAVEFUZZ_PLAIN_JOB");
  if (plain == nullptr) serve(do_job);

  // As fuzz_<operator> it has no supervisor, and libFuzzer owns the command line.
  forbid_core_files();
  stand_alone();
  try {
    watch_runtime();
    const auto journal = std::make_unique<Journal>();
    Job job({.subject = Json::parse(plain)}, *journal);
    fuzz_plainly(job, argc, argv);
  } catch (const std::exception& error) {
    leave_with(error);
  }
}
