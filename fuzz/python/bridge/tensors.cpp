// The tensors of an operator that is written in Python.
#include "fuzz/model/dtype.hpp"
#include "fuzz/python/bridge/bridge.hpp"

namespace wavefuzz::python {
namespace {

Extent extent_of(const Json& parts) { return {parts[0], parts[1], parts[2]}; }

/// Python computes many elements at a time, since each question costs microseconds.
std::function<std::int64_t(std::int64_t)> formula_of(Json question, double elements) {
  return [question = std::move(question), elements, begin = std::int64_t{0},
          values = std::vector<std::int64_t>{}](std::int64_t i) mutable {
    constexpr std::int64_t block = 4096;
    if (i < begin || i >= begin + std::ssize(values)) {
      question["begin"] = begin = i / block * block;
      question["end"] = static_cast<std::int64_t>(std::min<double>(begin + block, elements));
      values = ask("formula", question)["values"].get<std::vector<std::int64_t>>();
    }
    return values.at(i - begin);
  };
}

/// Nothing unless it is one of the tables that the engine draws.
std::optional<Tensor> declare_table(Tensors& t, const std::string& name, DType dtype,
                                    const Shape& shape, const Json& given) {
  const std::string table = given.value("table", "");
  if (table == "unique") return t.unique_indices(name, dtype, shape, extent_of(given["below"]));
  if (table == "permutation") return t.permutation(name, dtype, shape.front());
  if (table == "pages") {
    return t.page_table(name, dtype, given["lengths"].get<std::vector<std::int64_t>>(),
                        given["page_size"], given["pages"], given["unused"]);
  }
  if (table == "picks") {
    const Picks picks = t.picks(name, extent_of(given["count"]), extent_of(given["below"]));
    return t.input(name, dtype, shape).formula([picks](std::int64_t i) { return picks.at(i); });
  }
  if (table != "offsets") return std::nullopt;
  std::vector<std::int64_t> starts{0};
  for (const std::int64_t length : given["lengths"]) starts.push_back(starts.back() + length);
  const std::int64_t count = std::max<std::int64_t>(std::ssize(starts) - 1, 1);
  return t.input(name, dtype, shape).formula([=](std::int64_t i) {
    return i / count * starts.back() + starts[i % count];
  });
}

/// JSON has no infinity, so an open end comes as null.
double end_of(const Json& end, double open) { return end.is_null() ? open : end.get<double>(); }

}  // namespace

/// Python leaves out each field that has its default.
void declare_python_tensor(Tensors& t, const std::string& name, const Json& given,
                           const Json& question) {
  const DType dtype = dtype_named(given["dtype"].get<std::string>());
  const Json& role = given["role"];
  Shape shape;
  for (const Json& axis : given["shape"]) shape.push_back(extent_of(axis));
  const std::optional<Tensor> table = declare_table(t, name, dtype, shape, given);
  Tensor tensor = table              ? *table
                  : role == "input"  ? t.input(name, dtype, shape)
                  : role == "output" ? t.output(name, dtype, shape)
                  : role == "inout"  ? t.inout(name, dtype, shape)
                                     : t.scratch(name, dtype, shape);
  for (const auto& [field, value] : given.items()) {
    if (field == "align") tensor.aligned(value);
    if (field == "nonzeros") tensor.nonzeros_per_row(value);
    if (field == "integers") tensor.integers(value.at(0), value.at(1));
    if (field == "range")
      tensor.range(end_of(value.at(0), -INFINITY), end_of(value.at(1), INFINITY));
    if (field == "finite") tensor.finite();
    if (field == "filled_with") tensor.filled_with(value);
    if (field == "sentinel") tensor.sentinel(value);
    if (field == "may_change") tensor.may_change();
    if (field == "layout") tensor.any_layout();
    if (field == "within") tensor.within(value.at(0), value.at(1));
    if (field == "approximate") tensor.approximate(precision_named(value.get<std::string>()));
    if (field == "exact") tensor.exact();
    if (field == "padded") tensor.padded();
    if (field == "checked") tensor.checked();
    if (field != "formula") continue;
    Json about_it = question;
    about_it["tensor"] = name;
    tensor.formula(formula_of(std::move(about_it), elements_of(t.specs.back())));
  }
}

}  // namespace wavefuzz::python
