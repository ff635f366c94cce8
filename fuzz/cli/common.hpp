// What the verbs share: reading quantities, and printing.
#pragma once

#include "fuzz/base/error.hpp"
#include "fuzz/cli/verbs.hpp"
#include "fuzz/protocol/tested.hpp"
#include "fuzz/store/outcome.hpp"
#include "fuzz/targets/device.hpp"

namespace wavefuzz {

/// "90", "90s", "1.5m", "1h30m", "2d", or "1:30:00".
double parse_seconds(const std::string& text, std::string_view option);
/// "500M", "16G" or "16GiB", all in powers of 1024, or plain bytes.
std::uint64_t parse_bytes(const std::string& text, std::string_view option);
std::uint64_t parse_count(const std::string& text, std::string_view option, std::uint64_t least);

/// A runner's settings, before a device is chosen for it.
Runner runner_settings(const Options& options);

/// Text for people goes to standard error where standard output is for JSON.
/// The options that choose the chip and its checkers, for another command.
std::vector<std::string> emulator_words(const Options& options);

std::FILE* text_stream(const Options& options);
void say(const Options& options, const std::string& text);

/// A line for each variable that is set and is meant only for measuring the fuzzer itself.
std::string switch_warnings();

/// Opens the device, and says which it is.
Device announce_device(const Options& options);

/// The fields that every verb's --json has.
Json result_json(const Device& device, const Counts& counts, double seconds);
void print_json(const Options& options, const Json& json);

/// Prints what the outcome has to say, and then the JSON. Returns the exit status.
int end_verb(const Options& options, Json json, const Outcome& outcome);

/// Such as "1,200 cases (3 partly checked), 2 skipped".
std::string counts_text(const Counts& counts);

}  // namespace wavefuzz
