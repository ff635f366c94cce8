// An operator's parameters: how they are declared, read, and kept consistent with one another.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "wavefuzz/dtype.hpp"

namespace wavefuzz {

namespace detail {

/// Every value is held as a list of integers. A word is held as its place in `words`, and a real
/// number as the bits of a double.
struct ParameterSpec {
  enum class Kind : std::uint8_t { size, number, word, flag, real };
  std::string name{};
  Kind kind = Kind::size;
  std::int64_t min = 0, max = 0;
  std::vector<std::int64_t> options{};  ///< Simplest first. Empty for a size.
  std::vector<std::string> words{};
  std::vector<std::int64_t> default_value{};
  bool is_list = false;
  std::int64_t min_length = 1, max_length = 1;
  bool is_configuration = false, is_compile_time = false;
  bool is_layout = false;     ///< The engine has added it, for a tensor of any layout.
  double low = 0, high = -1;  ///< Of a real one that may also lie between its options.
};

struct OperatorSpec;

}  // namespace detail

/// Refines a parameter that was just declared.
class Parameter {
 public:
  explicit Parameter(detail::ParameterSpec& spec) : spec_(&spec) {}

  /// A list of such values. A list of sizes gets the ragged generators.
  Parameter list(std::int64_t min_length, std::int64_t max_length);

  /// For case files that leave it out; otherwise its simplest value. Never change a default.
  Parameter defaults_to(std::int64_t value);
  Parameter defaults_to(std::initializer_list<std::int64_t> values);
  Parameter defaults_to_real(double value);
  Parameter defaults_to_word(std::string_view word);

  /// A choice of the target's, such as a tile size, that its tuner may make.
  Parameter configuration();
  /// Each new value makes the target compile a kernel, so new values come rarely.
  Parameter compile_time();

 private:
  detail::ParameterSpec* spec_;
};

/// The parameter values of one call.
class Params {
 public:
  /// All at their defaults.
  explicit Params(const detail::OperatorSpec& op);

  /// A size, a number or a flag.
  std::int64_t operator[](std::string_view name) const;
  double real(std::string_view name) const;
  std::span<const std::int64_t> list(std::string_view name) const;
  std::string_view word(std::string_view name, std::size_t item = 0) const;
  DType dtype(std::string_view name, std::size_t item = 0) const;

  bool operator==(const Params&) const = default;

  // For the engine.
  const detail::OperatorSpec* op;
  std::vector<std::vector<std::int64_t>> values;  ///< In the order of declaration.
};

/// Preconditions that tie parameters together. Each both judges a case file, where `why` completes
/// the error message, and repairs a generated case. A rule must not undo an earlier one.
class Rules : public Params {
 public:
  explicit Rules(Params params) : Params(std::move(params)) {}

  /// For a list, these apply to every item, or to the one given.
  static constexpr std::size_t every_item = ~std::size_t{0};
  void multiple_of(std::string_view name, std::int64_t step, std::string_view why,
                   std::size_t item = every_item);
  void at_least(std::string_view name, std::int64_t bound, std::string_view why,
                std::size_t item = every_item);
  void at_most(std::string_view name, std::int64_t bound, std::string_view why,
               std::size_t item = every_item);
  void one_of(std::string_view name, std::initializer_list<const char*> words,
              std::string_view why);

  void length(std::string_view name, std::int64_t length, std::string_view why);
  void length_at_most(std::string_view name, std::int64_t bound, std::string_view why);
  void length_multiple_of(std::string_view name, std::int64_t step, std::string_view why);

  /// A rule with no repair: the generator draws again.
  void require(bool holds, std::string_view name, std::string_view why);

  // For the engine.
  std::string broken_field, complaint;  ///< About the first rule that did not hold.
  bool repaired = true;
};

}  // namespace wavefuzz
