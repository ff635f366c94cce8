#include <utility>

#include "api/device.hpp"

namespace hipemu {

void declare_buffer(void* base, std::size_t bytes, std::string name, Fill fill, bool initialized) {
  const std::scoped_lock lock(device().mutex);
  Region buffer = global_region(std::move(name), base, bytes);
  if (fill) buffer.lazy = std::make_unique<LazyContents>(buffer.host, bytes, std::move(fill));
  buffer.definedness.reset(initialized);
  device().memory.declare(std::move(buffer));
}

void forget_buffer(void* base) {
  const std::scoped_lock lock(device().mutex);
  device().memory.forget(base);
}

std::vector<Range> filled_ranges(const void* base) {
  const std::scoped_lock lock(device().mutex);
  const Region* buffer = device().memory.find(base);
  if (!buffer) return {};
  return buffer->lazy ? buffer->lazy->filled() : std::vector<Range>{{0, buffer->size}};
}

std::vector<Range> sampled_writes(const void* base) {
  const std::scoped_lock lock(device().mutex);
  const Region* buffer = device().memory.find(base);
  return buffer ? device().written.within(buffer->begin, buffer->size) : std::vector<Range>{};
}

std::vector<CoverageEdge> coverage_edges() {
  const std::scoped_lock lock(device().mutex);
  std::vector<CoverageEdge> edges;
  for (const Module& module : device().modules) {
    const Program& program = module.program;
    if (program.edges.empty()) continue;  // A large library may come without coverage.
    const std::size_t first = edges.size();
    for (std::size_t i = 0; i < program.edges.size(); ++i) {
      const Site& site = program.sites[program.edges[i]];
      edges.push_back({program.files[site.file], site.line, module.counters + i,
                       std::cmp_equal(i, program.mutation_edge)});
    }
    for (const Kernel& kernel : program.kernels) {
      const Function& function = program.functions[kernel.function];
      for (const Block& block : function.blocks) {
        for (const Span& span : {block.body, block.edges[0].moves, block.edges[1].moves}) {
          if (span.edge >= 0) edges[first + span.edge].kernels.push_back(&kernel);
        }
      }
      for (const Instruction& instruction : function.code) {
        if (instruction.op == Op::cover) edges[first + instruction.imm].kernels.push_back(&kernel);
      }
    }
  }
  return edges;
}

}  // namespace hipemu
