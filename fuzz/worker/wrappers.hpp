// The functions that take the place of the runtime's.
#pragma once

#include <algorithm>
#include <vector>

#include "fuzz/worker/interpose.hpp"
#include "fuzz/worker/redirect.hpp"

namespace wavefuzz {

/// A string that can be a template's argument, so that each name gets a function of its own.
template <std::size_t size>
struct CallName {
  constexpr CallName(const char (&name)[size]) { std::copy_n(name, size, text); }

  /// Whether the null stream means the calling thread's own stream to this function.
  constexpr bool is_per_thread() const {
    return std::string_view(text).ends_with("_spt") || std::string_view(text).ends_with("_ptsz");
  }

  char text[size]{};
};

template <CallName... names>
struct Named {};

class Wrappers {
 public:
  /// Has `Wrapper`, a lambda without captures, take the target's calls of the functions that have
  /// these names and parameters. It gets a function that passes the call on, and the arguments.
  template <class... Parameters, CallName... names, class Wrapper>
  void add(Named<names...>, Wrapper) {
    (add_one<names, Wrapper, Parameters...>(), ...);
  }

  const std::vector<Redirection>& redirections() const { return redirections_; }

 private:
  template <CallName name, class Wrapper, class... Parameters>
  void add_one() {
    using Function = hipError_t(Parameters...);
    static void* original = nullptr;
    Function* const replacement = [](Parameters... arguments) -> hipError_t {
      const auto pass_on = [&] { return reinterpret_cast<Function*>(original)(arguments...); };
      if (Unwatched::is_in_force()) return pass_on();
      // One of the runtime's functions may call another, and that is still one call.
      const Unwatched unwatched;
      if (name.is_per_thread()) note_other_stream();
      return Wrapper{}(pass_on, arguments...);
    };
    redirections_.push_back({name.text, reinterpret_cast<void*>(replacement), &original});
  }

  std::vector<Redirection> redirections_;
};

/// Those that allocate memory or make streams, which both vendors' runtimes have.
void wrap_allocations(Wrappers& wrappers);

/// Whether what is put on the stream goes into a graph, and does not run.
bool is_recording(hipStream_t stream);

}  // namespace wavefuzz
