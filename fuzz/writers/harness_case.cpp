// Writes a case as C++ for the harness in fuzz/repro/harness: its data, and what to expect.
#include <fmt/ranges.h>

#include "fuzz/base/error.hpp"
#include "fuzz/device/budget.hpp"
#include "fuzz/model/dtype.hpp"
#include "fuzz/model/rules.hpp"
#include "fuzz/writers/writers.hpp"

namespace wavefuzz {
namespace {

constexpr std::size_t most_text = 48 << 20;
constexpr std::uint64_t most_table_items = 1 << 26;

Error too_large() { return input_error("the case has too much data to embed; minimize it first"); }

std::string hex_lines(const Bytes& bytes) {
  constexpr std::size_t per_line = 44;
  if (2 * bytes.size() > most_text) throw too_large();
  std::string text = bytes.empty() ? "\"\"" : "";
  for (std::size_t at = 0; at < bytes.size(); at += per_line) {
    const auto line = std::span(bytes).subspan(at, std::min(per_line, bytes.size() - at));
    text += fmt::format("\n        \"{:02x}\"", fmt::join(line, ""));
  }
  return text;
}

/// Index tables rise by a steady amount from one period to the next, so at the right lag nearly
/// every item follows from two earlier ones. Only the others are written.
std::string table_text(const Image& image) {
  const std::size_t n = image.size / image.element_bytes;
  if (n > most_table_items) throw too_large();
  std::vector<std::uint64_t> items(n);
  for (std::size_t i = 0; i < n; ++i) items[i] = image.formula(static_cast<std::int64_t>(i));
  const auto surprise = [&](std::size_t i, std::size_t lag) {
    return items[i] - (i >= lag ? 2 * items[i - lag] : 0) + (i >= 2 * lag ? items[i - 2 * lag] : 0);
  };
  std::size_t lag = 1, fewest = n;
  for (std::size_t candidate = 1; candidate <= std::min<std::size_t>(n / 4, 1 << 14); ++candidate) {
    std::size_t surprises = 0;
    for (std::size_t k = 0; k < 256 && surprises < fewest; ++k) {
      surprises += surprise(n / 2 + k * 7919 % (n / 2), candidate) != 0;
    }
    if (surprises < fewest) std::tie(lag, fewest) = std::pair(candidate, surprises);
  }
  std::string text;
  for (std::size_t i = 0, listed = 0; i < n; ++i) {
    if (surprise(i, lag) == 0) continue;
    text += fmt::format("{}{} {} ", listed++ % 5 == 0 ? "\"\n        \"" : "", i,
                        static_cast<std::int64_t>(surprise(i, lag)));
    if (text.size() > most_text) throw too_large();
  }
  return fmt::format("repro::table({}, {}, {}, \"{}\")", n, image.element_bytes, lag, text);
}

std::string image_text(const Image& image) {
  if (image.formula) return table_text(image);
  std::vector<std::string> blocks;
  for (const Block& b : image.blocks) {
    std::vector<std::string> axes;
    for (const Block::Axis& a : std::span(b.axes, b.rank)) {
      axes.push_back(fmt::format("{{{}, {}, {}}}", a.period, a.repeats, a.tail));
    }
    blocks.push_back(fmt::format("{{{}, {}, {}, {}, {{{}}}}}", b.offset, b.bytes, b.source, b.rank,
                                 fmt::join(axes, ", ")));
  }
  return fmt::format("repro::repeating({{{}}}, {}, {}, {}, {})", fmt::join(blocks, ", "),
                     hex_lines(image.folded), hex_lines(image.specified),
                     hex_lines(image.bounds[0]), hex_lines(image.bounds[1]));
}

std::string tensor_text(const PreparedTensor& tensor) {
  constexpr std::array contracts{"ordered", "exact", "bounded"};
  constexpr std::array formats{"integer", "ieee", "finite", "fnuz"};
  const Contract& c = tensor.contract;
  std::string text = fmt::format(
      "  {{\n    repro::Tensor& t = step->add({}, {{{}}}, {}, {});  // {}\n"
      "    t.contract = {{Contract::{}, {{Format::{}, {}, {}, {}, {}, {}}}}};\n",
      string_literal(tensor.spec.name), fmt::join(sizes_of(tensor.spec.shape), ", "), tensor.bytes,
      tensor.spec.alignment, name_of(tensor.spec.dtype), contracts[c.kind], formats[c.format.kind],
      c.format.bytes, c.format.mantissa, c.format.bias, c.format.is_signed, c.format.is_packed);
  if (const auto& storage = tensor.spec.storage) {
    text += fmt::format("    t.strides = {{{}}};\n    t.offset = {};\n",
                        fmt::join(storage->strides, ", "),
                        storage->offset * size_of(tensor.spec.dtype));
  }
  if (tensor.spec.may_change) text += "    t.may_change = true;\n";
  if (tensor.spec.returned) text += "    t.returned = true;\n";
  if (tensor.before) text += fmt::format("    t.before = {};\n", image_text(*tensor.before));
  if (tensor.after) text += fmt::format("    t.after = {};\n", image_text(*tensor.after));
  return text + "  }\n";
}

std::string step_text(const PreparedCall& call, bool hangs) {
  const Tensors& tensors = call.plan.full;
  std::string text = "  step = &steps.emplace_back();\n";
  for (std::size_t p = 0; p < tensors.values.size(); ++p) {
    const detail::ParameterSpec& spec = tensors.op->parameters[p];
    text += fmt::format("  step->numbers[{}] = {{{}}};\n", string_literal(spec.name),
                        fmt::join(tensors.values[p], ", "));
    if (spec.kind == detail::ParameterSpec::Kind::real)
      text += fmt::format("  step->reals[{}] = {:#};\n", string_literal(spec.name),
                          tensors.real(spec.name));
    if (spec.words.empty()) continue;
    std::vector<std::string> words;
    for (const std::int64_t v : tensors.values[p]) words.push_back(string_literal(spec.words[v]));
    text += fmt::format("  step->words[{}] = {{{}}};\n", string_literal(spec.name),
                        fmt::join(words, ", "));
  }
  if (tensors.declinable) text += "  step->may_decline = true;\n";
  if (tensors.needs_offer) text += "  step->must_be_offered = true;\n";
  Budget budget = budget_for(call.plan, Effort::replaying);
  if (hangs) budget.workgroup = budget.unsampled = 20 * first_workgroup_steps;
  text += fmt::format("  step->emulation = {{{{{}, {}, {}, {}}}, {{{}}}, {}U, {}}};\n",
                      budget.whole, budget.sample, budget.unsampled, budget.workgroup,
                      fmt::join(focus_for(call.plan), ", "), tensors.seed, hangs);
  for (const PreparedTensor& tensor : call.tensors) text += tensor_text(tensor);
  return text;
}

}  // namespace

std::string string_literal(std::string_view text) {
  std::string quoted = "\"";
  for (const unsigned char c : text) {
    const bool plain = c >= ' ' && c <= '~' && c != '"' && c != '\\' && c != '?';
    quoted += plain ? std::string(1, static_cast<char>(c)) : fmt::format("\\{:03o}", c);
  }
  return quoted + '"';
}

std::string harness_case(const std::vector<PreparedCall>& calls, const Failure& failure) {
  std::string text;
  for (const PreparedCall& call : calls) text += step_text(call, failure.kind == FailureKind::hang);
  return text;
}

}  // namespace wavefuzz
