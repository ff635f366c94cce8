// Runs the kernels in kernels/*.hip, which the build has compiled for hipModuleLoad.
#pragma once

#include <hip/hip_runtime_api.h>

#include <array>
#include <fstream>
#include <span>
#include <string>
#include <vector>

#include "hipemu/control.hpp"
#include "tests/catch.hpp"

/// A declared buffer, which the host reads and writes in place.
template <class T>
class Buffer : public std::span<T> {
 public:
  explicit Buffer(std::size_t count, std::string name = "data", bool initialized = true) {
    T* memory = nullptr;
    REQUIRE(hipMalloc(&memory, count * sizeof(T)) == hipSuccess);
    std::span<T>::operator=({memory, count});
    hipemu::declare_buffer(memory, count * sizeof(T), std::move(name), {}, initialized);
  }
  Buffer(const Buffer&) = delete;
  Buffer& operator=(const Buffer&) = delete;
  ~Buffer() { static_cast<void>(hipFree(this->data())); }

  std::vector<T> values() const { return {this->begin(), this->end()}; }
};

struct Geometry {
  dim3 grid = 1;
  dim3 block = 64;
  unsigned shared_bytes = 0;
};

inline hipemu::Settings all_checkers(std::uint64_t seed = 0) {
  hipemu::Settings settings;
  settings.all_checkers = true;
  settings.seed = seed;
  return settings;
}

class Kernels {
 public:
  explicit Kernels(const std::string& name, int wave_size = 64) : name_(name) {
    const std::string path = BUILD_DIR "/" + name + std::to_string(wave_size) + ".co";
    REQUIRE(hipModuleLoad(&module_, path.c_str()) == hipSuccess);
  }
  Kernels(const Kernels&) = delete;
  Kernels& operator=(const Kernels&) = delete;
  ~Kernels() { static_cast<void>(hipModuleUnload(module_)); }

  hipModule_t module() const { return module_; }

  hipError_t launch(const std::string& kernel, Geometry g, auto... arguments) const {
    hipFunction_t function = nullptr;
    REQUIRE(hipModuleGetFunction(&function, module_, kernel.c_str()) == hipSuccess);
    std::array<void*, sizeof...(arguments)> pointers{&arguments...};
    return hipModuleLaunchKernel(function, g.grid.x, g.grid.y, g.grid.z, g.block.x, g.block.y,
                                 g.block.z, g.shared_bytes, nullptr, pointers.data(), nullptr);
  }

  hipemu::Outcome run(const hipemu::Settings& settings, const std::string& kernel, Geometry g,
                      auto... arguments) const {
    hipemu::begin_run(settings);
    const hipError_t error = launch(kernel, g, arguments...);
    hipemu::Outcome outcome = hipemu::end_run();
    REQUIRE(error == hipSuccess);
    return outcome;
  }

  /// Runs a kernel that no checker may object to.
  void run_clean(const std::string& kernel, Geometry g, auto... arguments) const {
    REQUIRE(complaint(run(all_checkers(), kernel, g, arguments...)) == "none");
  }

  /// The number of the line that ends in "// <- mark".
  unsigned line(const std::string& mark) const {
    std::ifstream source(SOURCE_DIR "/kernels/" + name_ + ".hip");
    unsigned number = 1;
    for (std::string text; std::getline(source, text); ++number) {
      if (text.ends_with("// <- " + mark)) return number;
    }
    FAIL("no line is marked " << mark);
    return 0;
  }
  std::string location(const std::string& mark) const {
    return "kernels/" + name_ + ".hip:" + std::to_string(line(mark));
  }

  static std::string complaint(const hipemu::Outcome& outcome) {
    return outcome.diagnostic ? outcome.diagnostic->message : "none";
  }

 private:
  std::string name_;
  hipModule_t module_ = nullptr;
};
