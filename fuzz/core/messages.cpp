// On the wire, a message is an object of its fields, with one more that gives its tag.
#include "fuzz/core/events.hpp"
#include "fuzz/core/requests.hpp"

namespace wavefuzz {
namespace {

template <class Variant>
Json tagged(const char* field, const Variant& any) {
  return std::visit(
      [&](const auto& message) {
        Json json = message_json(message);
        json[field] = message.tag;
        return json;
      },
      any);
}

template <class Variant, std::size_t index = 0>
Variant untagged(const std::string& tag, const Json& json) {
  if constexpr (index == std::variant_size_v<Variant>) {
    throw machine_error("a worker and its supervisor are from different builds: what is {}?", tag);
  } else {
    using Message = std::variant_alternative_t<index, Variant>;
    if (tag == Message::tag) return message_from<Message>(json);
    return untagged<Variant, index + 1>(tag, json);
  }
}

}  // namespace

void to_json(Json& json, const Assignment& assignment) {
  json = tagged("job", assignment.request);
  json["subject"] = assignment.subject;
  json["checking"] = assignment.checking;
  json["verdicts"] = assignment.verdicts;
}

void from_json(const Json& json, Assignment& assignment) {
  assignment = {json["subject"], json["checking"], untagged<Request>(json["job"], json),
                json["verdicts"]};
}

std::string event_line(const Event& event) { return dump(tagged("event", event)) + '\n'; }

Event parse_event(std::string_view line) {
  const Json json = Json::parse(line);
  return untagged<Event>(json["event"], json);
}

}  // namespace wavefuzz
