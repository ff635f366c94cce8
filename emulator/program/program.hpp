// The device code of one source file: what hipemu-cc writes and the runtime executes.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "program/chip.hpp"
#include "program/instruction.hpp"

namespace hipemu {

/// A run of Function::code.
struct Span {
  std::uint32_t first = 0;
  std::uint32_t count = 0;
  std::int32_t edge = -1;  ///< Of Program::edges. It saves dispatching the run's first Op::cover.
};

struct Edge {
  std::uint32_t target = 0;
  Span moves;  ///< Run for the lanes that take the edge.
};

enum class Exit : std::uint8_t {
  jump,
  branch,   ///< Edge 0 where the operand is not zero, else edge 1.
  barrier,  ///< Then edge 0.
  call,     ///< The function that the operand points to, then edge 0.
  leave,
};

struct Block {
  Span body;
  std::uint32_t cost = 0;  ///< Roughly nanoseconds.
  std::uint32_t site = 0;  ///< Of the exit.
  Exit exit = Exit::leave;
  Reg operand;
  std::array<Edge, 2> edges;
};

/// Blocks are in topological order with each loop in one piece. Always running the earliest block
/// that has lanes waiting therefore reconverges them as structured control flow does.
struct Function {
  std::vector<Instruction> code;
  std::vector<Block> blocks;
  std::uint32_t frame_rows = 0;
};

/// Bytes of the argument block.
struct Field {
  std::uint32_t offset = 0;
  std::uint32_t bytes = 0;
};

struct Kernel {
  std::string name;  ///< Mangled.
  std::uint32_t function = 0;
  std::vector<Field> parameters;
  std::vector<std::uint32_t> shared;  ///< Those of Program::shared that it uses.
  std::uint32_t max_threads = 0;
  bool communicates = false;  ///< Has atomics, volatile accesses or fences for global memory.
};

struct Variable {
  std::string name;
  std::uint64_t bytes = 0;
};

/// A number, plus the address of Program::globals[global] if there is one.
struct Word {
  std::uint64_t value = 0;
  std::int64_t global = -1;
  auto operator<=>(const Word&) const = default;
};

struct Global {
  struct Pointer {
    std::uint64_t offset = 0;
    Word target;
  };
  std::string symbol;
  Variable variable;
  std::vector<std::uint8_t> contents;  ///< Empty means zero.
  std::vector<Pointer> pointers;
  bool writable = false;
};

/// A line of the user's source. Site 0 is unknown.
struct Site {
  std::uint32_t file = 0;
  std::uint32_t line = 0;
  std::uint32_t caller = 0;
};

/// A place that the emulator does not model.
struct Gap {
  std::uint32_t site = 0;
  std::string what;
};

using LaneTable = std::array<std::uint32_t, kLanes>;

template <class Source>
struct Preset {
  Reg reg;
  Source source;
};

struct Program {
  const Chip& chip() const { return kChips[chip_index]; }

  std::uint32_t chip_index = 0;
  bool loads_directly = false;  ///< Into LDS. Without that, waits are left out of the code.
  std::vector<Function> functions;
  std::vector<Kernel> kernels;
  std::vector<Global> globals;
  std::vector<Variable> shared;  ///< By window. The first is the launch's dynamic allocation.
  std::vector<Variable> privates;

  std::uint32_t constant_rows = 0;
  std::vector<Preset<Word>> constants;
  std::vector<Preset<LaneTable>> tables;
  std::uint32_t launch_rows = 0;
  std::vector<Preset<Field>> inputs;

  std::vector<std::string> files;
  std::vector<Site> sites;
  std::vector<Gap> gaps;
  std::vector<std::uint32_t> edges;  ///< The site of each coverage counter.

  std::string bitcode;              ///< The front end's IR, to make mutants from or to link.
  std::uint64_t origin = 0;         ///< Its hash, which its mutants have too.
  std::int64_t mutation_edge = -1;  ///< In a mutant: the counter beside the change.
  bool relocatable = false;         ///< From -fgpu-rdc: it has only its bitcode until it is linked.
};

std::string write_image(const Program& program);

/// Nothing unless this version wrote the image, and all of it is among the bytes available.
std::optional<Program> read_image(const void* image, std::size_t available);

/// Every image in a file, such as a library. Throws a runtime_error if it cannot be read.
std::vector<Program> read_images(const std::string& path);

}  // namespace hipemu
