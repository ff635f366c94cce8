// fmt's few out-of-line functions, compiled once. The runtime then needs no libfmt where it runs,
// and the other files need only fmt's light header.
#define FMT_HEADER_ONLY
#include <fmt/format.h>

namespace {

[[gnu::used]] std::string (*const kFormat)(fmt::string_view, fmt::format_args) = fmt::vformat;

}  // namespace
