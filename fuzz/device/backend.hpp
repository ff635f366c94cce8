// How tensors get their contents and are compared: by kernels on a GPU, and in place and lazily on
// the emulator. A worker is linked with one of the two.
#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>

#include "fuzz/data/tensor_image.hpp"
#include "fuzz/device/budget.hpp"
#include "fuzz/model/plan.hpp"
#include "fuzz/oracles/checking.hpp"
#include "fuzz/oracles/comparison.hpp"
#include "fuzz/oracles/mismatches.hpp"
#include "fuzz/oracles/verdict.hpp"
#include "fuzz/protocol/edges.hpp"

namespace wavefuzz {

class Backend {
 public:
  virtual ~Backend() = default;

  /// The emulator calls this while a call is at work within its budget. It bounds kernels by their
  /// steps, so how long they take on a busy machine must not make them a hang.
  std::function<void()> on_progress;

  /// The emulator checks every access, so it needs no canaries.
  virtual bool is_emulator() const = 0;

  /// Those of the kernels that are loaded, where the device can tell.
  virtual std::vector<EdgeCounter> edge_counters() const { return {}; }

  /// Images from earlier cases may be gone.
  /// For the calls that follow, even if the settings do not ask for it.
  virtual void add_all_checkers(bool /*adds*/) {}

  virtual void begin_case() {}
  /// Only the emulator can choose an order.
  virtual void begin_call(const Plan& /*plan*/, const Budget& /*budget*/, Order /*order*/) {}
  /// After `flush`, the default stream sees the contents. An image must live until `detach`.
  virtual void attach(const std::string& name, const Contents& contents) = 0;
  virtual void flush() = 0;
  /// Waits for every stream.
  virtual void wait() {}
  /// Compares what the default stream leaves, unless the call failed or was abandoned. The checks
  /// must live until `settle`, and may count nothing wrong before it.
  virtual Ending end_call(std::span<Check> checks) = 0;
  /// Waits for all that has been started. Returns a fault, if there has ever been one.
  virtual std::optional<Failure> settle() { return std::nullopt; }
  virtual void detach(unsigned char* data) = 0;
};

std::unique_ptr<Backend> make_backend(const Checking& checking);

}  // namespace wavefuzz
