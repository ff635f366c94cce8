#pragma once

#include <array>
#include <cstdint>

#include "fuzz/core/verdict.hpp"

namespace wavefuzz {

/// Cases by their verdict.
struct Counts {
  std::uint64_t passed = 0, partial = 0, declined = 0, skipped = 0, failed = 0;
  std::uint64_t huge = 0;  ///< Checked cases with a tensor of over 2^31 elements.

  static constexpr std::array fields{&Counts::passed,  &Counts::partial, &Counts::declined,
                                     &Counts::skipped, &Counts::failed,  &Counts::huge};

  /// A skipped case is not one.
  std::uint64_t cases() const { return passed + partial + declined + failed; }

  std::uint64_t passes() const { return passed + partial; }

  void add(Status status) {
    passed += status == Status::passed;
    partial += status == Status::partial;
    declined += status == Status::declined;
    skipped += status == Status::skipped;
    failed += status == Status::failed;
  }

  Counts& operator+=(const Counts& other) {
    for (const auto field : fields) this->*field += other.*field;
    return *this;
  }

  friend Counts operator-(Counts later, const Counts& earlier) {
    for (const auto field : fields) later.*field -= earlier.*field;
    return later;
  }
};
WAVEFUZZ_JSON_FIELDS(Counts, passed, partial, declined, skipped, failed, huge)

}  // namespace wavefuzz
