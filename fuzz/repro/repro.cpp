#include "fuzz/repro/repro.hpp"

#include <algorithm>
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
  if (control["calls"].size() != sized.size() || sized.size() != m.minimized["calls"].size())
    return nullptr;
  Json plain = m.minimized;
  for (std::size_t i = 0; i < sized.size(); ++i) {
    for (const auto& [name, value] : control["calls"][i].items()) {
      if (name != "values" && sized[i].value(name, Json()) != value)
        plain["calls"][i][name] = value;
    }
  }
  return plain == m.minimized ? Json() : plain;
}

/// The same sizes, with one value in each input that the case lists. Null if it lists none.
Json with_all_values(Json c, const char* value) {
  Json& call = c["calls"].back();
  if (!call.contains("values")) return nullptr;
  for (Json& listed : call["values"]) listed = value;
  return c;
}

/// As like the minimized case as can be, so that the two differ in one thing.
Json control_for(const Reproduction& r) {
  const Minimization& m = r.minimization;
  const Json& control = m.control.is_null() ? m.nearest_passing : m.control;
  if (!r.verdict.failed() || r.verdict.failure.kind == FailureKind::hang) return nullptr;
  std::vector<Json> likes(1, control.is_null() ? Json() : control_with_plain_data(m, control));
  if (likes.front().is_null() && r.verdict.failure.kind == FailureKind::mismatch)
    likes = {with_all_values(m.minimized, "ones"), with_all_values(m.minimized, "zeros")};
  for (const Json& c : likes) {
    if (c.is_null() || c == m.minimized) continue;
    if (c == control) break;
    const bool is_valid =
        ask(*r.runner, *r.target, Validate{std::vector(1, c)}).errors.front().empty();
    if (is_valid && replay_one(*r.runner, *r.target, c, Effort::shrinking).passed()) return c;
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
  const Minimization& m = r.minimization;
  return {m.minimized, r.verdict.failure, control_for(r),
          m.condition.empty() || std::ranges::count(m.relevant, "config") > 0};
}

std::string opening_words(const Reproduction& r, const Reproducer& reproducer, double bytes) {
  const std::string title = headline(r.target->name, r.minimization);
  const std::string seen =
      reproducer.verified ? "Seen to fail on " + r.device : "UNVERIFIED: " + reproducer.note;
  const char* const caveat =
      needs_all_checkers(r.verdict.failure.kind)
          ? "The emulator's checkers report this. On a GPU the program may well pass.\n"
          : "";
  return without_folder(
      fmt::format("{}.\n{}. It needs {} of device memory.\n{}",
                  r.verdict.failed() ? title : title + ": " + json_name(r.verdict.status), seen,
                  bytes_text(bytes), caveat),
      r.target->name);
}

const char* reproducer_name(const BuiltTarget& target) {
  return target.code->language() == Language::python ? "test_repro.py" : "repro.hip";
}

Reproducer write_reproducer(const Reproduction& r, const fs::path& folder) {
  make_directories(folder);
  return r.target->code->language() == Language::python ? write_python_test(r, folder)
                                                        : write_hip_program(r, folder);
}

}  // namespace wavefuzz
