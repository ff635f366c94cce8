#include "fuzz/mutation/mutants.hpp"

#include <algorithm>
#include <fstream>

#include "fuzz/base/random.hpp"
#include "fuzz/targets/worker.hpp"

namespace wavefuzz {
namespace {

std::string run_mutator(const char* verb, const BuiltTarget& target,
                        const std::vector<std::string>& more = {}) {
  constexpr double most_seconds = 1800;
  build(Platform::emulator, {"mutate"});
  Command command{
      {library_folder(Platform::emulator) / "hipemu-mutate", verb, target.code->modules().at(0)}};
  command.words.insert(command.words.end(), more.begin(), more.end());
  const Finished finished = run_command(command, most_seconds);
  if (finished.exit_code != 0)
    throw machine_error("{} failed:\n{}", command.text(), finished.output);
  return finished.output;
}

/// Triton compiles a kernel anew for many calls, so its source is changed and not its code.
bool is_source(const BuiltTarget& target) { return target.code->language() == Language::python; }

}  // namespace

std::vector<Mutant> mutants_of(const BuiltTarget& target) {
  const Json listed = is_source(target)
                          ? Json(ask({target.platform}, target, ListMutants{}).mutants)
                          : Json::parse(run_mutator("list", target));
  auto mutants = listed.get<std::vector<Mutant>>();
  if (mutants.empty()) {
    throw input_error("{} has nothing to mutate{}", target.name,
                      target.user_file.extension() == ".so"
                          ? "; build the library with `wavefuzz cc --device emulator --coverage`"
                      : is_source(target) ? ": it launches no Triton kernel"
                                          : " in its device code");
  }
  for (Mutant& mutant : mutants) mutant.target = target.name;
  return mutants;
}

void shuffle_mutants(std::vector<Mutant>& mutants, std::uint64_t seed) {
  std::ranges::sort(mutants, {}, [&](const Mutant& m) {
    // Not by the folder of a user's file, so that every checkout draws the same sample.
    return hash_text(m.mutant, hash_text(fs::path(m.target).filename().native(), mix(seed)));
  });
}

std::string build_mutant(const BuiltTarget& target, const Mutant& mutant, const fs::path& out) {
  if (is_source(target)) return mutant.mutant;
  run_mutator("build", target, {mutant.mutant, out});
  return out;
}

bool optimizes_to_original(const BuiltTarget& target, const Mutant& mutant) {
  return !is_source(target) &&
         run_mutator("digest", target, {mutant.mutant}) == run_mutator("digest", target, {"none"});
}

std::string source_line(const Mutant& mutant) {
  for (const fs::path& folder : {overlay_folder(mutant.target), source_folder(), fs::path()}) {
    std::ifstream file(folder / mutant.file);
    std::string line;
    for (unsigned number = 1; std::getline(file, line); ++number) {
      if (number == mutant.line) return line.substr(0, line.find('\r'));
    }
  }
  return "";
}

}  // namespace wavefuzz
