#include "fuzz/targets/compiler.hpp"

#include <algorithm>

namespace wavefuzz {
namespace {

using Words = std::vector<std::string>;

/// nvcc ignores clang's pragma, so the whole file is built as it asks.
bool forbids_contraction(const std::string& word) {
  return is_source(word) && fs::is_regular_file(word) &&
         read_file(word, std::size_t{1} << 30).find("#pragma clang fp contract(off)") !=
             std::string::npos;
}

Words for_nvcc(const Words& arguments) {
  Words words = build_record(Platform::nvidia, "compiler");
  if (!fs::exists(words.at(0))) words[0] = "nvcc";
  words.push_back("-I" + (source_folder() / "kernels/nvidia").string());
  if (std::ranges::any_of(arguments, is_source)) words.insert(words.end(), {"-x", "cu"});
  bool contracts = true;
  for (const std::string& word : arguments) {
    contracts = contracts && word != "-ffp-contract=off" && !forbids_contraction(word);
    if (word == "--coverage" || word.starts_with("-ffp-contract=")) continue;
    if (word.starts_with("-f") || word.starts_with("-W")) words.emplace_back("-Xcompiler");
    words.push_back(word);
  }
  if (!contracts) words.emplace_back("--fmad=false");
  return words;
}

Words for_amd(const Words& arguments) {
  Words words = build_record(Platform::amd, "compiler");
  constexpr std::string_view placeholder = "-includeSOURCE";
  for (std::string& word : words) {
    if (word.starts_with(placeholder))
      word.replace(0, placeholder.size(), "-include" + source_folder().string());
  }
  for (const std::string& word : arguments) {
    if (word == "--coverage") {
      words.insert(words.end(), {"-Xarch_host", "-fsanitize-coverage=inline-8bit-counters"});
    } else if (is_source(word)) {
      words.insert(words.end(), {"-x", "hip", word, "-x", "none"});
    } else {
      words.push_back(word);
    }
  }
  const Words link = build_record(Platform::amd, "link");
  if (std::ranges::count(arguments, "-c") == 0) words.insert(words.end(), link.begin(), link.end());
  return words;
}

}  // namespace

bool is_source(const fs::path& word) {
  const std::string extension = word.extension();
  return extension == ".hip" || extension == ".cu" || extension == ".cpp" || extension == ".cc";
}

Command compile_command(Platform platform, const std::vector<std::string>& arguments) {
  if (platform == Platform::emulator) {
    build(platform, {});
    Command command{arguments};
    command.words.insert(command.words.begin(), library_folder(platform) / "hipemu-cc");
    return command;
  }
  Words rest = arguments;
  if (const auto wave = std::ranges::find(rest, "--wave"); wave != rest.end()) {
    const std::string width = wave + 1 == rest.end() ? "" : wave[1];
    if (width != "32" && (width != "64" || platform == Platform::nvidia)) {
      throw input_error("--wave {}: NVIDIA has 32 lanes, and AMD 32 or 64", width);
    }
    rest.erase(wave, wave + 2);
    if (platform == Platform::amd)
      rest.emplace_back(width == "64" ? "-mwavefrontsize64" : "-mno-wavefrontsize64");
  }
  return {platform == Platform::amd ? for_amd(rest) : for_nvcc(rest)};
}

std::vector<std::string> kernel_flags() { return {"-O2", "-ffp-contract=off"}; }

}  // namespace wavefuzz
