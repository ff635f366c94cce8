// libFuzzer on the case parser: any text is a case that survives being written, or a clear error.
#include <dlfcn.h>

#include <cstdlib>

#include "fuzz/base/files.hpp"
#include "fuzz/model/case.hpp"
#include "fuzz/model/plan.hpp"

extern "C" int LLVMFuzzerInitialize(int*, char***) {
  for (const auto& driver : wavefuzz::list_directory(DRIVERS_FOLDER)) {
    if (dlopen(driver.c_str(), RTLD_LAZY) == nullptr) std::abort();
  }
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace wavefuzz;
  std::optional<Case> c;
  try {
    const Json json = parse_json({reinterpret_cast<const char*>(data), size});
    if (const OperatorSpec* op = find_operator(operator_of(json))) c = case_from_json(json, *op);
  } catch (const Error& error) {
    if (error.status != bad_input) std::abort();
  }
  if (!c) return 0;
  if (case_from_json(parse_json(case_text(to_json(*c))), c->op()) != *c) std::abort();
  for (const CaseCall& call : c->calls) {
    if (Plan(call.params, c->seed).bytes < 0) std::abort();
  }
  return 0;
}
