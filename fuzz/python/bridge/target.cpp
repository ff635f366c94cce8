// A target that is written in Python, and the library's entry.
#include <algorithm>

#include "fuzz/core/rules.hpp"
#include "fuzz/python/bridge/bridge.hpp"

namespace wavefuzz::python {
namespace {

using Answer = void (*)(const char* question);

// A process serves one target.
Answer answer = nullptr;
std::optional<std::string> reply_text;
Journal* journal = nullptr;
std::optional<OperatorSpec> operator_served;

void launch(Call& call) {
  Json tensors = Json::array();
  for (const detail::TensorSpec& spec : *call.specs) {
    tensors.push_back(spec_json(spec));
    tensors.back()["address"] = reinterpret_cast<std::uintptr_t>(call.data(spec.name));
  }
  const bool first = !std::exchange(call.state<bool>(), true);
  const Serving serving;
  const Json reply =
      ask("launch", {{"params", params_json(call)}, {"tensors", tensors}, {"first", first}});
  call.notes = reply["notes"];
  if (reply.contains("failure")) throw Rejected(reply["failure"]);
  if (reply.contains("declined")) call.decline(reply["declined"]);
  for (const Json& given : reply.value("given", Json::array())) {
    call.give(given["name"], reinterpret_cast<void*>(given["address"].get<std::uintptr_t>()),
              given["shape"], given["strides"]);
  }
}

/// Says whether the target can depend on its inputs at all.
void describe_use(const Json& definition) {
  const Tensors least =
      declare(repair(Params(*operator_served)).value_or(Params(*operator_served)), 0);
  bool has_input = false, reads_input = false;
  for (const detail::TensorSpec& spec : least.specs) {
    if (spec.role != detail::TensorSpec::Role::input) continue;
    has_input = true;
    reads_input = reads_input || std::ranges::count(definition["reads"], Json(spec.name)) != 0;
  }
  emit("result", {{"ignores_input", has_input && !reads_input}});
}

void do_python_job(Job& job) {
  const Json definition = ask("definition");
  journal = &job.journal();
  operator_served = define_operator(job, definition);
  job.adopt({.name = job.request()["target"],
             .operator_name = operator_served->name,
             .launch = launch,
             .is_python = true,
             .needs_integers = definition["exact"]},
            *operator_served);
  if (job.request()["job"] == "inspect") return describe_use(definition);
  job.request()["job"] == "repro" ? write_test(job) : do_job(job);
}

}  // namespace

Json ask(std::string_view what, Json question) {
  question["ask"] = what;
  reply_text.reset();
  answer(dump(question).c_str());
  if (!reply_text) throw input_error("the operator's {} cannot be described", what);
  Json reply = Json::parse(*reply_text);
  if (reply.contains("error")) throw Error(reply["status"], reply["error"]);
  if (reply.contains("skip")) throw TooLarge(reply["skip"].get<std::string>());
  return reply;
}

extern "C" void wavefuzz_work(Answer from_python) {
  answer = from_python;
  serve(do_python_job);
}

/// Python calls this before each answer returns.
extern "C" void wavefuzz_reply(const char* text) { reply_text = text; }

extern "C" void wavefuzz_compiling(bool begins) {
  static int depth = 0;
  depth += begins ? 1 : -1;
  if (journal == nullptr || !journal->in_target()) return;
  journal->enter(depth > 0 ? Journal::Stage::compiling : Journal::Stage::target);
}

}  // namespace wavefuzz::python
