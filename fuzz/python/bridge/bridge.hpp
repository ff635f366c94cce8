// The engine as a library for Python. wavefuzz/_worker/answers.py is the other end of `ask`.
#pragma once

#include "fuzz/base/error.hpp"
#include "fuzz/worker/job.hpp"

namespace wavefuzz::python {

/// Throws what the reply says went wrong: an Error, or TooLarge.
Json ask(std::string_view what, Json question = Json::object());
/// The text of the reply, or nothing if the package gave none.
std::string ask_this_process(const std::string& question);

/// Forks copies of this process, which then answer for the other threads. No device may be open.
void start_helpers(int count);
/// Nothing on the thread that started them, or if there is no helper for this one.
std::optional<std::string> ask_helper(const Json& question);

/// The operator of a Python target: its own, or a bundled one as this target narrows it.
OperatorSpec define_operator(const Job& job, const Json& definition);

/// The operator's and then the target's.
void apply_python_rules(Rules& rules);

Json spec_json(const detail::TensorSpec& spec);
/// All that differs between the two runs of a call.
Json addresses_json(const Arguments& arguments);
/// The addresses, the tensors and the parameters.
Json call_json(const Arguments& arguments);

/// Declares the tensors that Python has described. `question` is what it was asked.
void declare_python_tensor(Tensors& t, const std::string& name, const Json& given,
                           const Json& question);

class PythonLauncher final : public Launcher {
 public:
  explicit PythonLauncher(const Journal& journal) : journal_(&journal) {}

  void launch(Call& call) override;
  /// Each is the whole of test_repro.py.
  std::vector<Script> write_case(const CaseToWrite& c) const override;
  std::vector<Json> mutants() const override { return ask("mutants")["mutants"]; }
  std::string allocating_line() const override;
  bool uses_framework() const override { return true; }
  bool compiles_as_it_goes() const override { return true; }
  bool starts_slowly() const override { return true; }

 private:
  const Journal* journal_;
};

}  // namespace wavefuzz::python
