// How a job reaches a worker, whether that is a program of its own or a library in Python.
#include <malloc.h>
#include <sys/mman.h>
#include <sys/resource.h>

#include "fuzz/base/files.hpp"
#include "fuzz/worker/job.hpp"

namespace wavefuzz {

void do_job(Job& job) {
  std::visit([&](const auto& request) { emit_result(answer(job, request)); }, job.request());
}

void forbid_core_files() {
  const rlimit none{0, 0};
  setrlimit(RLIMIT_CORE, &none);
}

void serve(void (*work)(Job&)) {
  forbid_core_files();
  // Each case frees what the next one allocates, which would otherwise be faulted in anew.
  mallopt(M_MMAP_THRESHOLD, 32 << 20);
  mallopt(M_TRIM_THRESHOLD, 256 << 20);
  void* shared =
      mmap(nullptr, sizeof(Journal), PROT_READ | PROT_WRITE, MAP_SHARED, journal_descriptor, 0);
  if (shared == MAP_FAILED) {
    fmt::print(stderr, "This program is started by `wavefuzz`.\n");
    leave(bad_input);
  }
  try {
    watch_runtime();
    // Never destroyed: Python may free a tensor while an error is on its way out.
    static auto* const job = new Job(Json::parse(stdin), *static_cast<Journal*>(shared));
    work(*job);
    leave();
  } catch (const std::exception& error) {
    leave_with(error);
  }
}

}  // namespace wavefuzz
