// The jobs that evaluate given cases. Each resumes after the verdicts that the request lists.
#include "fuzz/core/cause.hpp"
#include "fuzz/core/files.hpp"
#include "fuzz/worker/job.hpp"
#include "fuzz/worker/other_arithmetic.hpp"

namespace wavefuzz {

void validate_cases(Job& job) {
  const OperatorSpec& op = job.op();
  Json cases = Json::array();
  for (const Json& stored : job.request()["cases"]) {
    cases.push_back(about(stored["path"].get<std::string>(),
                          [&] { return to_json(case_from_json(stored["case"], op)); }));
  }
  emit("result", {{"cases", cases}});
}

void replay_cases(Job& job) {
  const Json& cases = job.request()["cases"];
  for (std::size_t i = job.request()["verdicts"].size(); i < cases.size(); ++i) {
    job.evaluate_aloud(case_from_json(cases[i], job.op()), job.request().value("isolate", false));
  }
  emit("result", {});
}

void shrink_case(Job& job) {
  const Json& request = job.request();
  // A single call that fails in a fresh process needs no state, and a Python process is dear.
  const bool isolate = request.value("isolate", false) &&
                       (!job.target().is_python || request["case"]["calls"].size() > 1);
  std::size_t next = 0;
  const auto evaluate = [&](const Case& c) {
    if (next < request["verdicts"].size()) return request["verdicts"][next++].get<Verdict>();
    return job.evaluate_aloud(c, isolate);
  };
  const Case start = case_from_json(request["case"], job.op());
  Shrunk shrunk = shrink(start, request["verdict"], evaluate, request["most_evaluations"]);
  // A verdict that is left over is that of a worker which died here.
  if (request.value("implements_bundled", false) && next == request["verdicts"].size()) {
    note_other_arithmetic(job.evaluator(), shrunk.minimized, {&start, 1}, request["effort"],
                          shrunk.verdict.failure);
  }
  Json crossings = Json::array();
  for (const Crossing& crossing : shrunk.crossings) crossings.push_back(crossing.text);
  emit("result",
       {{"minimized", to_json(shrunk.minimized)},
        {"failure", shrunk.verdict.failure},
        {"nearest_passing", shrunk.nearest_passing ? to_json(*shrunk.nearest_passing) : Json()},
        {"crossings", crossings},
        {"evaluations", shrunk.evaluations},
        {"cause", cause_of(shrunk)}});
}

}  // namespace wavefuzz
