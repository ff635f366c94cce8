// What sort of failure a case met. docs/architecture.md explains each.
#pragma once

#include <fmt/format.h>

#include <array>
#include <string>

#include "fuzz/base/json.hpp"

namespace wavefuzz {

/// The engine's own kinds are an enum. The emulator's checkers bring further ones as words, so that
/// a new checker needs no change here.
class FailureKind {
 public:
  enum Own : std::uint8_t {
    none,
    mismatch,
    imprecise,
    nondeterministic,
    input_modified,
    fault,
    out_of_bounds,
    shape,
    stride,
    allocation,
    launch_geometry,
    launch_error,
    exception,
    crash,
    hang,
    refused,
    withheld
  };

  FailureKind(Own own = none) : word_(own_words[own]) {}
  explicit FailureKind(std::string word) : word_(std::move(word)) {}

  /// As it is printed and stored.
  const std::string& word() const { return word_; }
  auto operator<=>(const FailureKind&) const = default;

  friend void to_json(Json& json, const FailureKind& kind) { json = kind.word_; }
  friend void from_json(const Json& json, FailureKind& kind) { json.get_to(kind.word_); }

 private:
  static constexpr std::array own_words{"",
                                        "mismatch",
                                        "imprecise",
                                        "nondeterministic",
                                        "input-modified",
                                        "fault",
                                        "out-of-bounds",
                                        "shape",
                                        "stride",
                                        "allocation",
                                        "launch-geometry",
                                        "launch-error",
                                        "exception",
                                        "crash",
                                        "hang",
                                        "refused",
                                        "withheld"};
  static_assert(own_words.size() == withheld + 1);

  std::string word_;
};

/// Whether a failure of this kind takes the worker's process with it.
inline bool is_fatal(const FailureKind& kind) {
  return kind == FailureKind::fault || kind == FailureKind::crash || kind == FailureKind::hang;
}

}  // namespace wavefuzz

template <>
struct fmt::formatter<wavefuzz::FailureKind> : formatter<std::string_view> {
  auto format(const wavefuzz::FailureKind& kind, auto& context) const {
    return formatter<std::string_view>::format(kind.word(), context);
  }
};
