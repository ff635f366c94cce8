#pragma once

#include <stdexcept>
#include <string>

namespace hipemu {

/// Names something that the emulator does not model, such as "the intrinsic llvm.amdgcn.x". The
/// file still builds, and a launch that reaches the place stops there.
struct Refusal : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// Names a function or variable that nothing defines. That fails the build, as it would for a GPU.
struct MissingDefinition : Refusal {
  using Refusal::Refusal;
};

/// Names that begin with two underscores belong to the toolchain, which may well define them.
[[noreturn]] inline void refuse_undefined(const std::string& kind, const std::string& name) {
  if (name.starts_with("__")) throw Refusal("the " + kind + " " + name);
  throw MissingDefinition("the device " + kind + " " + name);
}

}  // namespace hipemu
