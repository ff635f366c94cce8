// What the oracles made of a case.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "fuzz/base/json.hpp"
#include "fuzz/base/words.hpp"
#include "fuzz/model/limit.hpp"
#include "fuzz/oracles/failure_kind.hpp"

namespace wavefuzz {

/// Where and how a tensor differs from what it should hold.
struct Difference {
  std::vector<std::int64_t> shape{}, coordinate{};
  std::string dtype{}, contract{};
  std::string expected_bits{}, expected{}, actual_bits{}, actual{};
  std::string low{}, high{};  ///< The element's bounds, if it has any.
  std::uint64_t place = 0;    ///< Of the element in its buffer.
  std::uint64_t count = 0, compared = 0;
  /// Up to 32 bands of rows by 32 of columns; a set bit marks a band with a wrong element.
  std::vector<std::uint32_t> picture{};
  int picture_columns = 0;
};
WAVEFUZZ_JSON_FIELDS(Difference, shape, coordinate, dtype, contract, expected_bits, expected,
                     actual_bits, actual, low, high, place, count, compared, picture,
                     picture_columns)

struct Failure {
  FailureKind kind{};
  std::string message{};
  std::string tensor{};
  std::string location{};  ///< file:line, where the device can tell.
  std::size_t call = 0;
  Difference difference{};
  std::vector<std::string> notes{};
  std::vector<std::string> inputs{};  ///< The values that the case lists, or that are few.
};
WAVEFUZZ_JSON_FIELDS(Failure, kind, message, tensor, location, call, difference, notes, inputs)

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
  Status status = Status::skipped;
  std::string reason{};       ///< Why it was skipped or declined.
  Limit limit = Limit::none;  ///< Of a skipped case.
  double checked_share = 0;
  bool refusal_is_right = false;   ///< It was declined, and the operator asks for that.
  bool ran_on_device = false;      ///< The target used the device, or says that it is not meant to.
  bool specifies_nothing = false;  ///< It has outputs, and the reference gives none a value.
  double seconds = 0;              ///< Of its slowest call, once the target's caches were warm.
  Failure failure{};

  bool failed() const { return status == Status::failed; }
  bool passed() const { return status == Status::passed || status == Status::partial; }
  /// Outputs were compared, or an oracle objected before they could be.
  bool checked() const { return passed() || failed(); }
  /// The target did what the operator asks of it.
  bool is_right() const { return passed() || refusal_is_right; }
};
WAVEFUZZ_JSON_FIELDS(Verdict, status, reason, limit, checked_share, refusal_is_right, ran_on_device,
                     specifies_nothing, seconds, failure)

inline Verdict passing() { return {.status = Status::passed, .checked_share = 1}; }

inline Verdict failing(Failure failure) {
  return {.status = Status::failed, .checked_share = 1, .failure = std::move(failure)};
}

inline Verdict skipped(Limit limit, std::string reason) {
  return {.status = Status::skipped, .reason = std::move(reason), .limit = limit};
}

/// A failure for a person: indented lines, the parameters of the case among them.
std::string describe(const Failure& failure, const Json& c);

/// Such as `tokens=8 hidden=3`, with long lists cut.
std::string describe_call(const Json& call, bool shows_contiguous = false);

}  // namespace wavefuzz
