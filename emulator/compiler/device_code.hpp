// From files of device IR to the images that the runtime loads.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "program/chip.hpp"

namespace hipemu {

struct DeviceOptions {
  const Chip& chip;
  bool coverage = false;
  bool mutable_later = false;  ///< With coverage, keep the IR for hipemu-mutate.
  bool relocatable = false;    ///< Keep nothing but the IR, for link_device_code.
};

/// Writes the image of a file of IR, and warns of each place in it that is not modelled.
void compile_device_code(const std::string& ir, const DeviceOptions& options,
                         const std::string& image);

/// Links the relocatable device code of some objects and archives into one image. Returns host
/// assembly that gives the image to those objects, or nothing if none of them has such code.
std::optional<std::string> link_device_code(const std::vector<std::string>& inputs, bool coverage,
                                            const std::string& image);

/// Throws a runtime_error if it cannot.
void write_file(const std::string& path, const std::string& contents);

}  // namespace hipemu
