// What a worker tells its supervisor while it works: a line of JSON for each event.
#pragma once

#include <variant>

#include "fuzz/base/error.hpp"
#include "fuzz/protocol/tested.hpp"
#include "fuzz/protocol/thoroughness.hpp"

namespace wavefuzz::event {

/// The last event of a request that was done.
struct Done {
  static constexpr std::string_view tag = "result";
  Json result = Json::object();  ///< Of the type that the request names.
};
inline void to_json(Json& json, const Done& done) { json = done.result; }
inline void from_json(const Json& json, Done& done) { done.result = json; }

/// The last event of one that could not be. The target is not to blame.
struct GaveUp {
  static constexpr std::string_view tag = "error";
  ExitStatus status = machine_cannot;
  std::string message{};
};
WAVEFUZZ_JSON_FIELDS(GaveUp, status, message)

/// A case of a replay or a search begins. A worker that ends before this has not died of a case.
struct Trying {
  static constexpr std::string_view tag = "trying";
};

struct Judged : Verdict {
  static constexpr std::string_view tag = "verdict";
};

// The rest come from a turn of fuzzing.

/// All that has been checked since the last such event.
struct News {
  static constexpr std::string_view tag = "news";
  Tested tested{};
  Thoroughness thoroughness{};
};
WAVEFUZZ_JSON_FIELDS(News, tested, thoroughness)

/// A corpus entry does not parse.
struct Damaged {
  static constexpr std::string_view tag = "damaged";
  std::string path{}, message{};
};
WAVEFUZZ_JSON_FIELDS(Damaged, path, message)

/// The whole corpus has been run, so the entries that libFuzzer did not keep may be pruned.
struct Loaded {
  static constexpr std::string_view tag = "loaded";
};

/// One of the given cases neither failed nor passed whole. Or it passed, and `reason` says why that
/// shows nothing.
struct GivenUnchecked {
  static constexpr std::string_view tag = "unchecked";
  std::size_t index = 0;
  Verdict verdict{};
};
WAVEFUZZ_JSON_FIELDS(GivenUnchecked, index, verdict)

/// A failure that one of the known causes explains.
struct Hit {
  static constexpr std::string_view tag = "hit";
  std::size_t cause = 0;
};
WAVEFUZZ_JSON_FIELDS(Hit, cause)

/// A failure that none does. The journal has its case.
struct Failed : Verdict {
  static constexpr std::string_view tag = "failure";
};

}  // namespace wavefuzz::event

namespace wavefuzz {

using Event =
    std::variant<event::Done, event::GaveUp, event::Trying, event::Judged, event::News,
                 event::Damaged, event::Loaded, event::GivenUnchecked, event::Hit, event::Failed>;

std::string event_line(const Event& event);
Event parse_event(std::string_view line);

/// A message with no fields is an empty object.
template <class Message>
Json message_json(const Message& message) {
  if constexpr (std::is_empty_v<Message>) {
    return Json::object();
  } else {
    return message;
  }
}

template <class Message>
Message message_from(const Json& json) {
  if constexpr (std::is_empty_v<Message>) {
    return {};
  } else {
    return json.get<Message>();
  }
}

/// For std::visit, with a function for each kind of message.
template <class... Handlers>
struct Overloaded : Handlers... {
  using Handlers::operator()...;
};
template <class... Handlers>
Overloaded(Handlers...) -> Overloaded<Handlers...>;

}  // namespace wavefuzz
