// A campaign as a Slurm job array. Tasks share its directory, each under a node name of its own.
#include <fmt/ranges.h>

#include <cmath>
#include <iomanip>
#include <sstream>

#include "fuzz/cli/examination.hpp"
#include "fuzz/cli/run.hpp"
#include "fuzz/cli/slurm_request.hpp"

namespace wavefuzz {
namespace {

using Words = std::vector<std::string>;

/// For start-up, and for the triage of a finding that comes at the very end.
constexpr double margin_seconds = 15 * 60;

Words run_arguments(const Options& o, const CampaignSettings& settings) {
  Words words{"run",
              "--out",
              settings.out,
              "--seed",
              std::to_string(settings.seed),
              "--hang-timeout",
              o.hang_timeout};
  const auto add = [&](const char* option, const std::string& value) {
    if (!value.empty()) words.insert(words.end(), {option, value});
  };
  add("--compile-timeout", o.compile_timeout);
  add("--time", o.time);
  add("--cases", o.cases);
  add("--memory-limit", o.memory_limit);
  add("--jobs", o.jobs > 0 ? std::to_string(o.jobs) : "");
  for (const std::string& path : o.corpus) add("--corpus", path);
  for (const std::string& path : o.shapes) add("--shapes", path);
  for (const std::string& column : o.columns) add("--column", column);
  if (o.skip_bad_rows) words.emplace_back("--skip-bad-rows");
  for (const std::string& path : o.known) add("--known", path);
  if (o.stop_on_finding) words.emplace_back("--stop-on-finding");
  if (o.records) words.emplace_back("--record");
  std::ranges::copy(emulator_words(o), std::back_inserter(words));
  if (o.no_guard_pages) words.emplace_back("--no-guard-pages");
  words.insert(words.end(), o.operands.begin(), o.operands.end());
  return words;
}

std::string wavefuzz_line(const Options& options, const Words& arguments) {
  Command command;
  std::istringstream prefix(options.prefix);
  for (std::string word; prefix >> std::quoted(word);) command.words.push_back(word);
  command.words.push_back(own_executable());
  command.words.insert(command.words.end(), arguments.begin(), arguments.end());
  return command.text();
}

/// Returns the job's number. Of two options that disagree, the later one wins.
std::string sbatch(const fs::path& script, const std::string& lines, const fs::path& log,
                   std::initializer_list<Words> options, const Environment& environment = {}) {
  write_file(script, "#!/bin/sh\nexport WAVEFUZZ_NO_BUILD=1\n" + lines);
  Command command{{"sbatch", "--parsable", "--job-name=wavefuzz", "--open-mode=append",
                   "--output=" + log.string()},
                  environment};
  for (const Words& more : options)
    command.words.insert(command.words.end(), more.begin(), more.end());
  command.words.push_back(script);
  const Finished finished = run_command(command, 120);
  if (finished.exit_code != 0)
    throw machine_error("{} failed: {}", command.text(), finished.output);
  std::string answer = finished.output.substr(0, finished.output.find_last_not_of('\n') + 1);
  answer.erase(0, answer.rfind('\n') + 1);  // Warnings come first.
  return answer.substr(0, answer.find(';'));
}

/// Here, so that the tasks do not all build at once on a shared file system. A login node cannot
/// tell whose GPUs the tasks will get, so it builds for every vendor that it can.
void build_for_tasks(const Options& options, const std::string& device) {
  const Platform likeliest = choose_platform(device, true);
  const auto build_for = [&](Platform platform) {
    say(options, fmt::format("device: {}\n", name_of(platform)));
    build_targets(target_names(options), platform);
    const Examination built(options, platform);
  };
  if (likeliest == Platform::emulator) return build_for(likeliest);
  std::vector<Error> errors;
  bool has_built = false;
  for (const Platform platform : {Platform::amd, Platform::nvidia}) {
    if (!why_unsupported(platform).empty()) continue;
    try {
      build_for(platform);
      has_built = true;
    } catch (const Error& error) {
      say(options,
          fmt::format("tasks cannot run on {} GPUs: {}\n", name_of(platform), error.what()));
      errors.push_back(error);
    }
  }
  if (!has_built) throw Error(errors.front());
}

/// It fuzzes on those of its GPUs that `doctor` passes.
std::string task_script(const Options& options, const std::string& device,
                        const CampaignSettings& settings) {
  return fmt::format(
      "usable={}\"$SLURM_ARRAY_TASK_ID\"\n"
      "rm -f \"$usable\"\n"
      "{} --usable \"$usable\"\n"
      "[ -s \"$usable\" ] || exit 3\n"
      "exec {} --device \"$(cat \"$usable\")\" --node \"task-$SLURM_ARRAY_TASK_ID\"\n",
      shell_word(settings.out / "slurm/devices-"),
      wavefuzz_line(options, {"doctor", "--device", device}),
      wavefuzz_line(options, run_arguments(options, settings)));
}

}  // namespace

int submit_verb(const Options& options) {
  CampaignSettings settings = campaign_settings(options);
  runner_settings(options);
  settings.out = fs::absolute(settings.out);
  const std::string device = options.device == "auto" ? "gpu" : options.device;
  build_for_tasks(options, device);
  const Store store(settings.out, true,
                    [](const fs::path&, const std::string& why) { throw input_error("{}", why); });
  const fs::path folder = settings.out / "slurm";
  make_directories(folder);

  std::string logs;  // Slurm reads % in a log's path as a pattern.
  for (const char c : folder.string()) logs += c == '%' ? "%%" : std::string(1, c);
  Words ours{fmt::format("--array=0-{}", options.tasks - 1), "--requeue", "--nodes=1"};
  if (std::isfinite(settings.seconds))
    ours.push_back(fmt::format("--time={}", std::ceil((settings.seconds + margin_seconds) / 60)));
  const std::string array =
      sbatch(folder / "task.sh", task_script(options, device, settings), logs + "/task-%a.log",
             {ours, task_resources(options), options.sbatch});
  say(options, fmt::format("submitted array {} of {} tasks", array, options.tasks));

  Environment without_gpus;
  for (const std::string& name : gpu_variables()) without_gpus[name] = std::nullopt;
  try {
    const std::string report = sbatch(
        folder / "report.sh",
        fmt::format("exec {}\n", wavefuzz_line(options, {"report", settings.out})),
        logs + "/report.log",
        {report_options(options), {"--dependency=afterany:" + array, "--time=10"}}, without_gpus);
    say(options, fmt::format(", and job {} to write the report after it\n", report));
  } catch (const Error& error) {
    // Some partitions take no job without a GPU, and the array is on its way regardless.
    say(options,
        fmt::format("\nno job will write the report, so run `wavefuzz report` yourself: {}\n",
                    error.what()));
  }
  say(options, labelled("next", Command{{"wavefuzz", "status", settings.out}}.text()));
  return nothing_found;
}

}  // namespace wavefuzz
