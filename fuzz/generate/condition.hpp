// A statement about the parameters of a call, such as "cols is not a power of two", and how to
// learn one from calls on both sides of it.
#pragma once

#include <span>

#include "fuzz/base/json.hpp"
#include "fuzz/base/random.hpp"
#include "wavefuzz/operator.hpp"

namespace wavefuzz {

/// Past the last parameter if the operator has none of that name.
std::size_t place_of(const detail::OperatorSpec& op, const std::string& name);
/// For a list, its largest item. 0 if there is none.
std::int64_t size_at(const Params& params, std::size_t place);
/// Of the sizes with these names. It stops growing at 2^62.
std::int64_t product_at(const Params& params, std::span<const Json> names);

/// For a list, a size is its largest item.
struct Clause {
  /// Simplest first, which is the order of preference.
  enum class Kind : std::uint8_t {
    among,
    measure,  ///< The measure `name` is at least `number`.
    over,
    under,
    has_empty_item,
    is_uneven,
    is_longer,
    product_over,  ///< Of the sizes that `options` names.
    not_power_of_two,
    not_multiple,
    product_not_multiple,
    multiple,
    exceeds_other,
    differs_from_other,
    not_multiple_of_other,
  };
  Kind kind = Kind::among;
  std::string name{}, other{};
  std::int64_t number = 0;
  std::vector<Json> options{};

  /// False where the operator no longer has the parameter.
  bool holds(const Params& params) const;
  std::string text(const detail::OperatorSpec& op) const;
  bool is_about_tiny_sizes() const {
    return (kind == Kind::over || kind == Kind::product_over) && number <= 2;
  }
  /// The parameters that it speaks of.
  std::vector<std::string> names() const;
  /// The names in `options`, each after `prefix` and before `suffix`, with `times` between.
  std::string product(std::string_view prefix, std::string_view suffix,
                      std::string_view times) const;
  /// Changes one parameter so that it no longer holds, if that is simple. Repair the result.
  void escape(Params& params, Rng& rng) const;
};
NLOHMANN_JSON_SERIALIZE_ENUM(Clause::Kind,
                             {{Clause::Kind::among, "among"},
                              {Clause::Kind::measure, "measure"},
                              {Clause::Kind::over, "over"},
                              {Clause::Kind::under, "under"},
                              {Clause::Kind::has_empty_item, "has-empty-item"},
                              {Clause::Kind::is_uneven, "uneven"},
                              {Clause::Kind::is_longer, "longer"},
                              {Clause::Kind::product_over, "product-over"},
                              {Clause::Kind::not_power_of_two, "not-power-of-two"},
                              {Clause::Kind::not_multiple, "not-multiple"},
                              {Clause::Kind::product_not_multiple, "product-not-multiple"},
                              {Clause::Kind::multiple, "multiple"},
                              {Clause::Kind::exceeds_other, "exceeds-other"},
                              {Clause::Kind::differs_from_other, "differs-from-other"},
                              {Clause::Kind::not_multiple_of_other, "not-multiple-of-other"}})
WAVEFUZZ_JSON_FIELDS(Clause, kind, name, other, number, options)

struct Condition {
  std::vector<Clause> clauses{};  ///< Unless it is exact, all hold of every call on the bad side.
  bool is_exact = false;          ///< They never all hold on the good side.

  bool holds(const Params& params) const;
  /// Whether calls can be told by it.
  bool is_telling() const { return is_exact && !clauses.empty(); }
  /// It is no longer exact, and loses the clauses that would then be only a coincidence.
  void weaken();
  std::string text(const detail::OperatorSpec& op) const;
  /// A valid call near `params` of which it does not hold, if one is found.
  std::optional<Params> escape(const Params& params, Rng& rng) const;
};
WAVEFUZZ_JSON_FIELDS(Condition, clauses, is_exact)

/// The fewest simple clauses, after those `given`, that hold of all `bad` calls and rule out the
/// `good` ones.
Condition learn_condition(std::span<const Params> bad, std::span<const Params> good,
                          std::vector<Clause> given = {});

/// Where `bad` has the failures of several bugs, no one condition holds of them all. This gives an
/// exact one that holds of `anchor` and of a third of them or more, if there is any.
std::optional<Condition> learn_part(const Params& anchor, std::span<const Params> bad,
                                    std::span<const Params> good);

}  // namespace wavefuzz
