// Tensors of any layout. Each gets a parameter, so that layouts are drawn, stored and shrunk as any
// other option is.
#pragma once

#include <array>

#include "wavefuzz/operator.hpp"

namespace wavefuzz {

/// Stored cases depend on what each of these means.
enum class Layout : std::uint8_t {
  contiguous,
  padded,       ///< Rows begin at multiples of 16 elements, with a gap after each.
  transposed,   ///< The last two axes change places in memory.
  permuted,     ///< The two before the last do.
  sliced,       ///< Every second element.
  broadcast,    ///< The first axis has a stride of 0.
  unaligned,    ///< It begins one element past an aligned address.
  huge_stride,  ///< The last item of the first axis lies past 2^31 elements.
};
inline constexpr std::array<std::string_view, 8> layout_names{
    "contiguous", "padded",    "transposed", "permuted",
    "sliced",     "broadcast", "unaligned",  "huge_stride"};

/// Declares some calls to learn what kinds of tensor the operator has. It adds a parameter for each
/// tensor of any layout, and sets `has_bounds`.
void complete_definition(detail::OperatorSpec& op);

/// Gives each such tensor the storage that its parameter asks for. Where that cannot apply, as a
/// transpose to one axis, the tensor stays contiguous.
void assign_storage(Tensors& tensors);

/// Replaces `from` with contiguous, or every layout if there is none.
void make_contiguous(Params& params, std::optional<Layout> from = {});

/// The coordinate of the element at a place in the buffer. Nothing if that is in a gap.
std::optional<std::vector<std::int64_t>> coordinate_at(const detail::TensorSpec& spec,
                                                       std::int64_t place);

}  // namespace wavefuzz
