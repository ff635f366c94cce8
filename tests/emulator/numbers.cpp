#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>

#include "support.hpp"

namespace {

template <class In, class Out = In>
std::vector<Out> map(const std::string& kernel, const std::vector<In>& values) {
  const Buffer<In> in(values.size());
  const Buffer<Out> out(values.size());
  std::ranges::copy(values, in.begin());
  Kernels("numbers").run_clean(kernel, {1, static_cast<unsigned>(values.size())}, in.data(),
                               out.data());
  return out.values();
}

template <class T>
void check_function(const std::string& name, long double (*exact)(long double), T low, T high) {
  std::vector<T> in(500);
  for (int i = 0; i < 500; ++i) in[i] = low * std::pow(high / low, static_cast<T>(i) / 499);
  const std::vector<T> out = map(name + (sizeof(T) == 4 ? "_float" : "_double"), in);
  long double worst = 0;
  for (int i = 0; i < 500; ++i) worst = std::max(std::abs(out[i] / exact(in[i]) - 1), worst);
  INFO(name << " in " << sizeof(T) << " bytes");
  CHECK(worst <= 4 * std::numeric_limits<T>::epsilon());
}

using Floats = std::vector<float>;
using Ints = std::vector<int>;

}  // namespace

TEST_CASE("AMD's math library is accurate on the emulator's primitives") {
  const auto check = [](const char* name, long double (*exact)(long double), float low,
                        float high) {
    check_function<float>(name, exact, low, high);
    check_function<double>(name, exact, low, high);
  };
  check("exp", expl, 1e-3, 80);
  check("log", logl, 1e-15, 1e15);
  check("sin", sinl, 1e-3, 1e30);
  check("tan", tanl, 1e-3, 1e9);
  check("atan", atanl, 1e-5, 1e5);
  check("tanh", tanhl, 1e-5, 20);
  check("erf", erfl, 1e-5, 6);
  check("cbrt", cbrtl, 1e-15, 1e15);
  check("lgamma", lgammal, 3, 1e6);
  check_function<float>("pow", [](long double x) { return powl(x, 1.7F); }, 1e-9, 1e9);
  check_function<double>("pow", [](long double x) { return powl(x, 1.7); }, 1e-9, 1e9);
  check_function<double>("sin", sinl, 1e30, 1e305);
  CHECK(std::abs(map<float>("fast_sine", {2})[0] - std::sin(2.0F)) < 1e-6);
}

TEST_CASE("a product fuses with a sum unless the source forbids it") {
  const float x = 1 + 0x1p-12F;
  CHECK(map<float>("sum_of_product", {x})[0] == 0x1p-11F + 0x1p-24F);
  CHECK(map<float>("unfused_sum_of_product", {x})[0] == 0x1p-11F);
}

TEST_CASE("16-bit results are rounded once") {
  // 1024.5 is a tie, and what breaks it is lost in a float.
  CHECK(map<float>("fma_in_half", {0, 0x1p-24F}) == Floats{1024, 1025});
  CHECK(map<double>("double_to_half", {1024.5, 1024.5 + 0x1p-30, 1e300}) ==
        std::vector<double>{1024, 1025, INFINITY});
  for (const char* kernel : {"to_bfloat", "to_hip_bfloat"}) {
    CHECK(map<float>(kernel, {257, 257.01, 259, -3.4e38}) == Floats{256, 258, 260, -INFINITY});
    CHECK(std::isnan(map<float>(kernel, {std::bit_cast<float>(0x7F800001)})[0]));
  }
  CHECK(map<float>("half_toward_zero", {2051, -2051, 1e9}) == Floats{2050, -2050, 65504});
}

TEST_CASE("8-bit floats are FNUZ") {
  CHECK(map<int, float>("from_fp8", {0, 1, 8, 0x40, 0x7F, 0xFF}) ==
        Floats{0, 0x1p-10, 0x1p-7, 1, 240, -240});
  CHECK(map<int, float>("from_bf8", {1, 0x40, 0x7F}) == Floats{0x1p-17, 1, 57344});
  CHECK(std::isnan(map<int, float>("from_fp8", {0x80})[0]));

  Ints codes(256);
  std::iota(codes.begin(), codes.end(), 0);
  const Ints again = map<float, int>("to_fp8", map<int, float>("from_fp8", codes));
  for (int& code : codes) code = code << 16 | 0x1234;
  CHECK(again == codes);
  CHECK(map<float, int>("to_fp8", {1.0625, 1.1875, -1e-9}) == Ints{0x401234, 0x421234, 0x1234});
}

TEST_CASE("overflow gives NaN in fp8, unless the wave saturates") {
  CHECK(map<float, int>("to_fp8", {256})[0] == 0x801234);
  CHECK(map<float>("saturated_fp8_plus_half", {256, -1e9}) == Floats{240 + 256, -240 - 65504});
}

TEST_CASE("bit instructions") {
  // (x + 1)^2 - 8, which carries and then borrows.
  CHECK(map<std::uint64_t>("long_arithmetic", {~std::uint64_t{0}, 0xFFFFFFFF, 0x100000000}) ==
        std::vector<std::uint64_t>{~std::uint64_t{0}, 0, 1});
  CHECK(map<unsigned>("permute_bytes", {0x07040300, 0x0D0C0908})[0] == 0x87210FA9);
  CHECK(map<unsigned>("permute_bytes", {0x0D0C0908})[0] == 0xFF0000FF);
  CHECK(map<std::int64_t>("signed_high_half", {INT64_MIN})[0] == -3);
  CHECK(map<unsigned>("permute_bytes", {0x0B0A0908}) ==
        map<unsigned>("permute_signs_in_llvm", {0}));
  CHECK(map<int>("signed_field", {0x7F0, 0x1800}) == Ints{127, -128});
  CHECK(map<int>("dot_of_bytes", {0x0102FE04})[0] == 10 + 1 - 2 - 4 + 12);
  CHECK(map<unsigned>("rotate_and_swap", {0x12345674, 0x12345670}) ==
        std::vector<unsigned>{0x41674523, 0x70563412});
  CHECK(map<int>("square_or_overflow", {-46340, 46341}) == Ints{2147395600, -1});
  CHECK(map<float>("saturate", {-2, 0.25, 7}) == Floats{0, 0.25, 1});
}
