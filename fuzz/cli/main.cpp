#include <CLI/CLI.hpp>
#include <csignal>
#include <filesystem>

#include "fuzz/base/error.hpp"
#include "fuzz/base/json.hpp"
#include "fuzz/base/process.hpp"
#include "fuzz/cli/verbs.hpp"
#include "fuzz/targets/chip.hpp"
#include "fuzz/targets/user_module.hpp"

namespace wavefuzz {
namespace {

using Verb = int (*)(const Options&);

class CommandLine {
 public:
  Options options;
  Verb verb = nullptr;
  CLI::App app{"Fuzzes GPU kernels, bit for bit, against CPU references.", "wavefuzz"};

  CommandLine() {
    app.set_version_flag("--version", "wavefuzz " WAVEFUZZ_VERSION);
    app.footer(
        "Exit status: 0 done, with nothing found, 1 findings, 2 bad usage or input, 3 the machine "
        "cannot do "
        "it.");
    app.require_subcommand(0, 1);
    with_device(&app);

    with_json(with_device(add("list", "Operators, targets, defects and parameters", list_verb)))
        ->add_option("TARGET", options.operands,
                     "Only these: name, or path[:name] for a file of yours");

    CLI::App* run =
        with_fuzzing(add("run", "Fuzz targets; with none, every correct bundled one", run_verb));
    with_json(run)->add_option("--node", options.node,
                               "This run's name, where several share --out");

    one_path(with_json(with_device(
                 add("draft", "Print the operator that wf.compare infers", draft_verb))),
             "TARGET");

    CLI::App* record = with_device(
        add("record", "Note a command's calls of a kernel, as a file for run", record_verb));
    repeatable(record, "--kernel", options.kernels, "MODULE:FUNCTION")->required();
    repeatable(record, "--reference", options.references, "MODULE:FUNCTION, one for each kernel")
        ->required();
    record->add_option("--out", options.out, "The Python file to write")->required();
    record->add_option("COMMAND", options.operands, "After --, as in: -- pytest tests")->required();

    CLI::App* replay = with_json(with_case(add("replay", "Run stored cases", replay_verb)));
    replay->add_option("PATH", options.operands, "Cases, findings, artifacts or folders")
        ->required();

    CLI::App* minimize =
        with_json(with_case(add("minimize", "Shrink a failing case", minimize_verb)));
    one_path(minimize, "PATH")->add_option("--out", options.out, "The file for the smallest case");
    minimize->add_option("--time", options.time, "Settle for what there is after this long (10m)");

    CLI::App* repro = with_json(
        with_case(add("repro", "Write a short reproducer, and a bug report", repro_verb)));
    one_path(repro, "PATH")
        ->add_option("--out", options.out, "The folder for repro.hip or test_repro.py")
        ->required();
    repro->add_flag("--standalone", options.standalone, "Paste a library's headers into repro.hip");

    CLI::App* mutate = with_json(with_checking(
        add("mutate", "Plant bugs in device code, and see which ones fuzzing finds", mutate_verb)));
    mutate->add_option("TARGET", options.operands, "name or path[:name]; with none, all bundled");
    mutate->add_option("--sample", options.sample, "How many mutants, or all (50)");
    mutate->add_option("--time", options.time, "CPU time for each mutant (20s)");
    mutate->add_option("--seed", options.seed, "Otherwise a random one, which is printed");
    repeatable(mutate, "--only", options.only, "This mutant, in place of a sample");
    mutate->add_flag("--list", options.list, "Name the mutants, and fuzz none");
    mutate->add_option("--jobs", options.jobs, "Mutants at a time (one for each core)")
        ->check(CLI::Range(1, 4096));
    mutate->add_option("--out", options.out,
                       "Where a finding in the unmutated target goes (wavefuzz-out)");

    one_path(with_json(add("status", "How a campaign stands", status_verb)), "DIR");
    CLI::App* report = one_path(
        with_json(add("report", "Write a campaign's page, and its reports for CI", report_verb)),
        "DIR");
    report->add_option("--since", options.since,
                       "An earlier campaign, to say what is new or fixed");
    report->add_option("--out", options.out, "The folder for the reports (DIR)");

    with_json(with_device(add("doctor", "Check this node", doctor_verb)))
        ->add_option("--usable", options.out,
                     "A file for the devices that passed, as for --device");

    CLI::App* submit =
        with_fuzzing(add("submit", "Run a campaign as a Slurm job array", submit_verb));
    submit->add_option("--tasks", options.tasks, "Tasks in the array")->check(CLI::Range(1, 10000));
    repeatable(submit, "--sbatch", options.sbatch, "An option for sbatch, as in --sbatch=--gpus=8");
    submit->add_option("--prefix", options.prefix,
                       "Words before each command, such as a container's");

    add("cc", "Build HIP source: cc [--device D] [--chip C] [--wave 32|64] [flags] FILE.hip -o OUT",
        cc_verb);

    CLI::App* emulate =
        add("emulate", "Run a Python script with an emulated GPU as its \"cuda\"", emulate_verb);
    emulate->add_option("--chip", options.chip, "gfx942, gfx950 or gfx1100");
    emulate->add_flag("--all-checkers", options.all_checkers, "Also look for races and the like");
    emulate->positionals_at_end()
        ->add_option("SCRIPT", options.operands, "The script, and then its own arguments")
        ->required();
  }

 private:
  CLI::App* add(const char* name, const char* description, Verb chosen) {
    return app.add_subcommand(name, description)->callback([this, chosen] { verb = chosen; });
  }
  static CLI::Option* repeatable(CLI::App* command, const char* name, std::vector<std::string>& to,
                                 const char* help) {
    return command->add_option(name, to, help)->allow_extra_args(false);
  }
  CLI::App* one_path(CLI::App* command, const char* name) {
    command
        ->add_option_function<std::string>(name,
                                           [this](const auto& path) { options.operands = {path}; })
        ->required();
    return command;
  }
  CLI::App* with_device(CLI::App* command) {
    command->add_option("--device", options.device, "auto, emulator, gpu or gpu:0,1");
    command->add_option("--chip", options.chip, "For the emulator: gfx942, gfx950 or gfx1100");
    return command;
  }
  CLI::App* with_json(CLI::App* command) {
    command->add_flag("--json", options.json, "Print one JSON object on standard output");
    return command;
  }
  CLI::App* with_checking(CLI::App* command) {
    with_device(command)->add_option("--memory-limit", options.memory_limit,
                                     "Device memory, as in 16G");
    command->add_option("--hang-timeout", options.hang_timeout, "How long one call may take (30s)");
    command->add_option("--compile-timeout", options.compile_timeout,
                        "How long a target may take to compile a kernel (10m)");
    command->add_flag("--all-checkers", options.all_checkers,
                      "On the emulator, use every checker, and on every case");
    repeatable(command, "--checkers", options.checkers,
               "Only these, as in shared-race,global-race, or none")
        ->delimiter(',');
    repeatable(command, "--suppress", options.suppressed,
               "A line that they pass over, as in a.hip:12");
    command->add_flag("--no-guard-pages", options.no_guard_pages,
                      "Guard memory with canaries alone");
    return command;
  }
  CLI::App* with_case(CLI::App* command) {
    with_checking(command)->add_option("--target", options.target,
                                       "In place of the case's own target");
    return command;
  }
  CLI::App* with_fuzzing(CLI::App* command) {
    with_checking(command)->add_option("TARGET", options.operands,
                                       "name, name@defect or path[:name]");
    command->add_option("--time", options.time,
                        "As in 90s, 15m or 8h (1m, unless --cases is given)");
    command->add_option("--cases", options.cases, "Stop after this many, shared among the targets");
    command->add_option("--seed", options.seed, "Otherwise a random one, which is printed");
    command->add_option("--out", options.out, "The campaign's directory (wavefuzz-out)");
    command->add_flag("--stop-on-finding", options.stop_on_finding, "Stop once one is minimized");
    command->add_flag("--record", options.records, "List every case, to run them again in order");
    command->add_option("--jobs", options.jobs, "Emulator workers (one for each core)")
        ->check(CLI::Range(1, 4096));
    repeatable(command, "--corpus", options.corpus, "Cases to start from");
    repeatable(command, "--shapes", options.shapes, "A CSV file whose columns name parameters");
    repeatable(command, "--column", options.columns, "A column of that file, as in M=tokens");
    command->add_flag("--skip-bad-rows", options.skip_bad_rows,
                      "Leave out rows that are no valid case");
    repeatable(command, "--known", options.known,
               "Findings, or a campaign's, that do not fail this run");
    return command;
  }
};

/// A compiler's flags are not ours to parse, so only --device and --chip are taken out of them.
bool take_compiler_arguments(std::vector<std::string> words, Options& options) {
  for (std::size_t i = 0; i < words.size(); ++i) {
    if (words[i].starts_with("--device=")) {
      options.device = words[i].substr(words[i].find('=') + 1);
    } else if (words[i] == "--device" && i + 1 < words.size()) {
      options.device = words[++i];
    } else if (words[i].starts_with("--chip=")) {
      options.chip = words[i].substr(words[i].find('=') + 1);
    } else if (words[i] == "--chip" && i + 1 < words.size()) {
      options.chip = words[++i];
    } else {
      options.operands.push_back(words[i]);
    }
  }
  std::vector<std::string>& rest = options.operands;
  if (rest.empty() || rest[0] != "cc") return false;
  if (rest.size() > 1 && (rest[1] == "--help" || rest[1] == "-h")) return false;
  rest.erase(rest.begin());
  return true;
}

/// `--chip` means the emulator. Without it, the chip is the one that users' files are built for.
void choose_chip(Options& options) {
  if (!options.chip.empty() && options.device.starts_with("gpu"))
    throw input_error("--chip is for the emulator, and --device {} is a GPU", options.device);
  if (!options.chip.empty()) options.device = "emulator";
  emulate_chip(options.chip.empty() ? chip_named_by(user_flags()) : options.chip);
}

int run(int argc, char** argv, Options& options) {
  const std::string name = std::filesystem::path(argv[0]).filename();
  if (name.starts_with("fuzz_")) become_libfuzzer(name.substr(5), {argv, argv + argc});
  if (take_compiler_arguments({argv + 1, argv + argc}, options)) {
    choose_chip(options);
    return cc_verb(options);
  }

  CommandLine line;
  try {
    line.app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    if (const auto words = line.app.remaining();
        line.app.get_subcommands().empty() && !words.empty() && !words[0].starts_with('-'))
      throw input_error("there is no command {}; see wavefuzz --help", excerpt(words[0]));
    return line.app.exit(error) == 0 ? 0 : 2;
  }
  if (line.verb == nullptr) {
    std::fputs(line.app.help().c_str(), stderr);
    return 2;
  }
  options = line.options;
  choose_chip(options);
  catch_stop_signals();
  std::signal(SIGPIPE, [](int) {});  // A handler, unlike SIG_IGN, is not passed on to children.
  return line.verb(options);
}

}  // namespace
}  // namespace wavefuzz

int main(int argc, char** argv) {
  wavefuzz::Options options;
  try {
    return wavefuzz::run(argc, argv, options);
  } catch (const wavefuzz::Interrupted&) {
    return wavefuzz::complain(options, std::runtime_error("interrupted"));
  } catch (const std::exception& error) {
    return wavefuzz::complain(options, error);
  }
}
