#include "fuzz/worker/graphs.hpp"

#include <map>
#include <mutex>

#include "fuzz/worker/interpose.hpp"

namespace wavefuzz {
namespace {

std::mutex graphs_mutex;
std::map<const void*, std::vector<KernelNode>> known_graphs;

/// A graph that was not seen being made is taken for one kernel, of which nothing is known.
std::vector<KernelNode> kernels_of(const void* executable) {
  const std::scoped_lock lock(graphs_mutex);
  const auto found = known_graphs.find(executable);
  if (found != known_graphs.end()) return found->second;
  return {{nullptr, {executable, dim3(1), dim3(1)}}};
}

}  // namespace

void remember_graph(const void* executable, std::vector<KernelNode> kernels) {
  const std::scoped_lock lock(graphs_mutex);
  known_graphs[executable] = std::move(kernels);
}

void change_graph(const void* executable, const KernelNode& changed) {
  const std::scoped_lock lock(graphs_mutex);
  for (KernelNode& kernel : known_graphs[executable]) {
    if (kernel.node == changed.node) kernel = changed;
  }
}

bool report_graph_launch(const void* executable, hipStream_t stream) {
  const std::vector<KernelNode> kernels = kernels_of(executable);
  if (stream != nullptr) note_other_stream();
  if (kernels.empty()) report_transfer();
  bool allowed = true;
  for (const KernelNode& kernel : kernels) allowed &= report_launch(kernel.launch, stream);
  return allowed;
}

void report_graph_failure(const void* executable, hipError_t status) {
  for (const KernelNode& kernel : kernels_of(executable)) report_failure(kernel.launch, status);
}

}  // namespace wavefuzz
