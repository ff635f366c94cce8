#pragma once

#include "wavefuzz/operator.hpp"

namespace wavefuzz {

/// For a tensor that a call lacks: refuses the name unless other parameters make it appear. Null
/// stands for an optional tensor, so a slip would otherwise be blamed on the kernel.
void check_tensor_name(const Params& params, std::string_view name);

}  // namespace wavefuzz
