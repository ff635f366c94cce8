// The engine as a library for Python. wavefuzz/_worker/answers.py is the other end of `ask`.
#pragma once

#include "fuzz/core/error.hpp"
#include "fuzz/worker/job.hpp"

namespace wavefuzz::python {

/// Throws what the reply says went wrong: an Error, or TooLarge.
Json ask(std::string_view what, Json question = Json::object());

/// The operator of a Python target: its own, or a bundled one as this target narrows it.
OperatorSpec define_operator(const Job& job, const Json& definition);

/// The operator's and then the target's.
void apply_python_rules(Rules& rules);

Json spec_json(const detail::TensorSpec& spec);
/// All that differs between the two runs of a call.
Json addresses_json(const Arguments& arguments, const std::deque<detail::TensorSpec>& specs);
/// The addresses, the tensors and the parameters.
Json call_json(const Arguments& arguments, const std::deque<detail::TensorSpec>& specs);

/// The text of test_repro.py.
WriteCase::Result write_test(Job& job, const WriteCase& request);

}  // namespace wavefuzz::python
