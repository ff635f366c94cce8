// The bundled permutation and embedding kernels on large inputs, against a device-to-device copy.
// A kernel is credited with the rows that it gathers and the output that it writes.
#include <hip/hip_runtime.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <numeric>
#include <random>
#include <string>
#include <vector>

#include "kernels/embedding/nbit_embedding_bag.hpp"
#include "kernels/permute/moe_permute.hpp"
#include "kernels/permute/moe_permute_bwd.hpp"
#include "kernels/permute/moe_unpermute.hpp"
#include "kernels/permute/moe_unpermute_bwd.hpp"

namespace {

using namespace kernels;

void check(hipError_t status) {
  if (status == hipSuccess) return;
  std::fprintf(stderr, "%s\n", hipGetErrorName(status));
  std::exit(3);
}

/// Every byte starts as 0x3c, which is an ordinary number in each format.
template <class T>
struct Array {
  explicit Array(std::int64_t count) {
    check(hipMalloc(&data, count * sizeof(T)));
    check(hipMemset(data, 0x3c, count * sizeof(T)));
  }
  explicit Array(const std::vector<T>& values) : Array(values.size()) {
    check(hipMemcpy(data, values.data(), values.size() * sizeof(T), hipMemcpyHostToDevice));
  }
  Array(const Array&) = delete;
  ~Array() { (void)hipFree(data); }

  T* data = nullptr;
};

/// From the median of nine launches.
template <class Launch>
double bytes_a_second(double bytes, Launch launch) {
  hipEvent_t start, end;
  check(hipEventCreate(&start));
  check(hipEventCreate(&end));
  std::vector<float> milliseconds(9);
  for (float& time : milliseconds) {
    check(hipEventRecord(start));
    check(launch());
    check(hipEventRecord(end));
    check(hipEventSynchronize(end));
    check(hipEventElapsedTime(&time, start, end));
  }
  std::sort(milliseconds.begin(), milliseconds.end());
  return bytes / milliseconds[4] * 1e3;
}

double copy_rate() {
  constexpr std::int64_t bytes = std::int64_t{4} << 30;
  const Array<char> from(bytes), to(bytes);
  return bytes_a_second(2.0 * bytes, [&] {
    return hipMemcpyAsync(to.data, from.data, bytes, hipMemcpyDeviceToDevice);
  });
}

template <class Launch>
void report(const std::string& name, double bytes, Launch launch) {
  static const double copy = copy_rate();
  const double rate = bytes_a_second(bytes, launch);
  std::printf("| %s | %.2f | %.0f%% |\n", name.c_str(), rate / 1e12, 100 * rate / copy);
}

void measure_permutation() {
  constexpr std::int64_t tokens = 38000, top_k = 8, hidden = 7168, rows = tokens * top_k;
  constexpr double row_bytes = 2 * hidden;
  const RoutedRows problem{FloatType::bf16, tokens, top_k, hidden, rows};
  std::vector<std::int64_t> order(rows);
  std::iota(order.begin(), order.end(), 0);
  std::shuffle(order.begin(), order.end(),
               std::mt19937(1));  // NOLINT(bugprone-random-generator-seed)
  const Array<std::int64_t> slots(order);
  const Array<std::uint16_t> x(tokens * hidden), permuted(rows * hidden);
  const Array<std::int32_t> map(rows), inverse(rows);
  const Array<float> probs(rows), grad_probs(rows), grad_permuted(rows * hidden);

  report("`moe_permute`", 2 * rows * row_bytes,
         [&] { return moe_permute(problem, {}, x.data, slots.data, permuted.data, map.data); });
  report("`moe_permute_bwd`", (rows + tokens) * row_bytes, [&] {
    return moe_permute_bwd(problem, {}, permuted.data, slots.data, inverse.data, x.data);
  });
  report("`moe_unpermute`", (rows + tokens) * row_bytes,
         [&] { return moe_unpermute(problem, {}, permuted.data, map.data, probs.data, x.data); });
  report("`moe_unpermute_bwd`", (3 * rows + tokens) * row_bytes, [&] {
    return moe_unpermute_bwd(
        problem, 1024,
        {x.data, map.data, probs.data, permuted.data, grad_probs.data, grad_permuted.data});
  });
}

/// Bags of 32 rows of 512 bytes, drawn uniformly from a table of 4 GiB.
void measure_bags(const char* type, std::int64_t dim) {
  constexpr std::int64_t row_bytes = 512, rows = 1 << 23, bags = 1 << 18, length = 32;
  std::vector<std::int32_t> picks(bags * length), starts(bags + 1);
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed)
  std::generate(picks.begin(), picks.end(), [&] { return random() % rows; });
  for (std::int32_t bag = 0; bag <= bags; ++bag) starts[bag] = bag * length;
  const Array<std::int32_t> indices(picks), offsets(starts);
  const Array<std::uint8_t> weights(rows * row_bytes);
  const Array<std::uint16_t> out(bags * dim);

  BagLookup lookup{weights.data, indices.data, offsets.data, nullptr,
                   out.data,     bags,         bags * length};
  lookup.output = BagOutput::fp16;
  report(std::string("`nbit_embedding_bag`, ") + type,
         bags * (length * (row_bytes + 4) + 2.0 * dim),
         [&] { return nbit_embedding_bag({{row_type(type), dim, rows}}, lookup, {false, 8}); });
}

}  // namespace

int main() {
  std::printf("| kernel | TB/s | of a copy |\n|---|---:|---:|\n");
  std::printf("| a device-to-device copy | %.2f | |\n", copy_rate() / 1e12);
  measure_permutation();
  measure_bags("fp32", 128);
  measure_bags("fp16", 256);
  measure_bags("fp8", 512);
  measure_bags("int8", 508);
  measure_bags("int4", 1016);
  measure_bags("int2", 2032);
}
