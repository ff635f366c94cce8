// The kernels of each executable graph. A runtime cannot be asked for them once it has made one.
#pragma once

#include <vector>

#include "fuzz/worker/launch_record.hpp"

namespace wavefuzz {

struct KernelNode {
  const void* node;
  Launch launch;
};

void remember_graph(const void* executable, std::vector<KernelNode> kernels);
void change_graph(const void* executable, const KernelNode& changed);

/// Reports each of its kernels as a launch. False if the watcher refuses any.
bool report_graph_launch(const void* executable, hipStream_t stream);
void report_graph_failure(const void* executable, hipError_t status);

}  // namespace wavefuzz
