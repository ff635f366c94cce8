#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "fuzz/base/json.hpp"
#include "fuzz/model/listing.hpp"
#include "fuzz/model/recipe.hpp"
#include "fuzz/model/registry.hpp"

namespace wavefuzz {

inline constexpr int case_format = 1;
inline constexpr std::size_t max_calls = 64;

struct CaseCall {
  Params params;
  std::map<std::string, Listing> values{};  ///< By tensor.

  bool operator==(const CaseCall&) const = default;
};

struct Case {
  std::uint64_t seed = 1;
  Recipe recipe = Recipe::ordinary;
  std::vector<CaseCall> calls{};  ///< At least one.

  const OperatorSpec& op() const { return *calls.front().params.op; }

  /// Calls get different data, so that a result kept from an earlier one does not look right.
  std::uint64_t seed_of(std::size_t call) const { return seed + call; }

  bool operator==(const Case&) const = default;
};

/// Checks what can be checked without the operator, and returns its name.
std::string operator_of(const Json& json);

/// Errors name the field and the remedy; the caller adds the file.
Case case_from_json(const Json& json, const OperatorSpec& op);

/// The operator's examples, each as a case.
std::vector<Case> examples_of(const OperatorSpec& op);

/// Every parameter is written out.
Json to_json(const Case& c);
Json params_json(const Params& params);
Json value_to_json(const detail::ParameterSpec& spec, std::int64_t value);

/// For files: a call on each line.
std::string case_text(const Json& json);

}  // namespace wavefuzz
