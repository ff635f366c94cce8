#include "support.hpp"

namespace {

struct Fault {
  std::string kernel;
  std::string kind;
  std::string buffer;
  std::string text;
  unsigned groups = 1;
  bool has_mark = true;  ///< Which of two racing lines is blamed depends on the interleaving.
};

const std::vector<Fault> kFaults{
    {"byte_past_end", "out-of-bounds", "in", "1-byte read at offset 1024 of buffer in"},
    {"before_start", "out-of-bounds", "out", "4-byte write at offset -4 of buffer out"},
    {"straddling", "out-of-bounds", "in", "offset 1021 of buffer in, which has 1024 bytes"},
    {"inside_a_header", "out-of-bounds", "out", "4-byte atomic update at offset 1024"},
    {"into_next_shared_array", "out-of-bounds", "first", "thread (127, 0, 0)"},
    {"shared_prefetch", "out-of-bounds", "tile", "4-byte read at offset 512 of shared variable"},
    {"dynamic_shared", "out-of-bounds", "dynamic shared memory", "which has 100 bytes"},
    {"private_array", "out-of-bounds", "digits", "offset 10 of private variable digits"},
    {"unrolled_private_array", "out-of-bounds", "values", "offset 16 of private variable"},
    {"constant_array", "out-of-bounds", "table", "offset 32 of table"},

    {"bad_free", "bad-free", "", "not a live allocation"},

    {"wrapped_product", "address-wrap", "in", "65536 * 65536 wraps in 32 bits"},
    {"wrapped_sum", "address-wrap", "out", "3000000000 + 1294967300 wraps in 32 bits"},
    {"truncated_offset", "address-wrap", "out", "4294967296 is cut to 32 bits"},
    {"harmless_wraps", "address-wrap", "out", "goes to offset 0 of buffer out", 1, false},

    {"missing_barrier", "shared-race", "tile", "races with the", 1, false},
    {"early_overwrite", "shared-race", "tile", "races with the", 1, false},
    {"interleaved_waves", "shared-race", "tile", "races with the", 1, false},
    {"interleaved_once", "shared-race", "tile", "races with the", 1, false},
    {"shared_flag", "shared-race", "flag", "write at offset 0 of shared variable flag"},
    {"uncleared_counter", "shared-race", "counter", "atomic write", 1, false},
    {"shared_handoff", "shared-race", "payload", "races with the", 1, false},
    {"conflicting_groups", "global-race", "out", "by workgroup (0, 0, 0)", 2},
    {"unfenced_turns", "global-race", "out", "write at offset 4 of buffer out", 8},

    {"missing_grid_sync", "global-race", "out", "conflicts with the write", 2, false},
    {"unused_racing_load", "shared-race", "slot", "races with the", 1, false},
    {"unused_half_of_a_load", "shared-race", "pair", "races with the", 1, false},
    {"spare_wave_branches", "shared-race", "rounds", "races with the", 1, false},
    {"shared_maximum", "shared-race", "best", "races with the", 1, false},
    {"conflicting_waves", "global-race", "out", "of the same workgroup, with no barrier", 1, false},
    {"early_global_read", "global-race", "out", "of the same workgroup, with no barrier", 1, false},
    {"shift_in_place", "global-race", "out", "conflicts with the read", 2, false},
    {"last_group_sums", "global-race", "out", "with no fence and atomic between them", 8},
    {"reuse_after_signal", "global-race", "out", "at offset 4 of buffer out", 2, false},

    {"unset_sum", "uninitialized", "sum", "the variable sum, which was never set, is written"},
    {"unset_fallback", "uninitialized", "found", "is written to buffer out"},
    {"unset_element", "uninitialized", "items", "the variable items, which was never set"},
    {"unset_indexed_element", "uninitialized", "items", "read from private variable items"},
    {"unset_tail", "uninitialized", "item", "thread (100, 0, 0)"},
    {"unset_message", "uninitialized", "sum", "is written to buffer out"},
    {"blank_result", "uninitialized", "blank", "is written to buffer out"},
    {"blank_accumulator", "uninitialized", "blank", "is written to buffer blank"},
    {"blank_branch", "uninitialized", "tile", "decides a branch"},
    {"blank_address", "uninitialized", "tile", "decides an address"},
    {"blank_copy", "uninitialized", "tile", "thread (127, 0, 0)"},
    {"padding", "uninitialized", "items", "is written to buffer blank"},
    {"inactive_lane", "inactive-lane", "", "took from an inactive lane"},

    {"half_a_wave", "barrier-divergence", "", "lanes reach this barrier"},
    {"early_exit", "barrier-divergence", "", "has ended without reaching it"},
    {"two_barriers", "barrier-divergence", "", "at the one at"},
    {"nobody_signals", "deadlock", "out", "2 of 2 workgroups are resident", 2},
    {"lock_within_a_wave", "deadlock", "out", "waits for a change in buffer out"},
    {"assertion", "assertion", "", "`thread() < 128 - faulty` failed"},
    {"trap", "trap", "", "trapped"},
    {"endless_recursion", "stack-overflow", "", "nested"},
    {"null_function", "bad-call", "", "not a function's"},
};

hipemu::Outcome run(const Kernels& kernels, const hipemu::Settings& settings,
                    const std::string& kernel, unsigned groups, bool faulty) {
  const Buffer<int> out(256, "out");
  const Buffer<int> in(256, "in");
  const Buffer<int> blank(256, "blank", false);
  return kernels.run(settings, kernel, {groups, 128, 100}, out.data(), in.data(), blank.data(),
                     faulty);
}

}  // namespace

TEST_CASE("each fault is named by kind, line and buffer") {
  const int wave_size = GENERATE(64, 32);
  const Kernels kernels("faults", wave_size);
  for (const Fault& fault : kFaults) {
    const auto outcome = run(kernels, all_checkers(), fault.kernel, fault.groups, true);
    CAPTURE(wave_size, fault.kernel, Kernels::complaint(outcome));
    CHECK(outcome.diagnostic);
    if (!outcome.diagnostic) continue;
    CHECK(outcome.diagnostic->kind == fault.kind);
    CHECK(outcome.diagnostic->kernel == fault.kernel);
    CHECK(outcome.diagnostic->buffer == fault.buffer);
    CHECK_THAT(outcome.diagnostic->message, ContainsSubstring(fault.text));
    if (fault.has_mark) CHECK(outcome.diagnostic->location == kernels.location(fault.kernel));
  }
}

TEST_CASE("each correct twin is silent, however the waves interleave") {
  const int wave_size = GENERATE(64, 32);
  const Kernels kernels("faults", wave_size);
  for (const Fault& fault : kFaults) {
    for (std::uint64_t seed = 0; seed < 8; ++seed) {
      CAPTURE(wave_size, fault.kernel, seed);
      const auto outcome = run(kernels, all_checkers(seed), fault.kernel, fault.groups, false);
      CHECK(Kernels::complaint(outcome) == "none");
    }
  }
}

TEST_CASE("a race is found under every interleaving, with both lines") {
  const Kernels kernels("faults");
  const std::uint64_t seed = GENERATE(range(0, 16));
  const std::string message =
      Kernels::complaint(run(kernels, all_checkers(seed), "missing_barrier", 1, true));
  CHECK_THAT(message, ContainsSubstring(kernels.location("missing_barrier writes")));
  CHECK_THAT(message, ContainsSubstring(kernels.location("missing_barrier reads")));
}

TEST_CASE("a racing read is found whether it is used before the write or after it") {
  const Kernels kernels("faults", GENERATE(64, 32));
  const std::string kernel =
      GENERATE("unused_racing_load", "unused_half_of_a_load", "early_global_read");
  for (std::uint64_t seed = 0; seed < 16; ++seed) {
    CAPTURE(kernel, seed);
    CHECK_THAT(Kernels::complaint(run(kernels, all_checkers(seed), kernel, 1, true)),
               ContainsSubstring("-race at "));
  }
}

TEST_CASE("LDS may be read only after the wait for the load into it") {
  const Kernels kernels("waits");
  const std::string kernel = GENERATE("no_wait", "wait_one_short", "own_load_in_assembly");
  for (std::uint64_t seed = 0; seed < 8; ++seed) {
    CAPTURE(kernel, seed);
    CHECK(Kernels::complaint(run(kernels, all_checkers(seed), kernel, 1, false)) == "none");
    CHECK_THAT(Kernels::complaint(run(kernels, all_checkers(seed), kernel, 1, true)),
               ContainsSubstring("missing-wait at " + kernels.location(kernel)));
  }
}

TEST_CASE("a wrap is followed to its address through loops, branches and calls") {
  const Kernels kernels("chains");
  const std::string kernel =
      GENERATE("round_a_loop", "on_one_side", "into_a_call", "beside_wrapping_data");
  CAPTURE(kernel);
  CHECK(Kernels::complaint(run(kernels, all_checkers(), kernel, 1, false)) == "none");
  CHECK_THAT(Kernels::complaint(run(kernels, all_checkers(), kernel, 1, true)),
             ContainsSubstring("address-wrap at " + kernels.location(kernel)));
}

TEST_CASE("a meaningless value is traced to where it came from") {
  const Kernels kernels("faults");
  CHECK_THAT(Kernels::complaint(run(kernels, all_checkers(), "blank_result", 1, true)),
             ContainsSubstring("buffer blank at " + kernels.location("blank_result reads")));
  CHECK_THAT(Kernels::complaint(run(kernels, all_checkers(), "inactive_lane", 1, true)),
             ContainsSubstring("shuffle at " + kernels.location("inactive_lane shuffles")));
}

TEST_CASE("without all checkers, bounds still hold and the rest behaves as on the hardware") {
  const Kernels kernels("faults");
  CHECK_THAT(Kernels::complaint(run(kernels, {}, "byte_past_end", 1, true)),
             ContainsSubstring("out-of-bounds"));
  CHECK_THAT(Kernels::complaint(run(kernels, {}, "shared_prefetch", 1, true)),
             ContainsSubstring("out-of-bounds at " + kernels.location("shared_prefetch")));
  CHECK(Kernels::complaint(run(kernels, {}, "shared_prefetch", 1, false)) == "none");
  for (const char* kernel : {"early_exit", "missing_barrier", "blank_result", "wrapped_product"}) {
    CAPTURE(kernel);
    CHECK(Kernels::complaint(run(kernels, {}, kernel, 1, true)) == "none");
  }
}

TEST_CASE("what the chip runs harmlessly is a note if it is ignored, unless its line is too") {
  const Kernels kernels("faults");
  const std::string kernel = GENERATE("early_exit", "half_a_wave", "inactive_lane");
  hipemu::Settings settings = all_checkers();
  settings.ignored = {"barrier-divergence", "inactive-lane", "shared-race"};
  const hipemu::Outcome outcome = run(kernels, settings, kernel, 1, true);
  CHECK(Kernels::complaint(outcome) == "none");
  REQUIRE(outcome.notes.size() == 1);
  CHECK(hipemu::is_harmless(outcome.notes[0]));
  CHECK_THAT(outcome.notes[0], ContainsSubstring(" at " + kernels.location(kernel) + ": "));
  CHECK(run(kernels, settings, kernel, 1, false).notes.empty());
  CHECK(run(kernels, settings, "missing_barrier", 1, true).notes.empty());
  settings.ignored.push_back(kernels.location(kernel));
  CHECK(run(kernels, settings, kernel, 1, true).notes.empty());
}

TEST_CASE("freed memory and host memory are out of reach") {
  const Kernels kernels("faults");
  int* freed = nullptr;
  REQUIRE(hipMalloc(&freed, 1024) == hipSuccess);
  kernels.run_clean("before_start", {}, freed, freed, freed, false);
  REQUIRE(hipFree(freed) == hipSuccess);
  const auto outcome = kernels.run({}, "before_start", {}, freed, freed, freed, false);
  CHECK_THAT(Kernels::complaint(outcome),
             ContainsSubstring("use-after-free at " + kernels.location("before_start")));

  std::vector<int> host(64);
  CHECK_THAT(
      Kernels::complaint(kernels.run({}, "before_start", {}, host.data(), freed, freed, false)),
      ContainsSubstring("out-of-bounds"));
  CHECK(host[0] == 0);
}

TEST_CASE("the device's own heap is checked too") {
  const Kernels kernels("faults");
  CHECK(Kernels::complaint(run(kernels, all_checkers(), "device_heap", 1, false)) == "none");
  CHECK_THAT(Kernels::complaint(run(kernels, all_checkers(), "device_heap", 1, true)),
             ContainsSubstring("use-after-free at " + kernels.location("device_heap")));
}

TEST_CASE("copies and memset initialize exactly the bytes that they write") {
  const Kernels kernels("faults");
  const Buffer<int> out(256, "out");
  const Buffer<int> blank(256, "blank", false);
  const Buffer<int> never_written(256, "never_written", false);
  const auto complaint = [&] {
    return Kernels::complaint(kernels.run(all_checkers(), "blank_result", {}, out.data(),
                                          out.data(), blank.data(), true));
  };
  REQUIRE(hipMemset(blank.data(), 0, 255) == hipSuccess);
  CHECK_THAT(complaint(), ContainsSubstring("lane 63"));
  REQUIRE(hipMemcpy(&blank[63], out.data(), 4, hipMemcpyDeviceToDevice) == hipSuccess);
  CHECK(complaint() == "none");
  REQUIRE(hipMemcpy(&blank[5], never_written.data(), 1, hipMemcpyDeviceToDevice) == hipSuccess);
  CHECK_THAT(complaint(), ContainsSubstring("lane 5"));
}
