// A target that is written in Python, and the library's entry.
#include <algorithm>

#include "fuzz/model/rules.hpp"
#include "fuzz/python/bridge/bridge.hpp"

namespace wavefuzz::python {
namespace {

using Answer = void (*)(const char* question);

// A process serves one target.
Answer from_package = nullptr;
thread_local std::optional<std::string> reply_text;  // Rules are asked for on several threads.
Journal* journal = nullptr;
Job* served = nullptr;

void do_python_job(Job& job) {
  const Json definition = ask("definition");
  journal = &job.journal();
  served = &job;
  OperatorSpec op = define_operator(job, definition);
  // A short turn would be over before the helpers had paid for their start.
  const auto* const fuzz = std::get_if<Fuzz>(&job.request());
  if (fuzz != nullptr && fuzz->is_timed() && fuzz->seconds >= 2 && fuzz->spare_cores > 0 &&
      !definition["bundled"] && !op.reference_is_on_device) {
    start_helpers(fuzz->spare_cores);
    op.is_thread_safe = true;
  }
  job.adopt({.name = job.subject().symbol,
             .operator_name = op.name,
             .needs_integers = definition["exact"],
             .may_refuse = definition["declines"]},
            op, std::make_unique<PythonLauncher>(job.journal()));
  do_job(job);
}

}  // namespace

void PythonLauncher::launch(Call& call) {
  // Describing a call takes longer than a small kernel, so Python keeps it for the second run.
  Json question = (journal_->run == 0 ? call_json : addresses_json)(call);
  question["index"] = journal_->call.load();
  if (may_postpone) question["may_postpone"] = true;
  if (!is_fuzzing && journal_->run == 0 && journal_->call == 0) question["afresh"] = true;
  const Json reply = ask("launch", std::move(question));
  if (reply.contains("builder")) {
    builder = reply["builder"].get<pid_t>();
    throw TooLarge(Limit::none, "its kernel is being compiled");
  }
  if (reply.value("on_host", false)) call.on_host();
  if (reply.contains("notes")) reply["notes"].get_to(call.notes);
  if (reply.contains("failure")) throw Rejected(reply["failure"]);
  if (reply.contains("declined")) call.decline(reply["declined"]);
  if (!reply.contains("given")) return;
  for (const Json& given : reply["given"])
    call.give(given[0], reinterpret_cast<void*>(given[1].get<std::uintptr_t>()), given[2],
              given[3]);
}

std::string ask_this_process(const std::string& question) {
  reply_text.reset();
  from_package(question.c_str());
  return std::move(reply_text).value_or("");
}

Json ask(std::string_view what, Json question) {
  question["ask"] = what;
  std::optional<std::string> text = ask_helper(question);
  if (!text) text = ask_this_process(dump(question));
  if (text->empty()) throw input_error("the operator's {} cannot be described", what);
  Json reply = Json::parse(*text);
  if (reply.contains("error")) throw Error(reply["status"], reply["error"]);
  if (reply.contains("skip")) throw TooLarge(reply["limit"], reply["skip"].get<std::string>());
  return reply;
}

extern "C" void wavefuzz_work(Answer from_python) {
  from_package = from_python;
  serve(do_python_job);
}

/// Python calls this before each answer returns.
extern "C" void wavefuzz_reply(const char* text) { reply_text = text; }

extern "C" void wavefuzz_warming(bool begins) {
  journal->enter(journal->stage);  // The time so far is not held against what follows.
  journal->warming = begins;
}

extern "C" void wavefuzz_compiling(bool begins) {
  static int depth = 0;
  depth += begins ? 1 : -1;
  if (journal == nullptr || !journal->in_target()) return;
  served->evaluator().stopwatch().turn_to(depth > 0 ? Activity::compiling : Activity::target);
  journal->enter(depth > 0 ? Journal::Stage::compiling : Journal::Stage::target);
}

}  // namespace wavefuzz::python
