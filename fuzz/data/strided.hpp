// From contiguous images, which is what a reference works on, to those of strided buffers.
#pragma once

#include "fuzz/data/prepare.hpp"

namespace wavefuzz {

/// Makes every item of the first axis like the first, if the tensor is to be broadcast along it.
void broadcast(const detail::TensorSpec& spec, Bytes& folded);

/// The gaps of an input hold NaN, and those of an output must stay as they were.
void lay_out(PreparedTensor& tensor);

}  // namespace wavefuzz
