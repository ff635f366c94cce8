// A Program as bytes. It takes the place of the code object in a HIP fat binary.
#include <cstring>
#include <fstream>
#include <sstream>
#include <stdexcept>
#include <string_view>
#include <type_traits>

#include "program/program.hpp"

namespace hipemu {
namespace {

constexpr std::string_view kMagic = "hipemu program 4\n";

template <class T, class U>
concept Is = std::is_same_v<std::remove_const_t<T>, U>;

// One list of members serves both directions.
void members(auto& io, Is<Function> auto& f) { io(f.code, f.blocks, f.frame_rows); }
void members(auto& io, Is<Gap> auto& g) { io(g.site, g.what); }
void members(auto& io, Is<Variable> auto& v) { io(v.name, v.bytes); }
void members(auto& io, Is<Global> auto& g) {
  io(g.symbol, g.variable, g.contents, g.pointers, g.writable);
}
void members(auto& io, Is<Kernel> auto& k) {
  io(k.name, k.function, k.parameters, k.shared, k.max_threads, k.communicates);
}
void members(auto& io, Is<Program> auto& p) {
  io(p.chip_index, p.functions, p.kernels, p.globals, p.shared, p.privates, p.constant_rows,
     p.constants, p.tables, p.launch_rows, p.inputs, p.files, p.sites, p.edges, p.bitcode, p.origin,
     p.mutation_edge, p.gaps, p.loads_directly, p.relocatable);
}

template <class T>
void transfer(auto& io, T& value) {
  if constexpr (std::is_trivially_copyable_v<T>) {
    io.bytes(&value, sizeof value);
  } else if constexpr (requires { value.size(); }) {
    std::uint64_t size = value.size();
    io.bytes(&size, sizeof size);
    if constexpr (!std::is_const_v<T>) value.resize(size);
    if constexpr (std::is_trivially_copyable_v<typename T::value_type>) {
      if (size != 0) io.bytes(value.data(), size * sizeof value[0]);
    } else {
      for (auto& item : value) transfer(io, item);
    }
  } else {
    members(io, value);
  }
}

struct Writer {
  std::string image{kMagic};
  void bytes(const void* from, std::size_t n) { image.append(static_cast<const char*>(from), n); }
  void operator()(const auto&... values) { (transfer(*this, values), ...); }
};

struct Reader {
  const char* next;
  void bytes(void* to, std::size_t n) {
    std::memcpy(to, next, n);
    next += n;
  }
  void operator()(auto&... values) { (transfer(*this, values), ...); }
};

}  // namespace

std::string write_image(const Program& program) {
  Writer writer;
  writer(std::uint64_t{0}, program);
  const std::uint64_t size = writer.image.size();
  std::memcpy(&writer.image[kMagic.size()], &size, sizeof size);
  return std::move(writer.image);
}

std::optional<Program> read_image(const void* image, std::size_t available) {
  const auto* text = static_cast<const char*>(image);
  std::uint64_t size = 0;
  if (available < kMagic.size() + sizeof size) return std::nullopt;
  if (std::strncmp(text, kMagic.data(), kMagic.size()) != 0) return std::nullopt;
  Reader reader{text + kMagic.size()};
  reader(size);
  if (size > available) return std::nullopt;
  Program program;
  reader(program);
  return program;
}

std::vector<Program> read_images(const std::string& path) {
  std::ostringstream contents;
  if (!(contents << std::ifstream(path, std::ios::binary).rdbuf())) {
    throw std::runtime_error("cannot read " + path);
  }
  const std::string_view file = contents.view();
  std::vector<Program> programs;
  for (std::size_t at = file.find(kMagic); at != file.npos; at = file.find(kMagic, at + 1)) {
    if (auto program = read_image(&file[at], file.size() - at))
      programs.push_back(std::move(*program));
  }
  return programs;
}

}  // namespace hipemu
