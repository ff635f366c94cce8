#include "compiler/chip_choice.hpp"

#include <llvm/ADT/StringExtras.h>

#include <stdexcept>

namespace hipemu {
namespace {

std::string chip_names() {
  return llvm::join(
      llvm::map_range(kChips, [](const Chip& chip) { return llvm::StringRef(chip.architecture); }),
      "|");
}

bool is_listed(const Chip& chip, const std::vector<std::string>& architectures) {
  const std::string all = llvm::join(architectures, ",");
  return llvm::any_of(llvm::split(all, ','),
                      [&](llvm::StringRef name) { return find_chip(name) == &chip; });
}

}  // namespace

const Chip& ChipChoice::chip() const {
  const auto fits = [&](const Chip& chip) { return wave_size == 0 || chip.wave_size == wave_size; };
  if (!name.empty()) {
    const Chip* named = find_chip(name);
    if (!named) throw std::invalid_argument("--chip takes " + chip_names());
    if (fits(*named)) return *named;
    throw std::invalid_argument(name + " has waves of " + std::to_string(named->wave_size) +
                                " lanes; leave out --wave");
  }
  for (const Chip& chip : kChips) {
    if (fits(chip) && is_listed(chip, architectures)) return chip;
  }
  return *std::ranges::find_if(kChips, fits);
}

std::string ChipChoice::warning() const {
  if (architectures.empty() || is_listed(chip(), architectures)) return "";
  return std::string("building for ") + chip().architecture + ", not for " +
         llvm::join(architectures, " ") + "; --chip " + chip_names() + " chooses the chip";
}

}  // namespace hipemu
