// Which chip a command line asks for.
#pragma once

#include <string>
#include <vector>

#include "program/chip.hpp"

namespace hipemu {

struct ChipChoice {
  std::string name;                        ///< From --chip.
  unsigned wave_size = 0;                  ///< From --wave, or 0.
  std::vector<std::string> architectures;  ///< From --offload-arch. Each may be a list.

  /// --chip decides. Otherwise it is the first of kChips that has the wave size and is among the
  /// architectures, or else the first that has the wave size. Throws invalid_argument if --chip
  /// names no chip, or contradicts --wave.
  const Chip& chip() const;

  /// Empty unless the architectures leave that chip out.
  std::string warning() const;
};

}  // namespace hipemu
