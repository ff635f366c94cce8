// Replaying and minimizing, each in workers of its own.
#pragma once

#include "fuzz/campaign/targets.hpp"
#include "fuzz/core/cause.hpp"

namespace wavefuzz {

std::vector<Verdict> replay(const Seat& seat, const BuiltTarget& target, Replay request,
                            const std::function<void(const Verdict&)>& on_verdict = {});
Verdict replay_one(const Seat& seat, const BuiltTarget& target, const Json& c, Effort effort);

/// The same verdict, unless the case outlasted the hang timeout and smaller ones show that it is
/// only slow. Then it is skipped.
Verdict excusing_slowness(const Seat& seat, const BuiltTarget& target, const Json& c,
                          Verdict verdict, Effort effort);

/// Whether any of the verdicts, or else some other case, shows the target using the device.
bool uses_device(const Seat& seat, const BuiltTarget& target, const std::vector<Verdict>& verdicts);

/// The minimized failure, what lies just short of it, and what separates the two.
std::string describe(const Minimization& minimization);

}  // namespace wavefuzz
