#include "fuzz/model/listing.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <charconv>
#include <cmath>

#include "fuzz/base/error.hpp"
#include "fuzz/model/dtype.hpp"

namespace wavefuzz {
namespace {

using detail::TensorSpec;

constexpr std::array<std::string_view, 3> rest_names{"zeros", "ones", "arange"};

Error bad_values(std::string_view field, const Json& value, std::string_view remedy) {
  return input_error("field \"{}\" is {}; {}", field, excerpt(value), remedy);
}

std::int64_t length_of(const TensorSpec& spec) {
  return static_cast<std::int64_t>(std::min(elements_of(spec), 0x1p62));
}

std::uint64_t element_from_json(DType dtype, const Json& json, const std::string& field) {
  if (json.is_number() && (is_float(dtype) || std::abs(json.get<double>()) <= 0x1p62)) {
    const std::uint64_t bits = to_bits(dtype, json.get<double>());
    if (is_float(dtype) || Json(format_of(dtype).rank(bits)) == json) return bits;
  } else if (json.is_string() && json.get_ref<const std::string&>().starts_with("0x")) {
    const auto& text = json.get_ref<const std::string&>();
    std::uint64_t bits = 0;
    const auto [end, error] = std::from_chars(text.data() + 2, text.data() + text.size(), bits, 16);
    const bool fits = bits / 2 < format_of(dtype).sign();
    if (error == std::errc{} && end == text.data() + text.size() && fits) return bits;
  }
  throw bad_values(field, json,
                   fmt::format("give a number of type {}, or its bits, such as \"{}\"",
                               name_of(dtype), to_hex(dtype, to_bits(dtype, 1))));
}

Listing::Rest rest_from_json(const Json& json, const std::string& field) {
  const auto* name = std::ranges::find(rest_names, json.is_string() ? json.get<std::string>() : "");
  if (name != rest_names.end()) return static_cast<Listing::Rest>(name - rest_names.begin());
  throw bad_values(field, json, "give a list, or \"zeros\", \"ones\" or \"arange\"");
}

std::string place_text(std::int64_t place, const TensorSpec& spec) {
  std::vector<std::int64_t> coordinate = sizes_of(spec.shape);
  if (spec.parts.size() > 1 || coordinate.empty()) return fmt::to_string(place);
  for (std::size_t axis = coordinate.size(); axis-- > 0;) {
    const std::int64_t size = coordinate[axis];
    coordinate[axis] = std::exchange(place, place / size) % size;
  }
  return fmt::format("{}", fmt::join(coordinate, ", "));
}

}  // namespace

void Listing::append(Run run) {
  if (run.count <= 0 || (rest == Rest::zeros && run.bits == 0)) return;
  if (!runs.empty() && runs.back().bits == run.bits &&
      runs.back().first + runs.back().count == run.first) {
    runs.back().count += run.count;
  } else {
    runs.push_back(run);
  }
}

bool may_list(const TensorSpec& spec) {
  using enum TensorSpec::Draw;
  return is_read(spec) &&
         (spec.draw == recipe || spec.draw == integers || spec.draw == powers_of_two);
}

bool is_valid(const Listing& listing, const TensorSpec& spec, const Plan& plan) {
  if (!may_list(spec) || (plan.folded_tensors && !listing.runs.empty())) return false;
  std::int64_t left = length_of(spec);
  for (const Listing::Run& run : listing.runs) {
    if (run.bits && !admits(spec, to_number(spec.dtype, *run.bits))) return false;
    left -= run.count;
  }
  if (left == 0) return true;
  // These two hold codes, and not the numbers that the words name.
  if (spec.dtype == DType::fp8_e8m0 && listing.runs.empty()) return false;
  if (spec.dtype == DType::fp4) return listing.rest == Listing::Rest::zeros;
  if (listing.rest != Listing::Rest::arange)
    return admits(spec, listing.rest == Listing::Rest::ones);
  const std::int64_t most = std::min(length_of(spec), Listing::arange_period) - 1;
  return !plan.folded_tensors && admits(spec, 0) && admits(spec, static_cast<double>(most));
}

Listing fitted(const Listing& listing, const TensorSpec& spec) {
  Listing cut{listing.rest};
  for (Listing::Run run : listing.runs) {
    run.count = std::min(run.count, length_of(spec) - run.first);
    if (run.bits) *run.bits &= ~std::uint64_t{0} >> (64 - 8 * size_of(spec.dtype));
    cut.append(run);
  }
  return cut;
}

Listing listing_from_json(const Json& json, const TensorSpec& spec, const std::string& field) {
  if (json.is_array()) {
    if (std::ssize(json) != length_of(spec))
      throw bad_values(field, json, fmt::format("give a list of {} elements", length_of(spec)));
    Listing listing;
    for (std::int64_t i = 0; i < std::ssize(json); ++i)
      listing.append({i, 1, element_from_json(spec.dtype, json[i], field)});
    return listing;
  }
  if (!json.is_object()) return {rest_from_json(json, field)};
  if (json.size() != 2 || !json.contains("rest") || !json.value("runs", Json()).is_array())
    throw bad_values(field, json, R"(give "rest" and a list of "runs")");
  Listing listing{rest_from_json(json["rest"], field + ".rest")};
  double end = 0;
  for (const Json& run : json["runs"]) {
    const auto is_whole = [&](int i) {
      return run[i].is_number() && run[i] == std::floor(run[i].get<double>());
    };
    if (!run.is_array() || run.size() != 3 || !is_whole(0) || !is_whole(1) || run[0] < end ||
        run[1] < 1 || run[0].get<double>() + run[1].get<double>() > elements_of(spec)) {
      throw bad_values(field + ".runs", run,
                       fmt::format("give [first, count, value], in order and within {} elements",
                                   length_of(spec)));
    }
    end = run[0].get<double>() + run[1].get<double>();
    listing.append({run[0], run[1],
                    run[2] == "drawn"
                        ? std::nullopt
                        : std::optional(element_from_json(spec.dtype, run[2], field))});
  }
  return listing;
}

Json listing_json(const Listing& listing, const TensorSpec& spec) {
  const std::string_view rest = rest_names[static_cast<std::size_t>(listing.rest)];
  if (listing.runs.empty()) return rest;
  const auto has_bits = [](const Listing::Run& run) { return run.bits.has_value(); };
  if (listing.rest == Listing::Rest::zeros && std::ranges::all_of(listing.runs, has_bits) &&
      length_of(spec) <= 4 * std::ssize(listing.runs)) {
    std::vector<std::string> all(length_of(spec), to_hex(spec.dtype, 0));
    for (const auto& [first, count, bits] : listing.runs)
      std::fill_n(all.begin() + first, count, to_hex(spec.dtype, *bits));
    return all;
  }
  Json runs = Json::array();
  for (const auto& [first, count, bits] : listing.runs)
    runs.push_back({first, count, bits ? to_hex(spec.dtype, *bits) : "drawn"});
  return {{"rest", rest}, {"runs", runs}};
}

std::string listing_text(const Listing& listing, const TensorSpec& spec) {
  constexpr std::size_t most_shown = 8;
  const char* const rest =
      std::array{"0", "1", "0, 1, 2, ..."}[static_cast<std::size_t>(listing.rest)];
  if (listing.runs.empty())
    return fmt::format("{} = {}{}", spec.name, listing.rest == Listing::Rest::arange ? "" : "all ",
                       rest);
  std::vector<std::string> parts;
  std::int64_t left = length_of(spec);
  for (const auto& [first, count, bits] : listing.runs) {
    left -= count;
    if (parts.size() == most_shown) parts.emplace_back("...");
    if (parts.size() > most_shown) continue;
    parts.push_back(
        fmt::format("{}[{}]{} {}", spec.name, place_text(first, spec),
                    count > 1 ? fmt::format(" to [{}]", place_text(first + count - 1, spec)) : "",
                    bits ? "= " + to_text(spec.dtype, *bits) : "as drawn"));
  }
  if (left > 0) parts.push_back(fmt::format("the rest {}", rest));
  return fmt::format("{}", fmt::join(parts, ", "));
}

}  // namespace wavefuzz
