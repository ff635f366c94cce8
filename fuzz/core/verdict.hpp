// What the oracles made of a case.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "fuzz/core/json.hpp"

namespace wavefuzz {

/// Where and how a tensor differs from what it should hold.
struct Difference {
  std::vector<std::int64_t> shape{}, coordinate{};
  std::string dtype{}, contract{};
  std::string expected_bits{}, expected{}, actual_bits{}, actual{};
  std::uint64_t count = 0, compared = 0;
  /// Up to 32 bands of rows by 32 of columns; a set bit marks a band with a wrong element.
  std::vector<std::uint32_t> picture{};
  int picture_columns = 0;
};
WAVEFUZZ_JSON_FIELDS(Difference, shape, coordinate, dtype, contract, expected_bits, expected,
                     actual_bits, actual, count, compared, picture, picture_columns)

struct Failure {
  std::string kind{};
  std::string message{};
  std::string tensor{};
  std::string location{};  ///< file:line, where the device can tell.
  std::size_t call = 0;
  Difference difference{};
  std::vector<std::string> notes{};
};
WAVEFUZZ_JSON_FIELDS(Failure, kind, message, tensor, location, call, difference, notes)

enum class Status : std::uint8_t {
  skipped,   ///< Nothing is known.
  passed,    ///< Every specified output element was compared.
  partial,   ///< Only some workgroups ran, or only slices have a reference. Those are right.
  declined,  ///< The target refused a configuration that it may refuse.
  failed,
};
NLOHMANN_JSON_SERIALIZE_ENUM(Status, {{Status::skipped, "skipped"},
                                      {Status::passed, "passed"},
                                      {Status::partial, "partial"},
                                      {Status::declined, "declined"},
                                      {Status::failed, "failed"}})

struct Verdict {
  Status status = Status::passed;
  std::string reason{};  ///< Why it was skipped or declined.
  double checked_share = 1;
  Failure failure{};

  bool failed() const { return status == Status::failed; }
  bool checked() const { return status != Status::skipped && status != Status::declined; }
};
WAVEFUZZ_JSON_FIELDS(Verdict, status, reason, checked_share, failure)

inline Verdict failing(Failure failure) {
  return {.status = Status::failed, .failure = std::move(failure)};
}

/// Whether a failure of this kind takes the worker's process with it.
inline bool is_fatal(std::string_view kind) {
  return kind == "fault" || kind == "crash" || kind == "hang";
}

/// A failure for a person: indented lines, the parameters of the case among them.
std::string describe(const Failure& failure, const Json& c);

/// One indented line of a report, or nothing for an empty value.
std::string labelled(std::string_view label, std::string_view value);

/// Such as `tokens=8 hidden=3`, with long lists cut.
std::string describe_call(const Json& call);

/// Makes control characters harmless to a terminal.
std::string printable(std::string_view text);

}  // namespace wavefuzz
