// A case as source code: its data, and what to expect of it.
#pragma once

#include "fuzz/data/prepare.hpp"
#include "fuzz/protocol/requests.hpp"

namespace wavefuzz {

/// What a writer is given.
struct CaseToWrite {
  const WriteCase* request;
  std::vector<PreparedCall> calls{};    ///< Up to the one that fails.
  std::vector<PreparedCall> control{};  ///< None if no case near it is known to pass.
};

/// The one element that a short reproducer looks at.
struct Probe {
  const PreparedTensor* tensor = nullptr;
  std::vector<std::int64_t> coordinate{};
  std::uint64_t place = 0;  ///< In its buffer.
  std::uint64_t expected = 0, low = 0, high = 0;
  bool is_specified = true;
};

/// The wrong element, or in a control the nearest to it. If the failure names none, the last of an
/// output. Nothing if the call has no such element.
std::optional<Probe> probe_for(const PreparedCall& call, const Failure& failure);

/// Octal escapes have a fixed width, so no character that follows can join one.
std::string string_literal(std::string_view text);

/// Statements of `main`, for fuzz/repro/harness/harness.hpp.
std::string harness_case(const std::vector<PreparedCall>& calls, const Failure& failure);

/// Statements of `main`, for fuzz/repro/harness/short.hpp. Nothing if the failure needs more.
std::optional<Script> short_case(const CaseToWrite& c);

/// The scripts for a HIP target, shortest first.
std::vector<Script> hip_scripts(const CaseToWrite& c);

}  // namespace wavefuzz
