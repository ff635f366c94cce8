// What a test harness can ask of the emulator beyond the HIP API. Ordinary programs need none of
// it.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace hipemu {

/// Writes bytes [offset, offset + bytes) of a buffer to `to`. Both are multiples of 16, except at
/// the buffer's end.
using Fill = std::function<void(std::size_t offset, std::size_t bytes, void* to)>;

/// Narrows a mapping or allocation to one named buffer: kernels may touch nothing else of it.
/// With `fill`, a part gets its contents on first touch, by a kernel or by a HIP copy.
/// Contents count as initialized unless `initialized` is false.
void declare_buffer(void* base, std::size_t bytes, std::string name, Fill fill = {},
                    bool initialized = true);

/// Undoes declare_buffer. The pages of a lazily filled buffer go back to the system.
void forget_buffer(void* base);

struct Range {
  std::size_t offset;
  std::size_t bytes;
};

/// The parts of a declared buffer that hold contents, ascending. The host may read them in place.
std::vector<Range> filled_ranges(const void* base);

/// Work is counted in steps, so that a budget ends at the same place on every machine. A step is
/// about 10 ns of emulation. Zero means no limit.
struct Budget {
  std::uint64_t whole = 0;      ///< A launch estimated to cost more is sampled, if it may be.
  std::uint64_t sample = 0;     ///< For the random workgroups of a sampled launch.
  std::uint64_t unsampled = 0;  ///< After this a sample ends, and any other launch is abandoned.
  std::uint64_t workgroup = 0;  ///< The run is abandoned if one workgroup takes more.
  std::uint64_t planned = 0;    ///< For the ends and the focus of a sampled launch, far end first.
};

struct Settings {
  Budget budget;
  /// Places in the grid, from 0 to 1, around which a sampled launch runs workgroups, as it always
  /// does at both ends. A larger budget runs a superset of the workgroups.
  std::vector<double> focus;
  std::uint64_t seed = 0;     ///< Picks the random workgroups and the interleaving.
  bool all_checkers = false;  ///< Otherwise only those that cost next to nothing.
  /// Later workgroups run before earlier ones, so a race between them comes out the other way.
  /// No launch is sampled then, so use it for those that are known to fit the budget.
  bool reversed = false;
  /// What those further checkers keep quiet about: kinds of diagnostic, and lines as in "a.hip:12".
  std::vector<std::string> ignored{};
  std::function<void()> on_progress{};  ///< Called after every 2^20 steps of a launch.
  const bool* gives_up =
      nullptr;  ///< Once it is true, as a Fill may make it, the run is abandoned.
};

/// The one kind of diagnostic that says nothing about the kernel: the launch reached something that
/// the emulator does not model. Such a run has neither failed nor passed.
inline constexpr const char* kUnsupported = "unsupported";

/// What the language leaves undefined and the chip runs harmlessly. If Settings::ignored names such
/// a kind, it leaves a note in place of its diagnostic.
inline constexpr std::array<std::string_view, 2> kHarmless{"barrier-divergence", "inactive-lane"};

/// Whether a kind is one of those, or a note is about one. Such a note matters in a run that
/// passes.
inline bool is_harmless(std::string_view text) {
  return std::any_of(kHarmless.begin(), kHarmless.end(),
                     [&](std::string_view kind) { return text.substr(0, kind.size()) == kind; });
}

struct Diagnostic {
  std::string kind;      ///< Such as "out-of-bounds" or "deadlock".
  std::string kernel;    ///< Demangled.
  std::string location;  ///< file:line
  std::string buffer;    ///< The declared buffer concerned, if any.
  std::string message;   ///< All of it for a person, with workgroup and lane.
};

enum class Extent {
  whole,
  sampled,    ///< Only some workgroups of the last launch ran, or some of a huge memset.
  abandoned,  ///< Over budget, or more work followed a sampled launch. Memory means nothing.
};

struct Outcome {
  Extent extent = Extent::whole;
  std::optional<Diagnostic> diagnostic;  ///< Launches after it did not run.
  std::vector<std::string> notes;        ///< Legal but telling, like an access a bound dropped.
  std::uint64_t steps = 0;
  /// The most that was held against Budget::workgroup, and against Budget::unsampled by a launch
  /// that may not be sampled.
  std::uint64_t workgroup_steps = 0, unsampled_steps = 0;
};

/// Between these two calls a diagnostic ends the launch instead of the process, and HIP calls keep
/// returning hipSuccess.
void begin_run(const Settings& settings);
Outcome end_run();

/// After a sampled run, the bytes of a declared buffer that its last launch wrote: exact, ascending
/// and merged. Empty if that launch was of a kind that may not be sampled.
std::vector<Range> sampled_writes(const void* base);

/// An edge of device code that was compiled with --coverage.
struct CoverageEdge {
  std::string file;
  unsigned line;
  const std::uint8_t* counter;  ///< Set to 1 when a lane takes the edge. libFuzzer clears it.
  bool is_mutation;             ///< It is no edge, but the place where a mutant differs.
  std::vector<const void*> kernels{};  ///< Stand for those whose own code has it.
};

/// The edges of every loaded module.
std::vector<CoverageEdge> coverage_edges();

}  // namespace hipemu
