// The checks of `wavefuzz doctor`, and what they have shown.
#pragma once

#include "fuzz/campaign/targets.hpp"
#include "fuzz/cli/common.hpp"

namespace wavefuzz {

class Examination {
 public:
  /// Builds all that the checks need.
  Examination(const Options& options, Platform platform);

  /// `status` is one of:
  ///   ok       it was run, and holds
  ///   note     a fact, with no judgement
  ///   skipped  it was not run
  ///   DIFFERS  the device works, but not as the emulator assumes
  ///   WARNING  Python targets will not work here
  ///   FAILED   the device is broken
  void record(const std::string& where, const std::string& status, const std::string& text);

  void probe(const Seat& seat);
  void start_python(const Seat& seat);
  /// Fuzzes a bundled kernel, and then a defect of it.
  void find_defect(const Seat& seat);

  /// How many checks have that status, on one device or on any.
  std::size_t count(std::string_view status, std::string_view where = "") const;
  bool is_fit(const Seat& seat) const { return count("FAILED", name_of(seat)) == 0; }
  const Json& checks() const { return checks_; }

  static std::string name_of(const Seat& seat);

 private:
  /// Records the lines that it prints. If it ends badly, that has the status `otherwise`.
  void run_checks(const Seat& seat, const char* probe, const char* otherwise);

  const Options* options_;
  BuiltTarget correct_, defect_;
  Json checks_ = Json::array();
};

}  // namespace wavefuzz
