#include "fuzz/targets/python_target.hpp"

#include "fuzz/targets/python_server.hpp"
#include "fuzz/targets/worker.hpp"

namespace wavefuzz {
namespace {

class PythonCode final : public Code {
 public:
  /// Without an operator's name in `facts`, its workers can only list the file's targets.
  PythonCode(fs::path file, fs::path library, TargetFacts facts = {})
      : file_(std::move(file)), library_(std::move(library)), facts_(std::move(facts)) {}

  Language language() const override { return Language::python; }
  std::vector<std::string> modules() const override { return {}; }
  std::unique_ptr<Child> start(const Command& command,
                               const std::vector<int>& descriptors) const override {
    Json setup{{"file", file_.string()},
               {"target", facts_.name},
               {"library", library_.string()},
               {"variant", facts_.variant},
               {"cache", cache_.string()},
               {"environment", Json::object()},
               {"on_host", facts_.on_host},
               {"draft", facts_.draft},
               {"lists", facts_.operator_name.empty()}};
    for (const auto& [name, value] : command.environment)
      setup["environment"][name] = value ? Json(*value) : Json();
    for (const std::string& name : facts_.caches) {
      if (!cache_.empty()) setup["environment"][name] = (cache_ / name).string();
    }
    return std::make_unique<ForkedWorker>(setup, descriptors);
  }

  std::string build_id() const override { return facts_.sources; }
  /// Python may import any file at any time.
  bool may_differ_from(const std::string&) const override { return true; }
  Json toolchain(Platform) const override {
    return {{"compiler", facts_.toolchain}, {"flags", describe_call(facts_.variant)}};
  }

  std::shared_ptr<const Code> copied_to(const fs::path&) const override { return nullptr; }
  std::vector<std::string> cache_variables() const override { return facts_.caches; }
  std::shared_ptr<const Code> with_caches_in(const fs::path& folder) const override {
    make_directories(folder / "building");
    for (const std::string& name : facts_.caches) make_directories(folder / name);
    auto code = std::make_shared<PythonCode>(*this);
    code->cache_ = folder;
    return code;
  }

  std::string draft() const override { return facts_.draft; }
  std::vector<std::string> notes() const override { return facts_.notes; }
  std::shared_ptr<const Code> with_draft(const std::string& draft) const override {
    if (facts_.draft.empty()) return nullptr;
    auto code = std::make_shared<PythonCode>(*this);
    code->facts_.draft = draft;
    return code;
  }

 private:
  fs::path file_, library_;
  TargetFacts facts_;
  fs::path cache_;  ///< Empty while it uses the user's own cache directories.
};

}  // namespace

std::vector<BuiltTarget> python_targets(const fs::path& file, Platform platform,
                                        const std::string& wanted, const std::string& draft) {
  build(platform, {"python"});
  const fs::path library = library_folder(platform) / "python.so";
  if (!fs::exists(library))
    throw machine_error("{} is missing; build with DLPack's header, from libdlpack-dev",
                        library.string());
  const BuiltTarget whole_file{.code = std::make_shared<PythonCode>(
                                   file, library, TargetFacts{.name = wanted, .draft = draft})};
  std::vector<BuiltTarget> targets;
  for (const TargetFacts& t : ask({platform}, whole_file, ListTargets{}).targets) {
    targets.push_back({file.string() + ":" + t.name, t.operator_name, t.name, file, platform,
                       std::make_shared<PythonCode>(file, library, t)});
  }
  if (targets.empty())
    throw input_error(
        "{} has no function marked with an operator's .target, and calls no wf.compare",
        file.string());
  return targets;
}

}  // namespace wavefuzz
