// A target in shared libraries, which a plain worker loads.
#include <csignal>

#include "fuzz/base/random.hpp"
#include "fuzz/targets/code.hpp"
#include "fuzz/targets/compiler.hpp"
#include "fuzz/targets/ingredients.hpp"

namespace wavefuzz {
namespace {

constexpr std::size_t most_module_bytes = std::size_t{1} << 32;

std::string own_flags_text(const fs::path& user_file) {
  try {
    const Command flags{ingredients_of(user_file).flags};
    return flags.words.empty() ? "" : " " + flags.text();
  } catch (const Error&) {
    return " and the module's own";
  }
}

class ModuleCode final : public Code {
 public:
  ModuleCode(std::vector<std::string> modules, fs::path user_file)
      : modules_(std::move(modules)), user_file_(std::move(user_file)) {
    for (const std::string& module : modules_)
      hash_ = mix(hash_, std::hash<std::string>{}(read_file(module, most_module_bytes)));
  }

  Language language() const override { return Language::hip; }
  std::vector<std::string> modules() const override { return modules_; }
  std::unique_ptr<Child> start(const Command& command,
                               const std::vector<int>& descriptors) const override {
    return std::make_unique<Process>(command, descriptors, SIGKILL);
  }

  std::string build_id() const override { return fmt::format("{:016x}", hash_); }
  bool may_differ_from(const std::string& build) const override { return build != build_id(); }
  Json toolchain(Platform platform) const override {
    std::vector<std::string> record = build_record(platform, "toolchain");
    record.resize(2);
    if (!user_file_.empty()) record[1] += own_flags_text(user_file_);
    return {{"compiler", record[0]}, {"flags", record[1]}};
  }

  /// A library that the user built stays where it is, since it may look for others beside itself.
  std::shared_ptr<const Code> copied_to(const fs::path& folder) const override {
    if (!is_source(user_file_)) return nullptr;
    make_directories(folder);
    write_file(folder / "module.so", read_file(modules_.front(), most_module_bytes), false);
    return module_code({folder / "module.so"}, user_file_);
  }
  std::vector<std::string> cache_variables() const override { return {}; }
  std::shared_ptr<const Code> with_caches_in(const fs::path&) const override { return nullptr; }

 private:
  std::vector<std::string> modules_;
  fs::path user_file_;
  std::uint64_t hash_ = 0;
};

}  // namespace

std::shared_ptr<const Code> module_code(std::vector<std::string> modules, fs::path user_file) {
  return std::make_shared<ModuleCode>(std::move(modules), std::move(user_file));
}

}  // namespace wavefuzz
