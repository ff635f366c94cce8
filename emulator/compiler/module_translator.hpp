// What the functions of a module share: variables, constants and source lines.
#pragma once

#include <map>
#include <set>
#include <vector>

#include "compiler/emitter.hpp"
#include "compiler/prepare.hpp"
#include "compiler/refusal.hpp"
#include "program/program.hpp"

namespace llvm {
class Constant;
class DataLayout;
class Function;
class GlobalValue;
class GlobalVariable;
class Type;
}  // namespace llvm

namespace hipemu {

/// LLVM's address spaces on AMD.
inline constexpr unsigned kSharedSpace = 3;
inline constexpr unsigned kPrivateSpace = 5;
inline constexpr unsigned kDescriptorSpace = 8;

/// How many bits each part of a value of this type has.
Widths widths_of(const llvm::Type* type);

/// What running a function asks of a launch.
struct Needs {
  std::set<std::uint32_t> shared;
  bool communicates = false;
  bool calls = false;
};

class ModuleTranslator {
 public:
  ModuleTranslator(llvm::Module& module, const Chip& chip, const PaddedCopies& padded_copies);

  /// Throws a runtime_error that lists each use of a function or variable that has no definition.
  Program translate();

  Program program;
  Presets presets{program};
  const llvm::DataLayout& layout;
  const PaddedCopies& padded_copies;
  std::optional<std::uint32_t> gap_of_every_kernel;  ///< Such as a device-side constructor.

  Parts constant(const llvm::Constant& value, Needs& needs);
  std::uint32_t site(const llvm::DILocation* location);
  /// Adds to Program::gaps, and returns the index there.
  std::uint32_t gap(std::uint32_t site, const Refusal& refusal);
  /// Numbers the marked edges that optimization has left.
  std::uint32_t edge(std::uint64_t mark, std::uint32_t site);

 private:
  void place_variables();
  void initialize(Global& global, const llvm::Constant& value, std::uint64_t offset);
  Word word(const llvm::Constant& value);
  Kernel describe_kernel(const llvm::Function& function, std::uint32_t index) const;

  llvm::Module& module_;
  std::map<const llvm::GlobalValue*, Word> addresses_;
  std::map<const llvm::DILocation*, std::uint32_t> sites_;
  std::map<std::tuple<std::uint32_t, std::uint32_t, std::uint32_t>, std::uint32_t> lines_;
  std::map<std::uint64_t, std::uint32_t> edges_;
  std::map<std::pair<std::uint32_t, std::string>, std::uint32_t> gaps_;
  std::set<std::string> undefined_;
};

/// "file:line", or just the file if the site is unknown.
std::string place_of(const Program& program, std::uint32_t site);

/// Where each argument of a kernel lies in the argument block.
std::vector<Field> parameters_of(const llvm::Function& kernel);

/// Prepares and translates a module of AMD IR.
Program compile(llvm::Module& module, const Chip& chip, bool coverage);

}  // namespace hipemu
