#include "fuzz/worker/job.hpp"

#include <dlfcn.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>

#include "fuzz/base/files.hpp"
#include "fuzz/evaluate/device_reference.hpp"

namespace wavefuzz {
namespace {

bool supervised = true;

/// Lazily, so that a driver can describe its operator without its kernels.
void load(const std::string& path, int scope) {
  if (dlopen(path.c_str(), RTLD_LAZY | scope) == nullptr) throw machine_error("{}", dlerror());
}

}  // namespace

Job::Job(Assignment assignment, Journal& journal)
    : assignment_(std::move(assignment)), journal_(&journal) {
  for (const std::string& module : subject().modules) load(module, RTLD_GLOBAL);
  for (const Target& target : registered_targets()) {
    if (target.name == subject().symbol) target_ = target;
  }
  if (target_ && target_->rules != nullptr) own_op_ = narrowed(op(), target_->rules);
  const OperatorSpec* own = target_ ? find_operator(target_->operator_name) : nullptr;
  if (own != nullptr && own->reference_is_on_device) own_op_ = with_reference_on_device(op());
}

const Target& Job::target() const {
  if (!target_) throw input_error("no target \"{}\" is defined", subject().symbol);
  return *target_;
}

Launcher& Job::launcher() {
  if (!launcher_) launcher_ = std::make_unique<ModuleLauncher>(target());
  return *launcher_;
}

void Job::adopt(Target target, OperatorSpec op, std::unique_ptr<Launcher> launcher) {
  launcher_ = std::move(launcher);
  target_ = std::move(target);
  own_op_ = op.reference_is_on_device ? with_reference_on_device(std::move(op)) : std::move(op);
}

const OperatorSpec& Job::op() const {
  return own_op_ ? *own_op_ : operator_named(target().operator_name);
}

const OperatorSpec& Job::operator_named(const std::string& name) const {
  const fs::path driver = fs::path(subject().drivers) / (name + ".so");
  if (find_operator(name) == nullptr && fs::exists(driver)) load(driver, RTLD_LOCAL);
  const OperatorSpec* op = find_operator(name);
  if (op == nullptr)
    throw input_error("no operator \"{}\" is defined or bundled; see `wavefuzz list`", name);
  return *op;
}

Evaluator& Job::evaluator() {
  if (!evaluator_) evaluator_.emplace(target(), launcher(), *journal_, checking());
  return *evaluator_;
}

std::optional<Verdict> Job::earlier_verdict() {
  if (!has_earlier_verdicts()) return std::nullopt;
  return assignment_.verdicts[next_verdict_++];
}

void Job::report(const Verdict& verdict, bool isolates) {
  emit(event::Judged{verdict});
  if (verdict.failure.kind == FailureKind::fault || isolates) leave();
}

void stand_alone() { supervised = false; }

void emit(const Event& event) {
  const std::string line = event_line(event);
  for (std::string_view rest = line; !rest.empty();) {
    const ssize_t written = write(events_descriptor, rest.data(), rest.size());
    if (written < 0 && errno != EINTR) leave(machine_cannot);
    rest.remove_prefix(std::max<ssize_t>(written, 0));
  }
}

void leave(int status) {
  std::fflush(nullptr);
  _exit(status);
}

void leave_with(const std::exception& error) {
  const auto* known = dynamic_cast<const Error*>(&error);
  const bool exhausted = dynamic_cast<const std::bad_alloc*>(&error) != nullptr ||
                         dynamic_cast<const TooLarge*>(&error) != nullptr;
  const ExitStatus status = known != nullptr ? known->status
                            : exhausted      ? machine_cannot
                                             : bad_input;
  const std::string message =
      known != nullptr || exhausted
          ? error.what()
          : fmt::format("the operator or its reference threw: {}", error.what());
  if (supervised) {
    emit(event::GaveUp{status, message});
  } else {
    fmt::print(stderr, "wavefuzz: {}\n", printable(message));
  }
  leave(status);
}

}  // namespace wavefuzz
