#include "fuzz/core/kernel_log.hpp"

#include <cxxabi.h>

#include <cstdlib>
#include <memory>

namespace wavefuzz {
namespace {

/// Takes the first line off `lines`, each of which ends in a line feed.
std::string_view take_symbol(std::string_view& lines) {
  const std::string_view line = lines.substr(0, lines.find('\n'));
  lines.remove_prefix(std::min(line.size() + 1, lines.size()));
  return line;
}

}  // namespace

std::string readable_name(std::string_view symbol) {
  constexpr std::size_t longest = 160;
  if (symbol.empty()) return "a kernel without a name";
  std::string name(symbol);
  // The demangler would also read a plain name such as "f" as a type.
  const std::unique_ptr<char, void (*)(void*)> demangled(
      name.starts_with("_Z") ? abi::__cxa_demangle(name.c_str(), nullptr, nullptr, nullptr)
                             : nullptr,
      std::free);
  if (demangled) name = demangled.get();
  if (name.starts_with("void ")) name.erase(0, 5);
  for (int depth = 0; name.ends_with(')') || (depth > 0 && !name.empty());) {
    depth += (name.back() == ')') - (name.back() == '(');
    name.pop_back();
    if (depth == 0) break;
  }
  return name.size() > longest ? name.substr(0, longest) + "..." : name;
}

void KernelLog::add(std::string_view symbol) {
  const std::size_t size = size_;
  for (std::string_view rest(symbols_.data(), size); !rest.empty();) {
    if (take_symbol(rest) == symbol) return;
  }
  if (size + symbol.size() >= symbols_.size()) return;
  symbols_[size + symbol.copy(&symbols_[size], symbol.size())] = '\n';
  size_ = size + symbol.size() + 1;
}

std::vector<std::string> KernelLog::notes() const {
  std::vector<std::string> notes;
  // A target that has gone wrong may have written anywhere, so the size is not trusted.
  std::string_view rest(symbols_.data(), std::min<std::size_t>(size_, symbols_.size()));
  while (!rest.empty()) notes.push_back("launched " + readable_name(take_symbol(rest)));
  return notes;
}

}  // namespace wavefuzz
