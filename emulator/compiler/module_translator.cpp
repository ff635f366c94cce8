#include "compiler/module_translator.hpp"

#include <llvm/ADT/StringExtras.h>
#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/Module.h>

#include "compiler/translator.hpp"
#include "program/addresses.hpp"

namespace hipemu {
namespace {

bool is_kernel(const llvm::Function& function) {
  return function.getCallingConv() == llvm::CallingConv::AMDGPU_KERNEL;
}

}  // namespace

std::vector<Field> parameters_of(const llvm::Function& kernel) {
  const llvm::DataLayout& layout = kernel.getDataLayout();
  std::vector<Field> fields;
  std::uint32_t offset = 0;
  for (const llvm::Argument& argument : kernel.args()) {
    llvm::Type* type = argument.getParamByRefType();
    const llvm::MaybeAlign stated = type ? argument.getParamAlign() : std::nullopt;
    if (!type) type = argument.getType();
    offset = llvm::alignTo(offset, stated.value_or(layout.getABITypeAlign(type)));
    const std::uint32_t bytes = layout.getTypeAllocSize(type);
    fields.push_back({argument_offset::kernel + offset, bytes});
    offset += bytes;
  }
  return fields;
}

ModuleTranslator::ModuleTranslator(llvm::Module& module, const Chip& chip,
                                   const PaddedCopies& padded_copies)
    : layout(module.getDataLayout()), padded_copies(padded_copies), module_(module) {
  program.chip_index = &chip - kChips.begin();
  program.files = {module.getSourceFileName()};
  program.sites.emplace_back();
}

std::uint32_t ModuleTranslator::site(const llvm::DILocation* location) {
  if (!location) return 0;
  if (const auto known = sites_.find(location); known != sites_.end()) return known->second;
  const std::uint32_t caller = site(location->getInlinedAt());
  if (location->getLine() == 0 || !is_users(*location)) return sites_[location] = caller;

  const std::string path = path_of(*location);
  const std::uint32_t file = llvm::find(program.files, path) - program.files.begin();
  if (file == program.files.size()) program.files.push_back(path);
  const auto [line, is_new] =
      lines_.try_emplace({file, location->getLine(), caller}, program.sites.size());
  if (is_new) program.sites.push_back({file, location->getLine(), caller});
  return sites_[location] = line->second;
}

std::string place_of(const Program& program, std::uint32_t site) {
  const Site& place = program.sites[site];
  return program.files[place.file] + (site == 0 ? "" : ":" + std::to_string(place.line));
}

std::uint32_t ModuleTranslator::gap(std::uint32_t site, const Refusal& refusal) {
  if (dynamic_cast<const MissingDefinition*>(&refusal)) {
    undefined_.insert(place_of(program, site) + ": " + refusal.what() + " has no definition");
  }
  const auto [found, is_new] = gaps_.try_emplace({site, refusal.what()}, program.gaps.size());
  if (is_new) program.gaps.push_back({site, refusal.what()});
  return found->second;
}

std::uint32_t ModuleTranslator::edge(std::uint64_t mark, std::uint32_t site) {
  const auto [found, is_new] = edges_.try_emplace(mark, program.edges.size());
  if (is_new) program.edges.push_back(site);
  if (mark == kMutationMark) program.mutation_edge = found->second;
  return found->second;
}

Kernel ModuleTranslator::describe_kernel(const llvm::Function& function,
                                         std::uint32_t index) const {
  Kernel kernel;
  kernel.name = function.getName();
  kernel.function = index;
  kernel.parameters = parameters_of(function);
  const llvm::StringRef range =
      function.getFnAttribute("amdgpu-flat-work-group-size").getValueAsString();
  if (range.split(',').second.getAsInteger(10, kernel.max_threads)) kernel.max_threads = 1024;
  return kernel;
}

Program ModuleTranslator::translate() {
  std::vector<llvm::Function*> bodies;
  for (llvm::Function& function : module_) {
    program.loads_directly |=
        function.isIntrinsic() &&
        (function.getName().contains("load.lds") || function.getName().contains("load.to.lds"));
    if (function.isDeclaration()) continue;
    addresses_[&function] = {aperture(Space::code) + bodies.size()};
    bodies.push_back(&function);
  }
  try {
    place_variables();
  } catch (const Refusal& refusal) {
    gap_of_every_kernel = gap(0, refusal);
  }

  program.functions.resize(bodies.size());
  std::vector<Needs> needs(bodies.size());
  for (std::size_t i = 0; i < bodies.size(); ++i) {
    needs[i] = Translator(*this, *bodies[i], program.functions[i]).translate();
  }
  if (!undefined_.empty()) {
    throw std::runtime_error(llvm::join(undefined_, "\n") +
                             "\nDevice code in another file needs -fgpu-rdc.");
  }
  for (std::uint32_t i = 0; i < bodies.size(); ++i) {
    if (!is_kernel(*bodies[i])) continue;
    // A call that is left is recursive or indirect, and may reach any function that is left.
    for (std::size_t callee = 0; needs[i].calls && callee < bodies.size(); ++callee) {
      if (is_kernel(*bodies[callee])) continue;
      needs[i].shared.insert(needs[callee].shared.begin(), needs[callee].shared.end());
      needs[i].communicates |= needs[callee].communicates;
    }
    Kernel& kernel = program.kernels.emplace_back(describe_kernel(*bodies[i], i));
    kernel.shared.assign(needs[i].shared.begin(), needs[i].shared.end());
    kernel.communicates = needs[i].communicates;
  }
  return std::move(program);
}

Program compile(llvm::Module& module, const Chip& chip, bool coverage) {
  const PaddedCopies padded_copies(module);
  if (coverage) mark_edges(module);
  prepare(module, chip);
  return ModuleTranslator(module, chip, padded_copies).translate();
}

}  // namespace hipemu
