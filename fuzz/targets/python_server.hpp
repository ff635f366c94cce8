// Workers for Python targets are forked from a server that has imported PyTorch already.
#pragma once

#include "fuzz/base/files.hpp"
#include "fuzz/base/json.hpp"
#include "fuzz/base/process.hpp"

namespace wavefuzz {

/// WAVEFUZZ_PYTHON, or the first python3 on the path.
std::string python_interpreter();

/// The folder that holds the package `wavefuzz`.
fs::path python_package();

/// As a Process whose last signal is SIGKILL.
class ForkedWorker final : public Child {
 public:
  /// `setup` is for fuzz/python/wavefuzz/_worker/start.py. Each "variant" of the environment has a
  /// server of its own, since libraries read their variables when they are imported.
  ForkedWorker(const Json& setup, const std::vector<int>& descriptors);
  ~ForkedWorker() override;

  std::optional<int> status() override;

  /// Importing PyTorch takes seconds, in which the caller may do something else.
  static void start_server();

 private:
  class Server;
  static std::shared_ptr<Server> server_for(const Json& variables);

  std::shared_ptr<Server> server_;
  Descriptor socket_;
  std::optional<int> status_;
};

}  // namespace wavefuzz
