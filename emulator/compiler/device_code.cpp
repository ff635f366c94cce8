#include "compiler/device_code.hpp"

#include <llvm/Bitcode/BitcodeReader.h>
#include <llvm/Bitcode/BitcodeWriter.h>
#include <llvm/IR/DiagnosticInfo.h>
#include <llvm/IR/DiagnosticPrinter.h>
#include <llvm/IR/LLVMContext.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/Verifier.h>
#include <llvm/IRReader/IRReader.h>
#include <llvm/Linker/Linker.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/FormatVariadic.h>
#include <llvm/Support/SourceMgr.h>

#include <fstream>
#include <iostream>

#include "compiler/module_translator.hpp"

namespace hipemu {
namespace {

constexpr const char* kTriple = "amdgcn-amd-amdhsa";

std::unique_ptr<llvm::Module> read_ir(const std::string& path, llvm::LLVMContext& context) {
  // The layout says that shared pointers have 32 bits, and IR that is not clang's may omit it.
  const auto layout = [](llvm::StringRef, llvm::StringRef stated) {
    return stated.empty() ? llvm::Triple(kTriple).computeDataLayout() : stated.str();
  };
  llvm::SMDiagnostic error;
  auto module = llvm::parseIRFile(path, error, context, llvm::ParserCallbacks(layout));
  std::string complaint;
  llvm::raw_string_ostream stream(complaint);
  if (!module) {
    error.print(nullptr, stream, false, false);
    throw std::runtime_error(complaint + "The emulator reads the IR of LLVM " +
                             std::to_string(LLVM_VERSION_MAJOR) + " and earlier.");
  }
  if (module->getTargetTriple().empty()) module->setTargetTriple(llvm::Triple(kTriple));
  if (!module->getTargetTriple().isAMDGCN()) {
    throw std::runtime_error(path + ": this IR is for " + module->getTargetTriple().str() +
                             ", not for an AMD GPU");
  }
  bool bad_lines = false;
  if (path.ends_with(".ll") && llvm::verifyModule(*module, &stream, &bad_lines)) {
    throw std::runtime_error(path + ": " + complaint);
  }
  return module;
}

std::string bitcode_of(const llvm::Module& module) {
  std::string bitcode;
  llvm::raw_string_ostream stream(bitcode);
  llvm::WriteBitcodeToFile(module, stream);
  return bitcode;
}

void warn_of_gaps(const Program& program) {
  std::set<std::string> said;
  for (const Gap& gap : program.gaps) {
    const std::string line =
        place_of(program, gap.site) + ": the emulator does not model " + gap.what;
    if (said.insert(line).second) std::cerr << "hipemu-cc: warning: " << line << '\n';
  }
  if (!said.empty()) std::cerr << "hipemu-cc: a launch that reaches such a place stops there\n";
}

void write_translation(llvm::Module& module, const DeviceOptions& options,
                       const std::string& image) {
  std::string bitcode = options.coverage && options.mutable_later ? bitcode_of(module) : "";
  Program program = compile(module, options.chip, options.coverage);
  warn_of_gaps(program);
  program.origin = std::hash<std::string>{}(bitcode);
  program.bitcode = std::move(bitcode);
  write_file(image, write_image(program));
}

/// With -fgpu-rdc, clang's host code names its image and that image's handle after a hash, which
/// the device code has in the name of a variable. All objects share one image and one handle.
std::string host_assembly(const llvm::Module& module, const std::string& image) {
  const auto labels = [&](llvm::StringRef prefix) {
    std::string text;
    for (const llvm::GlobalVariable& variable : module.globals()) {
      llvm::StringRef hash = variable.getName();
      if (!hash.consume_front("__hip_cuid_")) continue;
      const std::string name = (prefix + hash).str();
      text += llvm::formatv(".globl {0}\n.hidden {0}\n{0}:\n", name);
    }
    return text;
  };
  return llvm::formatv(
      ".section .hip_fatbin,\"a\"\n.p2align 12\n{0}.incbin \"{1}\"\n"
      ".data\n.p2align 3\n{2}.quad 0\n.section .note.GNU-stack,\"\",@progbits\n",
      labels("__hip_fatbin_"), image, labels("__hip_gpubin_handle_"));
}

}  // namespace

void write_file(const std::string& path, const std::string& contents) {
  if (!(std::ofstream(path, std::ios::binary) << contents << std::flush)) {
    throw std::runtime_error("cannot write " + path);
  }
}

void compile_device_code(const std::string& ir, const DeviceOptions& options,
                         const std::string& image) {
  llvm::LLVMContext context;
  const auto module = read_ir(ir, context);
  if (!options.relocatable) return write_translation(*module, options, image);
  Program program;
  program.chip_index = &options.chip - kChips.begin();
  program.bitcode = bitcode_of(*module);
  program.relocatable = true;
  write_file(image, write_image(program));
}

std::optional<std::string> link_device_code(const std::vector<std::string>& inputs, bool coverage,
                                            const std::string& image) {
  llvm::LLVMContext context;
  std::string complaint;
  context.setDiagnosticHandlerCallBack(
      [](const llvm::DiagnosticInfo* diagnostic, void* text) {
        llvm::raw_string_ostream stream(*static_cast<std::string*>(text));
        llvm::DiagnosticPrinterRawOStream printer(stream);
        diagnostic->print(printer);
      },
      &complaint);
  std::unique_ptr<llvm::Module> linked;
  const Chip* chip = nullptr;
  std::set<std::string> seen;  // An archive may be named twice.
  for (const std::string& input : inputs) {
    if (!input.ends_with(".o") && !input.ends_with(".a")) continue;
    if (!llvm::sys::fs::is_regular_file(input) || !seen.insert(input).second) continue;
    for (const Program& part : read_images(input)) {
      if (!part.relocatable) continue;
      if (chip && chip != &part.chip()) {
        throw std::runtime_error(input + " was built for " + part.chip().architecture +
                                 ", but earlier objects for " + chip->architecture);
      }
      chip = &part.chip();
      auto module = llvm::parseBitcodeFile({part.bitcode, input}, context);
      if (!module) throw std::runtime_error(input + ": " + toString(module.takeError()));
      if (!linked) {
        linked = std::move(*module);
      } else if (llvm::Linker::linkModules(*linked, std::move(*module))) {
        throw std::runtime_error(llvm::formatv("{0}: {1}", input, complaint));
      }
    }
  }
  if (!linked) return std::nullopt;
  std::string assembly = host_assembly(*linked, image);
  write_translation(*linked, {.chip = *chip, .coverage = coverage, .mutable_later = true}, image);
  return assembly;
}

}  // namespace hipemu
