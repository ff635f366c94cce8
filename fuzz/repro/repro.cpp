#include "fuzz/repro/repro.hpp"

#include <cmath>

#include "fuzz/repro/hip_program.hpp"
#include "fuzz/repro/issue.hpp"
#include "fuzz/repro/python_test.hpp"
#include "fuzz/targets/worker.hpp"

namespace wavefuzz {
namespace {

/// The control was found before the data was made plain. This is the minimized case, changed in
/// the same way. Null if there is no such change.
Json control_with_plain_data(const Minimization& m, const Json& control) {
  const Json& sized = m.representative()["calls"];
  if (control["calls"].size() != sized.size() || sized.size() != m.minimized["calls"].size()) return nullptr;
  Json plain = m.minimized;
  for (std::size_t i = 0; i < sized.size(); ++i) {
    for (const auto& [name, value] : control["calls"][i].items()) {
      if (name != "values" && sized[i].value(name, Json()) != value) plain["calls"][i][name] = value;
    }
  }
  return plain == m.minimized ? Json() : plain;
}

Json control_for(const Reproduction& r) {
  const Minimization& m = r.minimization;
  const Json& control = m.control.is_null() ? m.nearest_passing : m.control;
  if (control.is_null() || !r.verdict.failed()) return nullptr;
  Json plain = control_with_plain_data(m, control);
  const auto is_valid = [&](const Json& c) {
    return ask(*r.runner, *r.target, Validate{std::vector(1, c)}).errors.front().empty();
  };
  if (!plain.is_null() && plain != control) {
    if (is_valid(plain) && replay_one(*r.runner, *r.target, plain, Effort::shrinking).passed()) return plain;
  }
  return control;
}

std::string bytes_text(double bytes) {
  if (bytes < 0x1p20) return "under 1 MiB";
  return bytes < 0x1p30 ? fmt::format("{} MiB", std::ceil(bytes / 0x1p20))
                        : fmt::format("{} GiB", std::ceil(bytes / 0x1p30 * 10) / 10);
}

}  // namespace

Reproducer without_failure(const Verdict& verdict) {
  if (verdict.checked()) return {false, "the case does not fail on this target"};
  const char* const what =
      verdict.status == Status::declined ? "this target declines the case" : "the case was skipped";
  return {false, fmt::format("{}: {}", what, verdict.reason)};
}

WriteCase request_for(const Reproduction& r) {
  return {r.minimization.minimized, r.verdict.failure, control_for(r)};
}

std::string opening_words(const Reproduction& r, const Reproducer& reproducer, double bytes) {
  const std::string title = headline(r.target->name, r.minimization);
  const std::string seen = reproducer.verified ? "Seen to fail on " + r.device : "UNVERIFIED: " + reproducer.note;
  return without_folder(
      fmt::format("{}.\n{}. It needs {} of device memory.\n",
                  r.verdict.failed() ? title : title + ": " + json_name(r.verdict.status), seen, bytes_text(bytes)),
      r.target->name);
}

const char* reproducer_name(const BuiltTarget& target) {
  return target.code->language() == Language::python ? "test_repro.py" : "repro.hip";
}

Reproducer write_reproducer(const Reproduction& r, const fs::path& folder) {
  make_directories(folder);
  return r.target->code->language() == Language::python ? write_python_test(r, folder) : write_hip_program(r, folder);
}

}  // namespace wavefuzz
