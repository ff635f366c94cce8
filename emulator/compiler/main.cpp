// hipemu-cc. Clang compiles each source twice, as it does for a GPU. In between, the device IR is
// translated, and the host pass embeds the result where it would embed a code object.
#include <llvm/ADT/STLExtras.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/Program.h>

#include <filesystem>
#include <iostream>

#include "compiler/command_line.hpp"
#include "compiler/device_code.hpp"
#include "toolchain.hpp"

namespace hipemu {
namespace {

namespace fs = std::filesystem;

/// Clang has already said why.
struct ClangFailed {};

void clang(std::initializer_list<Words> groups) {
  std::vector<llvm::StringRef> words{toolchain::kClang, "-Qunused-arguments"};
  for (const Words& group : groups) llvm::append_range(words, group);
  std::string error;
  const int status = llvm::sys::ExecuteAndWait(words[0], words, std::nullopt, {}, 0, 0, &error);
  if (status < 0) throw std::runtime_error(words[0].str() + ": " + error);
  if (status > 0) throw ClangFailed{};
}

class Build {
 public:
  Build(CommandLine command, fs::path home) : command_(std::move(command)), home_(std::move(home)) {
    llvm::SmallString<128> folder;
    if (const auto error = llvm::sys::fs::createUniqueDirectory("hipemu", folder)) {
      throw std::system_error(error, "cannot make a temporary folder");
    }
    scratch_ = folder.str().str();
  }
  Build(const Build&) = delete;
  Build& operator=(const Build&) = delete;
  ~Build() {
    std::error_code ignored;
    fs::remove_all(scratch_, ignored);
  }

  void run() const {
    if (command_.code_object) return compile_device(command_.sources[0], output(".co"));
    if (command_.compile_only) return compile(command_.sources[0], output(".o"));
    Words objects;
    for (const std::string& source : command_.sources) {
      objects.push_back(scratch_ / (std::to_string(objects.size()) + ".o"));
      compile(source, objects.back());
    }
    Words inputs = objects;
    llvm::append_range(inputs, command_.link_inputs);
    if (const auto text = link_device_code(inputs, command_.coverage, scratch_ / "linked.co")) {
      write_file(objects.emplace_back(scratch_ / "linked.s"), *text);
    }
    clang({command_.flags,
           objects,
           command_.link_inputs,
           {home_ / "libhipemu.so", "-Xlinker", "-rpath", "-Xlinker", home_, "-o", output("")}});
  }

 private:
  bool is_relocatable() const { return command_.relocatable && !command_.code_object; }

  std::string output(const std::string& extension) const {
    if (!command_.output.empty()) return command_.output;
    return extension.empty() ? "a.out" : fs::path(command_.sources[0]).stem().string() + extension;
  }

  Words front_end(const std::string& source) const {
    // Both passes must agree on this, and no two objects of a program.
    const std::size_t unit = std::hash<std::string>{}(fs::absolute(source).string() + output(""));
    Words words = toolchain::flags_for(command_.target.chip().architecture);
    const fs::path include = home_ / "include";
    llvm::append_range(
        words,
        Words{"-DHIP_EMULATOR", "-isystem", include, "-include", include / "hipemu/old_headers.h",
              "-include", include / "hipemu/device_library.h", "-fPIC", "-gline-tables-only",
              "-cuid=" + std::to_string(unit), "-x", "hip"});
    if (is_relocatable()) words.emplace_back("-fgpu-rdc");
    return words;
  }

  void compile_device(const std::string& source, const std::string& image) const {
    const std::string ir = is_ir(source) ? source : (scratch_ / "device.bc").string();
    if (!is_ir(source)) {
      // No pass runs. Below -O2, the front end would forbid unrolling and omit struct layouts.
      clang({front_end(source),
             command_.flags,
             command_.code_object ? dependency_flags(image) : Words{},
             {"--offload-device-only", "--no-gpu-bundle-output", "-emit-llvm", "-c", "-O2",
              "-gline-tables-only", "-fno-sanitize=all", "-fno-discard-value-names", "-Xclang",
              "-disable-llvm-passes", "-Xclang", "-disable-lifetime-markers", source, "-o", ir}});
    }
    compile_device_code(ir,
                        {.chip = command_.target.chip(),
                         .coverage = command_.coverage,
                         .mutable_later = !is_ir(source),
                         .relocatable = is_relocatable()},
                        image);
  }

  /// The dependency flags, with the names that clang would derive if it wrote the final output.
  Words dependency_flags(const std::string& object) const {
    Words words = command_.dependency_flags;
    if (words.empty()) return words;
    const std::string target = command_.compile_only || command_.code_object ? object : output("");
    const auto given = [&](llvm::StringRef flag) {
      return llvm::any_of(words, [&](llvm::StringRef word) { return word.starts_with(flag); });
    };
    if (!given("-MT") && !given("-MQ")) words.insert(words.end(), {"-MQ", target});
    if (!given("-MF")) words.insert(words.end(), {"-MF", fs::path(target).replace_extension("d")});
    return words;
  }

  void compile(const std::string& source, const std::string& object) const {
    const std::string image = scratch_ / "device.co";
    compile_device(source, image);
    clang({front_end(source),
           command_.flags,
           dependency_flags(object),
           command_.coverage ? Words{"-Xclang", "-fsanitize-coverage-type=3", "-Xclang",
                                     "-fsanitize-coverage-inline-8bit-counters"}
                             : Words{},
           is_relocatable() ? Words{"-Xclang", "-fembed-offload-object=" + image}
                            : Words{"-Xclang", "-fcuda-include-gpubinary", "-Xclang", image},
           {"--offload-host-only", "-c", source, "-o", object}});
  }

  CommandLine command_;
  fs::path home_;
  fs::path scratch_;
};

}  // namespace
}  // namespace hipemu

int main(int argc, char** argv) {
  using namespace hipemu;
  try {
    CommandLine command = parse_command_line(std::span(argv, argc).subspan(1));
    if (command.help) {
      std::cout << kUsage;
      return 0;
    }
    if (const std::string warning = command.target.warning(); !warning.empty()) {
      std::cerr << "hipemu-cc: warning: " << warning << '\n';
    }
    Build(std::move(command), std::filesystem::canonical("/proc/self/exe").parent_path()).run();
    return 0;
  } catch (const ClangFailed&) {
    return 1;
  } catch (const std::invalid_argument& error) {
    std::cerr << "hipemu-cc: " << error.what() << '\n';
    return 2;
  } catch (const std::exception& error) {
    std::cerr << "hipemu-cc: " << error.what() << '\n';
    return 1;
  }
}
