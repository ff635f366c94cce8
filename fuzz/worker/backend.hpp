// How tensors get their contents and are compared: by kernels on a GPU, and in place and lazily on
// the emulator. A worker is linked with one of the two.
#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>

#include "fuzz/core/checking.hpp"
#include "fuzz/core/edges.hpp"
#include "fuzz/core/endless.hpp"
#include "fuzz/core/image.hpp"
#include "fuzz/core/plan.hpp"
#include "fuzz/core/verdict.hpp"
#include "fuzz/worker/budget.hpp"
#include "fuzz/worker/tally.hpp"

namespace wavefuzz {

/// Device memory and what it holds: an image, or else one byte throughout.
struct Contents {
  unsigned char* data = nullptr;
  std::uint64_t bytes = 0;
  const Image* image = nullptr;
  unsigned char constant = 0;

  void read(std::uint64_t offset, std::uint64_t count, void* to) const;
};

struct Check {
  Contents expected;
  Contract contract{};
  Picture picture{};
  /// What an output held before the call.
  std::optional<Contents> initial{};

  Tally tally{};
  std::uint64_t compared = 0;
  std::uint64_t first_actual = 0;
};

/// Of the workgroups of each launch.
enum class Order : std::uint8_t { ascending, reversed };

/// How the launches of one call ended.
struct Ending {
  std::optional<Failure> failure{};
  bool sampled = false;
  bool abandoned = false;
  bool is_out_of_memory = false;  ///< It was abandoned for touching more than --memory-limit.
  Cost cost{.ends = true};        ///< It was abandoned for its time, unless this ends.
  Order order = Order::ascending;
  std::vector<std::string> notes{};
  double emulated_seconds = 0;
};

class Backend {
 public:
  virtual ~Backend() = default;

  /// The emulator checks every access, so it needs no canaries.
  virtual bool is_emulator() const = 0;

  /// Those of the kernels that are loaded, where the device can tell.
  virtual std::vector<EdgeCounter> edge_counters() const { return {}; }

  /// Images from earlier cases may be gone.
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

inline void Contents::read(std::uint64_t offset, std::uint64_t count, void* to) const {
  if (image != nullptr) return image->read(offset, count, to);
  std::fill_n(static_cast<unsigned char*>(to), count, constant);
}

}  // namespace wavefuzz
