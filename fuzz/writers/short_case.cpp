// Writes a case for fuzz/repro/harness/short.hpp: its data as runs, and one check.
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "fuzz/device/budget.hpp"
#include "fuzz/model/dtype.hpp"
#include "fuzz/writers/runs.hpp"
#include "fuzz/writers/writers.hpp"

namespace wavefuzz {
namespace {

using detail::TensorSpec;

constexpr std::size_t line_width = 100, most_control_lines = 20;

/// Thrown where only the whole harness will do.
struct NeedsHarness {};

bool is_native(DType dtype) { return dtype == DType::fp32 || dtype == DType::fp64; }

std::string type_name(DType dtype, bool as_bits) {
  if (is_native(dtype) && !as_bits) return dtype == DType::fp32 ? "float" : "double";
  const bool is_signed = !is_float(dtype) && format_of(dtype).is_signed;
  return fmt::format("{}int{}_t", is_signed ? "" : "u", 8 * size_of(dtype));
}

std::string number_text(DType dtype, std::uint64_t bits, bool as_bits) {
  if (bits == 0) return "0";
  if (!is_float(dtype)) {
    const std::int64_t value = format_of(dtype).rank(bits);
    return value == INT64_MIN ? "INT64_MIN" : fmt::to_string(value);
  }
  if (as_bits || !is_native(dtype)) return to_hex(dtype, bits);
  const double value = to_number(dtype, bits);
  if (std::isinf(value)) return value < 0 ? "-INFINITY" : "INFINITY";
  const std::string text = to_text(dtype, bits);
  if (value != 0 && std::abs(value) < 1e6 && value == std::floor(value))
    return fmt::format("{:.0f}", value);
  return text + (text.find_first_of(".e") == std::string::npos ? ".0" : "") +
         (dtype == DType::fp32 ? "f" : "");
}

/// Breaks one statement after its commas.
std::string wrapped(std::string_view statement) {
  std::string text, line = "    ";
  while (!statement.empty()) {
    const std::size_t comma = statement.find(", ");
    // A string must stay on one line.
    const bool is_in_string = std::ranges::count(statement.substr(0, comma), '"') % 2 != 0;
    const std::size_t n =
        comma == std::string_view::npos || is_in_string ? statement.size() : comma + 2;
    if (line.size() + n > line_width && line.size() > 8) {
      text += line.substr(0, line.size() - 1) + '\n';
      line = "        ";
    }
    line += statement.substr(0, n);
    statement.remove_prefix(n);
  }
  return text + line + '\n';
}

std::string requirement(const std::string& holds, const std::string& complaint) {
  const bool fits = holds.size() + complaint.size() + 21 <= line_width;
  return fmt::format("    call.require({},{}{});\n", holds, fits ? " " : "\n                 ",
                     complaint);
}

std::string runs_text(DType dtype, const std::vector<Run>& runs) {
  if (runs.empty()) return "repro::zeros";
  const bool as_bits = std::ranges::any_of(runs, [&](const Run& run) {
    return std::ranges::any_of(
        run.pattern, [&](auto bits) { return is_float(dtype) && format_of(dtype).is_nan(bits); });
  });
  std::vector<std::string> parts;
  for (const Run& run : runs) {
    std::vector<std::string> pattern;
    pattern.reserve(run.pattern.size());
    for (const std::uint64_t bits : run.pattern)
      pattern.push_back(number_text(dtype, bits, as_bits));
    parts.push_back(fmt::format("{{{}, {}, {{{}}}{}}}", run.first, run.count,
                                fmt::join(pattern, ", "),
                                run.step == 0 ? "" : ", " + number_text(dtype, run.step, false)));
  }
  return fmt::format("repro::runs<{}>({{{}}})", type_name(dtype, as_bits), fmt::join(parts, ", "));
}

/// Simpler data that keeps the tensor's contract, for a failure that compares nothing.
std::optional<std::vector<Run>> substitute_for(const PreparedTensor& tensor, const Image& image) {
  const TensorSpec& spec = tensor.spec;
  const std::uint64_t width = size_of(spec.dtype), count = tensor.bytes / width;
  if (may_list(spec)) {
    if (admits(spec, 0)) return std::vector<Run>{};
    std::uint64_t first = 0;
    image.read(spec.storage ? spec.storage->offset * width : 0, width, &first);
    return std::vector<Run>{{0, count, {first}}};
  }
  if (!image.formula || count > 1 << 28) return std::nullopt;
  std::vector<bool> seen(count);
  for (std::uint64_t i = 0; i < count; ++i) {
    const auto item = static_cast<std::uint64_t>(image.formula(static_cast<std::int64_t>(i)));
    if (item >= count || seen[item]) return std::nullopt;
    seen[item] = true;
  }
  return std::vector<Run>{{0, count, {0}, 1}};
}

class Writer {
 public:
  explicit Writer(const WriteCase& request) : request_(&request), failure_(&request.failure) {}

  std::string block(const PreparedCall& call, bool is_last, const std::string& remark) const {
    const Plan& plan = call.plan;
    const bool is_slight = plan.elements <= 1 << 16 && plan.work <= 1 << 20;
    std::string text =
        fmt::format("  {{{}\n    repro::Call call;\n", remark.empty() ? "" : "  // " + remark);
    text += parameters(plan.full);
    for (const PreparedTensor& tensor : call.tensors) {
      if (!tensor.spec.returned) text += addition(tensor, is_stray() || plan.bytes > 1 << 26);
    }
    if (!is_slight) {
      const Budget budget = budget_for(plan, Effort::replaying);
      text += wrapped(fmt::format("call.sample({{{}, {}, {}, {}}}, {{{:.6g}}}, {}U);", budget.whole,
                                  budget.sample, budget.unsampled, budget.workgroup,
                                  fmt::join(focus_for(plan), ", "), plan.full.seed));
    }
    text += fmt::format("    repro_launch(call), call.finish{}();\n", is_slight ? "" : "_sample");
    return text + (is_last ? checks(call) : "");
  }

 private:
  bool is_stray() const {
    return failure_->kind == FailureKind::out_of_bounds || failure_->kind == FailureKind::fault;
  }
  bool compares() const {
    return failure_->difference.count > 0 || failure_->kind == FailureKind::mismatch;
  }
  bool is_named(const std::string& name) const { return request_->strings.contains(name); }

  std::string parameters(const Tensors& tensors) const {
    std::map<std::string, std::vector<std::string>> settings;
    for (std::size_t p = 0; p < tensors.values.size(); ++p) {
      const detail::ParameterSpec& spec = tensors.op->parameters[p];
      if (!is_named(spec.name)) continue;
      const std::string name = string_literal(spec.name);
      std::vector<std::string> words;
      for (const std::int64_t v : tensors.values[p]) {
        if (!spec.words.empty()) words.push_back(string_literal(spec.words[v]));
      }
      if (spec.kind == detail::ParameterSpec::Kind::real) {
        settings["reals"].push_back(fmt::format("{{{}, {:#}}}", name, tensors.real(spec.name)));
      } else if (words.empty()) {
        settings["numbers"].push_back(
            fmt::format("{{{}, {{{}}}}}", name, fmt::join(tensors.values[p], ", ")));
      } else {
        settings["words"].push_back(fmt::format("{{{}, {{{}}}}}", name, fmt::join(words, ", ")));
      }
    }
    std::string text;
    for (const auto& [field, items] : settings)
      text += wrapped(fmt::format("call.{} = {{{}}};", field, fmt::join(items, ", ")));
    return text;
  }

  std::string addition(const PreparedTensor& tensor, bool guarded) const {
    const TensorSpec& spec = tensor.spec;
    const std::string name = string_literal(spec.name);
    std::string contents = "repro::poison";
    if (tensor.before) {
      std::optional<std::vector<Run>> runs = runs_of(*tensor.before, spec.dtype);
      if (!compares() && (!runs || runs_text(spec.dtype, *runs).size() > 3 * line_width)) {
        if (auto simpler = substitute_for(tensor, *tensor.before)) runs = std::move(simpler);
      }
      if (!runs) throw NeedsHarness{};
      contents = runs_text(spec.dtype, *runs);
    }
    const std::string placing = guarded ? fmt::format("{}, {}", tensor.bytes, spec.alignment)
                                        : fmt::to_string(tensor.bytes);
    std::string text =
        wrapped(fmt::format("call.{}({}, {{{}}}, {}, {});", guarded ? "add_guarded" : "add", name,
                            fmt::join(sizes_of(spec.shape), ", "), placing, contents));
    if (!spec.storage) return text;
    text += wrapped(
        fmt::format("call.strides[{}] = {{{}}};", name, fmt::join(spec.storage->strides, ", ")));
    if (spec.storage->offset == 0) return text;
    return text + fmt::format("    call.tensors[{}] += {};\n", name,
                              spec.storage->offset * size_of(spec.dtype));
  }

  std::string checks(const PreparedCall& call) const {
    const auto named = std::ranges::find(call.tensors, failure_->tensor,
                                         [](const PreparedTensor& t) { return t.spec.name; });
    const FailureKind& kind = failure_->kind;
    if (compares())
      return failure_->difference.count > 0 ? element_check(call) : property_check(call);
    if (named == call.tensors.end()) return "";
    const std::string name = string_literal(named->spec.name);
    const auto require = [&](const std::string& holds, const std::string& what) {
      return requirement(holds, string_literal(named->spec.name + what));
    };
    const std::vector<std::int64_t> shape = sizes_of(named->spec.shape);
    if (kind == FailureKind::shape) {
      const std::string wanted = fmt::format("{{{}}}", fmt::join(shape, ", "));
      return require(fmt::format("call.shapes[{}] == repro::Numbers{}", name, wanted),
                     " should have the shape " + wanted);
    }
    if (kind == FailureKind::stride)
      return require(fmt::format("call.is_contiguous({})", name),
                     " should have contiguous strides");
    if (kind == FailureKind::allocation) {
      return require(fmt::format("call.allocated({}) >= {}", name, named->bytes),
                     fmt::format(" needs {} bytes", named->bytes));
    }
    // Its alignment leaves room before the unmapped page, where a stray write is no fault.
    if (!is_stray() || named->spec.returned || named->spec.storage ||
        named->bytes % named->spec.alignment == 0)
      return "";
    return require(fmt::format("call.element<uint8_t>({}, {}) == 0xcb", name, named->bytes),
                   " was written past its end");
  }

  static std::string property_check(const PreparedCall& call) {
    std::string text;
    for (const PreparedTensor& t : call.tensors) {
      if (t.spec.storage || t.bytes > 1 << 28) throw NeedsHarness{};
      text += fmt::format("    call.download({}, {});\n", string_literal(t.spec.name), t.bytes);
    }
    return text + "    repro_check(call);\n";
  }

  std::string element_check(const PreparedCall& call) const {
    const std::optional<Probe> probe = probe_for(call, *failure_);
    if (!probe || !probe->is_specified) throw NeedsHarness{};
    const TensorSpec& spec = probe->tensor->spec;
    const Contract& contract = probe->tensor->contract;
    const Format& format = contract.format;
    const bool is_bounded = contract.kind == Contract::bounded && probe->tensor->after;
    if (format.is_packed && contract.kind != Contract::ordered) throw NeedsHarness{};
    const bool is_float = format.kind != Format::integer;
    const bool is_zero = is_float && format.magnitude(probe->expected) == 0;
    const bool is_nan = is_float && format.is_nan(probe->expected);
    const bool as_bits =
        is_nan || (is_zero && contract.kind == Contract::ordered) || !is_native(spec.dtype);
    const auto number = [&](std::uint64_t bits) { return number_text(spec.dtype, bits, as_bits); };
    const std::string magnitude = fmt::format("(got & {:#x})", format.sign() - 1);

    std::string holds = "got == " + number(probe->expected);
    std::string wanted = to_text(spec.dtype, probe->expected);
    if (is_bounded) {
      wanted = fmt::format("from {} to {}", to_text(spec.dtype, probe->low),
                           to_text(spec.dtype, probe->high));
      holds = is_float && as_bits
                  ? fmt::format("{} <= repro::ordinal(got) && repro::ordinal(got) <= {}",
                                format.rank(probe->low), format.rank(probe->high))
                  : fmt::format("{} <= got && got <= {}", number(probe->low), number(probe->high));
    } else if (is_nan && format.kind != Format::fnuz) {
      holds = fmt::format("{} > {:#x}", magnitude,
                          format.largest() + (format.kind == Format::ieee ? 1 : 0));
    } else if (is_zero && as_bits && contract.kind == Contract::exact &&
               format.kind != Format::fnuz) {
      holds = magnitude + " == 0";
    }
    const std::string what =
        fmt::format("{}[{}] should be {}, but {} ", spec.name, fmt::join(probe->coordinate, ", "),
                    wanted, is_float && as_bits ? "its bits are" : "is");
    return fmt::format("    const auto got = call.element<{}>({}, {});\n",
                       type_name(spec.dtype, as_bits), string_literal(spec.name),
                       static_cast<std::int64_t>(probe->place) -
                           (spec.storage ? spec.storage->offset : 0)) +
           requirement(holds, fmt::format("{} + repro::{}(got)", string_literal(what),
                                          is_float && as_bits ? "hex" : "decimal"));
  }

  const WriteCase* request_;
  const Failure* failure_;
};

}  // namespace

std::optional<Script> short_case(const CaseToWrite& c) {
  const Failure& failure = c.request->failure;
  for (const FailureKind::Own kind : {FailureKind::none, FailureKind::hang, FailureKind::withheld,
                                      FailureKind::nondeterministic}) {
    if (failure.kind == kind) return std::nullopt;
  }
  if (failure.kind == FailureKind::refused && c.calls.back().plan.full.declinable)
    return std::nullopt;
  const Writer writer(*c.request);
  Script script;
  try {
    for (const PreparedCall& call : c.calls) {
      const bool is_last = &call == &c.calls.back();
      script.text +=
          writer.block(call, is_last, is_last ? "The bug." : "An earlier call.") + "  }\n";
    }
    // A control would leave its state behind, where the bug may lie.
    if (c.calls.size() > 1 || c.control.size() != 1) return script;
    const std::string control =
        writer.block(c.control.front(), true, "The nearest case that passes.");
    if (std::cmp_greater(std::ranges::count(control, '\n'), most_control_lines)) return script;
    script.alone = script.text;
    script.text =
        control + "    std::fputs(\"the control passes\\n\", stderr);\n  }\n" + script.alone;
  } catch (const NeedsHarness&) {
    if (!script.text.ends_with("  }\n") || script.text.find("// The bug.") == std::string::npos)
      return std::nullopt;
  }
  return script;
}

std::vector<Script> hip_scripts(const CaseToWrite& c) {
  std::vector<Script> scripts;
  if (std::optional<Script> script = short_case(c)) scripts.push_back(std::move(*script));
  try {
    scripts.push_back({.text = harness_case(c.calls, c.request->failure), .needs_harness = true});
  } catch (const Error&) {
    if (scripts.empty()) throw;
  }
  return scripts;
}

}  // namespace wavefuzz
