// How a worker calls its target. There is one kind for HIP modules, and one for Python.
#pragma once

#include <sys/types.h>

#include "fuzz/data/prepare.hpp"
#include "fuzz/model/registry.hpp"
#include "fuzz/protocol/requests.hpp"
#include "fuzz/writers/writers.hpp"

namespace wavefuzz {

class Launcher {
 public:
  virtual ~Launcher() = default;

  virtual void launch(Call& call) = 0;
  /// The calls and what to expect of them, as source in the target's own language.
  virtual std::vector<Script> write_case(const CaseToWrite& c) const = 0;

  /// Those of the kernels that it has launched, where they are changed as source.
  virtual std::vector<Json> mutants() const { return {}; }

  /// The line of the target that is allocating memory now, if that is known.
  virtual std::string allocating_line() const { return ""; }

  /// A framework manages its memory. That frees what the target returns, ties each allocation to a
  /// stream, and has libraries whose streams the worker may not see being made.
  virtual bool uses_framework() const = 0;
  /// Its kernels appear one by one, so there is no total of edges to cover.
  virtual bool compiles_as_it_goes() const = 0;
  /// A fresh process for each case would be too dear.
  virtual bool starts_slowly() const = 0;

  /// While this is set, a call that needs a new kernel may leave it to a child process, name that
  /// in `builder`, and end as skipped.
  bool may_postpone = false;
  std::optional<pid_t> builder;
  /// Only fuzzing may gain from what earlier cases have taught a compiler. Any other verdict must
  /// be the one that a fresh process would give.
  bool is_fuzzing = false;
};

/// For a WAVEFUZZ_TARGET block.
class ModuleLauncher final : public Launcher {
 public:
  explicit ModuleLauncher(const Target& target) : launch_(target.launch) {}

  void launch(Call& call) override { launch_(call); }
  std::vector<Script> write_case(const CaseToWrite& c) const override { return hip_scripts(c); }
  bool uses_framework() const override { return false; }
  bool compiles_as_it_goes() const override { return false; }
  bool starts_slowly() const override { return false; }

 private:
  void (*launch_)(Call&);
};

}  // namespace wavefuzz
