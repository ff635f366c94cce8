// The probes behind `wavefuzz doctor`, one to a process.
#include <string_view>

#include "fuzz/device/mapping.hpp"
#include "fuzz/doctor/conformance.hpp"

namespace wavefuzz {
namespace {

__global__ void read_word(const unsigned* from, unsigned* to) { *to = *from; }

std::size_t free_memory() {
  std::size_t free = 0, total = 0;
  must(hipMemGetInfo(&free, &total));
  return free;
}

void probe_memory() {
  constexpr std::size_t bytes = 256 << 20, rounds = 4;
  const std::size_t before = free_memory();
  for (std::size_t round = 0; round < rounds; ++round) {
    Mapping mapping;
    if (mapping.map(bytes) != hipSuccess) {
      std::puts("note virtual memory calls fail here, so canaries alone will guard buffers");
      return;
    }
    unsigned word = 0;
    must(hipMemset(mapping.begin() + bytes - sizeof word, 0x5a, sizeof word));
    must(hipMemcpy(&word, mapping.begin() + bytes - sizeof word, sizeof word,
                   hipMemcpyDeviceToHost));
    if (round == 0)
      report(word == 0x5a5a5a5a, "memory maps between unmapped ranges, and holds data");
  }
  // Another process may allocate meanwhile, so this is no ground to refuse the node.
  std::puts(free_memory() + (rounds - 1) * bytes > before
                ? "ok released memory comes back"
                : "note released memory does not come back; expect huge cases to be skipped late "
                  "in a turn");
}

/// Ends in an error, or an abort, exactly when guard pages work.
void probe_guard() {
  Mapping mapping;
  if (mapping.map(1) != hipSuccess) return;
  auto* const first = reinterpret_cast<unsigned*>(mapping.begin());
  const auto* const end = reinterpret_cast<unsigned*>(mapping.begin() + mapping.size());
  must(hipMemset(first, 0, mapping.size()));
  read_word<<<1, 1>>>(end - 1, first);
  must(hipDeviceSynchronize());
  std::puts("armed");
  read_word<<<1, 1>>>(end, first);
  must(hipDeviceSynchronize());
}

int wave_size() {
  int wave = 0;
  must(hipDeviceGetAttribute(&wave, hipDeviceAttributeWarpSize, 0));
  return wave;
}

/// What the vendors promise. A device that fails here is broken.
void probe_arithmetic() {
  const int wave = wave_size();
  std::printf("%s waves have %d lanes\n", wave == 32 || wave == 64 ? "ok" : "FAILED", wave);
  check_waves(wave);
  check_rounding();
  check_matrix_cores(wave);
}

void probe_assumptions() {
  check_lockstep(wave_size());
  check_buffers();
  check_matrix_layout(wave_size());
}

}  // namespace
}  // namespace wavefuzz

int main(int argc, char** argv) {
  setlinebuf(stdout);  // A fault must not take the earlier results with it.
  const std::string_view probe = argc == 2 ? argv[1] : "";
  if (probe == "memory") {
    wavefuzz::probe_memory();
  } else if (probe == "guard") {
    wavefuzz::probe_guard();
  } else if (probe == "arithmetic") {
    wavefuzz::probe_arithmetic();
  } else if (probe == "assumptions") {
    wavefuzz::probe_assumptions();
  } else {
    std::puts("This program is started by `wavefuzz doctor`.");
    return 2;
  }
}
