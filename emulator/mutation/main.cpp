// hipemu-mutate, which `wavefuzz mutate` calls. It works on the IR that `hipemu-cc --coverage` has
// left in a library, so that the front end does not run again.
#include <llvm/ADT/StringExtras.h>
#include <llvm/Bitcode/BitcodeReader.h>
#include <llvm/IR/LLVMContext.h>
#include <llvm/IR/Module.h>
#include <llvm/Support/JSON.h>
#include <llvm/Support/SHA256.h>

#include <fstream>
#include <iostream>

#include "compiler/module_translator.hpp"
#include "mutation/mutants.hpp"

namespace hipemu {
namespace {

constexpr const char* kUsage = R"(usage: hipemu-mutate list LIBRARY
       hipemu-mutate build LIBRARY MUTANT OUT    device code for HIPEMU_MUTANT to name
       hipemu-mutate digest LIBRARY MUTANT       a hash of the optimized IR

The mutant "none" changes nothing.
)";

/// Calls `visit(original, module, mutants)` for each source file, and returns all of the mutants.
Mutants for_each_module(const std::string& library, const std::string& name, auto visit) {
  Mutants mutants;
  for (const Program& original : read_images(library)) {
    if (original.bitcode.empty()) continue;
    llvm::LLVMContext context;
    auto module = llvm::parseBitcodeFile({original.bitcode, library}, context);
    if (!module) throw std::runtime_error(library + ": " + toString(module.takeError()));
    visit(original, **module, mutants);
  }
  if (name != "none" && !mutants.contains(name))
    throw std::invalid_argument(library + " has no mutant " + name);
  return mutants;
}

void list(const std::string& library) {
  const auto search = [](const Program& original, llvm::Module& module, Mutants& mutants) {
    prepare_mutant(module, original.chip(), "none", mutants);
  };
  llvm::json::Array list;
  for (const auto& [name, mutant] : for_each_module(library, "none", search)) {
    list.push_back(llvm::json::Object{{"mutant", llvm::json::fixUTF8(name)},
                                      {"file", llvm::json::fixUTF8(mutant.file)},
                                      {"line", mutant.line},
                                      {"column", mutant.column},
                                      {"kind", mutant.kind},
                                      {"change", mutant.description}});
  }
  llvm::outs() << llvm::json::Value(std::move(list)) << '\n';
}

void build(const std::string& library, const std::string& name, const std::string& out) {
  std::string images;
  for_each_module(
      library, name, [&](const Program& original, llvm::Module& module, Mutants& mutants) {
        const PaddedCopies padded_copies(module);
        prepare_mutant(module, original.chip(), name, mutants);
        Program program = ModuleTranslator(module, original.chip(), padded_copies).translate();
        program.origin = original.origin;
        images += write_image(program);
      });
  if (!(std::ofstream(out, std::ios::binary) << images << std::flush))
    throw std::runtime_error("cannot write " + out);
}

void digest(const std::string& library, const std::string& name) {
  llvm::SHA256 hash;
  for_each_module(library, name,
                  [&](const Program& original, llvm::Module& module, Mutants& mutants) {
                    prepare_mutant(module, original.chip(), name, mutants);
                    hash.update(optimized_text(module));
                  });
  llvm::outs() << llvm::toHex(hash.final()) << '\n';
}

}  // namespace
}  // namespace hipemu

int main(int argc, char** argv) try {
  const std::string_view verb = argc > 1 ? argv[1] : "";
  if (verb == "list" && argc == 3) {
    hipemu::list(argv[2]);
  } else if (verb == "build" && argc == 5) {
    hipemu::build(argv[2], argv[3], argv[4]);
  } else if (verb == "digest" && argc == 4) {
    hipemu::digest(argv[2], argv[3]);
  } else {
    std::cerr << hipemu::kUsage;
    return 2;
  }
  return 0;
} catch (const std::exception& error) {
  std::cerr << "hipemu-mutate: " << error.what() << '\n';
  return 1;
}
