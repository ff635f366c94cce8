#pragma once

#include <stdexcept>

namespace hipemu {

/// Names something that the emulator does not model, such as "the intrinsic llvm.amdgcn.x".
struct Refusal : std::runtime_error {
  using std::runtime_error::runtime_error;
};

}  // namespace hipemu
