#include "fuzz/cli/slurm_request.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>
#include <regex>

namespace wavefuzz {
namespace {

/// A GPU's worker has threads for references, and host memory for the index tables of huge cases.
constexpr int cores_per_gpu = 4, gib_per_gpu = 16;
constexpr int usual_emulators = 4, gib_per_emulator = 4;

constexpr const char* gpu_options = "--gres.*|--gpu.*|-G|--tres-per-task|--ntasks-per-gpu";
constexpr const char* core_options = "--cpus-per-(task|gpu)|-c|--mincpus|--exclusive";
constexpr const char* memory_options = "--mem(-per-(cpu|gpu))?";

struct SbatchOption {
  std::string name, value;
  std::vector<std::string> words;

  bool is(const char* pattern) const { return std::regex_match(name, std::regex(pattern)); }
};

/// sbatch takes `--name=value`, `--name value`, `-Nvalue` and `-N value`.
std::vector<SbatchOption> parse_sbatch(const std::vector<std::string>& words) {
  std::vector<SbatchOption> options;
  for (const std::string& word : words) {
    if (!word.starts_with('-') && !options.empty()) {
      options.back().value = word;
      options.back().words.push_back(word);
      continue;
    }
    const bool is_long = word.starts_with("--");
    const std::size_t end = std::min(is_long ? word.find('=') : 2, word.size());
    options.push_back(
        {word.substr(0, end), word.substr(std::min(end + is_long, word.size())), {word}});
  }
  return options;
}

/// The number in `8` or `mi300:8`, or among generic resources in `gpu:mi300:8`. Else 0.
int gpu_count(const std::string& value, bool is_generic) {
  const std::regex pattern(
      is_generic ? R"((?:.*,)?(?:gres[/:])?gpu(?::[^:,=]*?)??(?:[:=](\d{1,4}))?(?:,.*)?)"
                 : R"((?:.*:)?(\d{1,4}))");
  std::smatch match;
  if (!std::regex_match(value, match, pattern)) return 0;
  return match[1].matched ? std::stoi(match[1]) : 1;
}

int gpus_of_task(const std::vector<SbatchOption>& given) {
  int gpus = 0;
  for (const std::string& name : gpu_variables()) {
    if (const char* value = std::getenv(name.c_str()))
      gpus = std::max(gpus, gpu_count(value, name == "SBATCH_GRES"));
  }
  for (const SbatchOption& option : given) {
    const bool is_generic = option.is("--gres|--tres-per-task");
    if (!is_generic && !option.is("--gpus(-per-(node|task))?|-G")) continue;
    if (const int count = gpu_count(option.value, is_generic); count > 0) gpus = count;
  }
  return gpus;
}

}  // namespace

const std::vector<std::string>& gpu_variables() {
  static const std::vector<std::string> names{"SBATCH_GRES", "SBATCH_GPUS", "SBATCH_GPUS_PER_NODE",
                                              "SBATCH_GPUS_PER_TASK"};
  return names;
}

std::vector<std::string> task_resources(const Options& options) {
  const std::vector<SbatchOption> given = parse_sbatch(options.sbatch);
  const auto lacks = [&](const char* pattern) {
    return std::ranges::none_of(given, [&](const SbatchOption& o) { return o.is(pattern); });
  };
  const bool is_emulated = options.device == "emulator";
  const int workers = !is_emulated       ? gpus_of_task(given)
                      : options.jobs > 0 ? options.jobs
                                         : usual_emulators;
  // A task that has not asked for GPUs uses all that it finds, and so needs the whole node.
  std::vector<std::string> words;
  if (lacks(core_options)) {
    words.push_back(workers == 0 ? "--exclusive"
                                 : fmt::format("--cpus-per-task={}",
                                               workers * (is_emulated ? 1 : cores_per_gpu)));
  }
  if (!lacks(memory_options)) return words;
  // Without --jobs, there is an emulator for each core that the task gets.
  words.push_back(
      is_emulated && options.jobs == 0
          ? fmt::format("--mem-per-cpu={}G", gib_per_emulator)
          : fmt::format("--mem={}G", workers * (is_emulated ? gib_per_emulator : gib_per_gpu)));
  return words;
}

std::vector<std::string> report_options(const Options& options) {
  std::vector<std::string> words{"--cpus-per-task=1"};
  for (const SbatchOption& option : parse_sbatch(options.sbatch)) {
    if (option.is(gpu_options) || option.is(core_options) || option.is(memory_options)) continue;
    words.insert(words.end(), option.words.begin(), option.words.end());
  }
  return words;
}

}  // namespace wavefuzz
