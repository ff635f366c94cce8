#include "executor/launch.hpp"

#include <algorithm>

namespace hipemu {

void Launch::bind(void* const* values) {
  namespace offset = argument_offset;
  const auto& parameters = kernel.parameters;
  argument_bytes.assign(
      parameters.empty() ? offset::kernel : parameters.back().offset + parameters.back().bytes, {});
  std::byte* bytes = argument_bytes.data();
  for (std::size_t i = 0; i < parameters.size(); ++i) {
    std::memcpy(bytes + parameters[i].offset, values[i], parameters[i].bytes);
  }
  for (unsigned axis = 0; axis < 3; ++axis) {
    store<u32>(bytes + offset::group_count + 4 * axis, grid[axis]);
    store<u16>(bytes + offset::group_size + 2 * axis, block[axis]);
    store<u16>(bytes + offset::dispatch_group_size + 2 * axis, block[axis]);
    store<u32>(bytes + offset::dispatch_grid_size + 4 * axis, grid[axis] * block[axis]);
  }
  store<u16>(bytes + offset::grid_rank, 3);
  store<u32>(bytes + offset::dynamic_shared_bytes, dynamic_shared_bytes);
  store<u32>(bytes + offset::dispatch_shared_bytes,
             module.static_shared_bytes(kernel) + dynamic_shared_bytes);
  arguments = {.name = "the kernel's arguments",
               .space = Space::arguments,
               .begin = aperture(Space::arguments),
               .size = argument_bytes.size(),
               .host = bytes,
               .writable = false};

  // The kernels of a module share its input registers, so some lie beyond this one's arguments.
  for (const auto& [reg, field] : module.program.inputs) {
    if (field.offset + field.bytes > argument_bytes.size()) continue;
    u64 value = 0;
    std::memcpy(&value, bytes + field.offset, field.bytes);
    broadcast(module.inputs.data(), reg, value);
  }
}

}  // namespace hipemu
