#pragma once

#include "fuzz/model/registry.hpp"

namespace wavefuzz {

/// The same operator, whose reference gets copies of its tensors in device memory.
OperatorSpec with_reference_on_device(OperatorSpec op);

}  // namespace wavefuzz
