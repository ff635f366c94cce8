// Split 0 zeroes a tile and raises its semaphore to the number of splits. Every split adds its sums
// and lowers it by one, which leaves it at 0 for the next launch.
#include "kernels/splitk/splitk_gemm.hpp"

#include "kernels/common/wave.hpp"
#include "kernels/gemm/output.hpp"
#include "kernels/gemm/panel.hpp"
#include "kernels/splitk/semaphore.hpp"

namespace kernels {
namespace {

constexpr std::int64_t kSemaphores = 16 * 64;
constexpr std::int64_t kMaxSplits = 16;
constexpr int kDepthStep = 64;

struct Arguments {
  Product product;
  Buffer bias;
  Output out;
  unsigned* semaphores;
  int tile_m, tile_n;
  bool deterministic;
};

/// A split's sum goes to bf16 with ties away from zero.
__device__ float round_partial(float sum, FloatType type) {
  if (type == FloatType::fp32 || isnan(sum)) return sum;
  return __uint_as_float((__float_as_uint(sum) + 0x8000) & 0xFFFF0000);
}

template <class Core, bool kSplit>
__global__ __launch_bounds__(kGemmThreads) void splitk_tiles(const Arguments a) {
  const std::int64_t tile_row = kSplit ? blockIdx.y : grid_row();
  if (tile_row * a.tile_m >= a.product.activation_rows) return;
  const int top = tile_row * a.tile_m;
  const int left = blockIdx.x * a.tile_n;
  const int bottom = min(top + a.tile_m, static_cast<int>(a.product.activation_rows));
  const int right = min(left + a.tile_n, a.out.columns());

  const unsigned splits = kSplit ? gridDim.z : 1;
  const unsigned split = kSplit ? blockIdx.z : 0;
  const int share = a.product.depth / kDepthStep / splits * kDepthStep;
  const int begin = split * share;
  const int end = split + 1 == splits ? a.product.depth : begin + share;

  const Semaphore semaphore(kSplit ? a.semaphores + blockIdx.y * gridDim.x + blockIdx.x : nullptr);
  if (kSplit && split == 0) {
    semaphore.wait_until([](unsigned count) { return count == 0; });
    for (int row = top + threadIdx.x / 32; row < bottom; row += kGemmThreads / 32) {
      for (int column = left + threadIdx.x % 32 * 2; column < right; column += 64) {
        a.out.set(row, column, 0, 0);
      }
    }
    semaphore.add(splits);
  }

  // As constants, they leave the shared code for other types out of this kernel.
  Product product = a.product;
  product.types.activations = product.types.weights = Encoding::bf16;

  for (int first_row = top; first_row < bottom; first_row += kPanelSize) {
    for (int first_column = left; first_column < right; first_column += kPanelSize) {
      const auto panel = make_panel<Core>(
          product, min(bottom - first_row, int{kPanelSize}),
          [=](int row) { return first_row + row; },
          [=](int column) { return first_column + column; });
      Sums sums{};
      if (split == 0 && a.bias.base) {
        panel.for_each_pair([&](int /*row*/, int column, int f, int i) {
          const auto pair = load<unsigned>(a.bias, 2 * (first_column + column));
          sums.at[f][i] = __uint_as_float(pair << 16);
          sums.at[f][i + 1] = __uint_as_float(pair & 0xFFFF0000);
        });
      }
      panel.accumulate(sums, begin, end, [](int /*k*/) {});

      if (kSplit && first_row == top && first_column == left) {
        semaphore.wait_until(
            [&](unsigned count) { return a.deterministic ? count == splits - split : count > 0; });
      }
      panel.for_each_pair([&](int row, int column, int f, int i) {
        row += first_row;
        column += first_column;
        const float first = round_partial(sums.at[f][i], a.out.type());
        const float second = round_partial(sums.at[f][i + 1], a.out.type());
        if constexpr (!kSplit) {
          a.out.set(row, column, first, second);
        } else if (a.deterministic) {
          const float2 so_far = a.out.get(row, column);
          a.out.set(row, column, so_far.x + first, so_far.y + second);
        } else {
          a.out.add_atomically(row, column, first, second);
        }
      });
    }
  }
  if (kSplit) semaphore.add(-1);
}

std::int64_t tile_count(const SplitKProblem& problem, const SplitKConfig& config) {
  return ceil_div(problem.m, config.tile_m) * ceil_div(problem.n, config.tile_n);
}

/// The tuner and the launcher both ask here, so that they cannot disagree.
bool is_supported(const SplitKProblem& problem, const SplitKConfig& config) {
  const auto is_side = [](std::int64_t side, int step) {
    return side > 0 && side <= 256 && side % step == 0;
  };
  if (!is_side(config.tile_m, kFragmentRows) || !is_side(config.tile_n, kPanelSize)) return false;
  if (config.splits > 1 && tile_count(problem, config) > kSemaphores) return false;
  return config.splits >= 1 && config.splits <= std::min(kMaxSplits, problem.k / kDepthStep);
}

template <class Core>
auto kernel_for(const SplitKConfig& config) {
  return config.splits > 1 ? splitk_tiles<Core, true> : splitk_tiles<Core, false>;
}

}  // namespace

SplitKGemm::~SplitKGemm() {
  if (semaphores_) static_cast<void>(hipFree(semaphores_));
}

std::vector<SplitKConfig> SplitKGemm::candidates(const SplitKProblem& problem) {
  int compute_units = 0;
  if (device_attribute(compute_units, hipDeviceAttributeMultiprocessorCount) != hipSuccess)
    return {};

  std::vector<SplitKConfig> configs{{256, 256, 1}};
  for (const int tile_m : {32, 48, 64, 80, 96, 128, 160}) {
    if (tile_m > 96 && !problem.preshuffled) break;
    // Enough splits to fill the device, and a few even when it is full, to even out the last wave.
    const std::int64_t tiles = std::max<std::int64_t>(tile_count(problem, {tile_m, 64, 1}), 1);
    const std::int64_t most = std::max<std::int64_t>(compute_units / tiles, 4);
    for (SplitKConfig config{tile_m, 64, 1}; config.splits <= most && is_supported(problem, config);
         ++config.splits) {
      configs.push_back(config);
    }
  }
  return configs;
}

hipError_t SplitKGemm::launch(const SplitKProblem& problem, const SplitKArrays& arrays,
                              const SplitKConfig& config, hipStream_t stream) {
  const GemmTypes types{Encoding::bf16, Encoding::bf16, Scaling::none, arrays.output_type,
                        config.path};
  const GemmOperands operands{arrays.a, arrays.b,  nullptr,   nullptr,
                              nullptr,  problem.m, problem.n, problem.k};
  if (!is_valid(types, operands, problem.n) || types.output == FloatType::fp16 ||
      !Output::is_valid(arrays.out, types.output, problem.m, problem.n) ||
      !is_aligned(arrays.bias, 4)) {
    return hipErrorInvalidValue;
  }
  if (!is_supported(problem, config)) return hipErrorNotSupported;
  if (problem.m == 0) return hipSuccess;

  dim3 grid = tall_grid(ceil_div(problem.n, config.tile_n), ceil_div(problem.m, config.tile_m));
  if (config.splits > 1) {
    grid.z = config.splits;
    if (!semaphores_) {
      constexpr std::size_t kBytes = kSemaphores * sizeof(unsigned);
      hipError_t status = hipMalloc(reinterpret_cast<void**>(&semaphores_), kBytes);
      if (status == hipSuccess) status = hipMemsetAsync(semaphores_, 0, kBytes, stream);
      if (status != hipSuccess) return status;
    }
  }

  const Arguments arguments{make_product(types, operands, kDepthStep, problem.preshuffled),
                            {arrays.bias, 2 * problem.n},
                            {arrays.out, types.output, problem.m, problem.n},
                            semaphores_,
                            static_cast<int>(config.tile_m),
                            static_cast<int>(config.tile_n),
                            config.deterministic};
  const auto kernel = config.path == MathPath::matrix ? kernel_for<MatrixCore>(config)
                                                      : kernel_for<FmaCore>(config);
  const std::size_t shared_bytes = staged_bytes({config.tile_m, config.tile_n, kDepthStep});
  kernel<<<grid, kGemmThreads, shared_bytes, stream>>>(arguments);
  return hipGetLastError();
}

}  // namespace kernels
