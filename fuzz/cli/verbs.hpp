// The command line as parsed, and a function for each verb.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace wavefuzz {

struct Options {
  std::string device = "auto";
  bool json = false;
  std::vector<std::string> operands;  ///< Targets, paths or compiler arguments.
  std::string target, out;

  std::string memory_limit, hang_timeout = "30s", compile_timeout = "10m";
  bool all_checkers = false, no_guard_pages = false;
  std::string chip;
  std::vector<std::string> checkers, suppressed;

  std::string time, cases, seed, node = "local";
  int jobs = 0;
  bool stop_on_finding = false, records = false;
  std::vector<std::string> corpus, known, shapes, columns;
  bool skip_bad_rows = false;

  std::string since;
  bool standalone = false;

  std::vector<std::string> kernels, references;

  std::string sample = "50";
  std::vector<std::string> only;
  bool list = false;

  int tasks = 1;
  std::vector<std::string> sbatch;
  std::string prefix;
};

// Each returns the exit status.
int list_verb(const Options& options);
int draft_verb(const Options& options);
int record_verb(const Options& options);
int run_verb(const Options& options);
int replay_verb(const Options& options);
int minimize_verb(const Options& options);
int repro_verb(const Options& options);
int mutate_verb(const Options& options);
int status_verb(const Options& options);
int report_verb(const Options& options);
int doctor_verb(const Options& options);
int submit_verb(const Options& options);
int cc_verb(const Options& options);
int emulate_verb(const Options& options);

/// For `fuzz_<operator>`, which is this program under another name.
[[noreturn]] void become_libfuzzer(const std::string& operator_name,
                                   const std::vector<std::string>& arguments);

/// Prints an error as every verb does, and returns its exit status.
int complain(const Options& options, const std::exception& error);

}  // namespace wavefuzz
