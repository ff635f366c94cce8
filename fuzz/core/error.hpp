// The two ways in which a command fails, and the exit status of each.
#pragma once

#include <fmt/format.h>

#include <stdexcept>
#include <string>
#include <utility>

namespace wavefuzz {

enum ExitStatus : int { nothing_found = 0, found = 1, bad_input = 2, machine_cannot = 3 };

class Error : public std::runtime_error {
 public:
  Error(ExitStatus status, const std::string& message)
      : std::runtime_error(message), status(status) {}
  ExitStatus status;
};

/// A mistake in a file, an argument or an operator. Never the kernel's fault.
template <class... Args>
Error input_error(fmt::format_string<Args...> format, Args&&... args) {
  return {bad_input, fmt::format(format, std::forward<Args>(args)...)};
}

template <class... Args>
Error machine_error(fmt::format_string<Args...> format, Args&&... args) {
  return {machine_cannot, fmt::format(format, std::forward<Args>(args)...)};
}

/// A stored file from a later wavefuzz. It is not damaged, so it must be left where it is.
class NewerFormat : public Error {
 public:
  explicit NewerFormat(const std::string& message) : Error(bad_input, message) {}
};

}  // namespace wavefuzz
