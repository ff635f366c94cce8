// The kernels that fill and compare on a GPU, and the canaries that only a GPU needs, run here on
// the emulator against the host's reading of the same images.
#include <algorithm>

#include "fuzz/base/error.hpp"
#include "fuzz/base/random.hpp"
#include "fuzz/device/interpose.hpp"
#include "fuzz/device/memory.hpp"
#include "fuzz/model/dtype.hpp"
#include "fuzz/oracles/oracles.hpp"
#include "tests/catch.hpp"

namespace wavefuzz::testing {
namespace {

struct Rig {
  explicit Rig(bool guard_pages) : pool(1 << 30, guard_pages) {}
  std::unique_ptr<Backend> backend = make_backend({});
  Pool pool;
  Memory memory{pool, *backend};
};

/// A tall one repeats for long enough to be filled and compared in several copies at once.
Image any_image(DType dtype, bool is_tall, Rng& rng) {
  const auto extent = [&](std::int64_t most) {
    const std::int64_t period = rng.log_between(1, most);
    return Extent(period, rng.log_between(1, 12), rng.below(period));
  };
  detail::TensorSpec spec{.dtype = dtype};
  Image image{.element_bytes = size_of(dtype)};
  for (std::int64_t parts = rng.between(1, 3); parts > 0; --parts) {
    Extent rows = extent(5), columns = extent(200);
    const std::int64_t period_bytes = rows.period * columns.size() * size_of(dtype);
    if (is_tall) rows.repeats += rng.log_between(1 << 16, 1 << 20) / period_bytes;
    spec.parts.push_back({rows, columns});
    image.size += rows.size() * columns.size() * size_of(dtype);
    std::generate_n(std::back_inserter(image.folded),
                    rows.folded_size() * columns.folded_size() * size_of(dtype),
                    [&] { return rng.next(); });
  }
  image.blocks = blocks_of(spec, spec.parts);
  return image;
}

}  // namespace

TEST_CASE("a device fills what the host reads, and counts exactly the elements that were changed") {
  Rig rig(true);
  Rng rng(1);
  constexpr std::array dtypes{DType::uint8, DType::int16, DType::int32, DType::int64};
  for (int trial = 0; trial < 120; ++trial) {
    const DType dtype = rng.pick(dtypes);
    const int width = size_of(dtype);
    Image image = any_image(dtype, trial % 15 == 0, rng);
    Bytes expected(image.size), specified(image.size, 1);
    image.read(0, image.size, expected.data());
    for (std::size_t i = 0; trial % 2 == 1 && i < image.folded.size(); ++i)
      image.specified.push_back(i / width % 3 != 0);
    if (trial % 2 == 1) image.read_specified(0, image.size, specified.data());

    rig.backend->begin_case();
    const Contents contents = rig.memory.allocate("x", image.size, width, &image).initial;
    rig.backend->flush();
    REQUIRE(Bytes(contents.data, contents.data + image.size) == expected);

    std::vector<std::uint64_t> changed;
    const std::uint64_t elements = image.size / width;
    for (std::uint64_t i = 0; i < elements; ++i) {
      if (!rng.one_in(i == 0 || i + 1 == elements ? 3 : elements)) continue;
      contents.data[i * width + rng.below(width)] ^= 0x10;
      if (specified[i * width] != 0) changed.push_back(i);
    }
    Evidence evidence{.checks = {{contents, {Contract::ordered, format_of(dtype)}, {1, elements}}}};
    const std::vector<Check>& checks = evidence.checks;
    rig.memory.record_in(evidence);
    rig.backend->end_call(evidence.checks);
    REQUIRE_FALSE(rig.backend->settle());
    REQUIRE(checks[0].mismatches.count == changed.size());
    if (!changed.empty()) {
      REQUIRE(checks[0].mismatches.first == changed.front());
      REQUIRE(checks[0].first_actual == load_bits(contents.data + changed.front() * width, width));
    }
    for (const Check& canary : std::span(checks).subspan(1)) REQUIRE(canary.mismatches.count == 0);
    rig.memory.end_call();
  }
}

TEST_CASE("a byte written beside a buffer is caught by its canary, with guard pages or without") {
  Rig rig(GENERATE(true, false));
  const int run = GENERATE(0, 1);
  const int offset = run == 0 ? -1 : 100;
  rig.memory.start_run(run);
  unsigned char* data = rig.memory.allocate("x", 100, 4, nullptr).buffer.data;
  rig.backend->flush();
  if (rig.pool.has_guard_pages())
    CHECK(reinterpret_cast<std::uintptr_t>(run == 0 ? data + 100 : data) % 4096 == 0);
  data[offset] = 0;
  Evidence evidence;
  rig.memory.record_in(evidence);
  rig.backend->end_call(evidence.checks);
  rig.backend->settle();
  CHECK(
      judge(evidence).failure.message ==
      fmt::format("1 bytes were written outside x, which has 100; the first at offset {}", offset));
}

TEST_CASE("fills left by a call that ran out of room do not run as comparisons") {
  Rig rig(true);
  rig.memory.allocate("fits", 100, 4, nullptr);
  CHECK_THROWS_AS(rig.memory.allocate("does not", std::uint64_t{1} << 40, 4, nullptr), TooLarge);
  rig.backend->end_call({});
  CHECK_FALSE(rig.backend->settle());
}

TEST_CASE("the pool keeps within its limit, and gives up idle slots to do so") {
  Pool pool(64 << 20, true);
  CHECK_THROWS_AS(pool.take(65 << 20, 256, 0), TooLarge);
  pool.take(1 << 20, 256, 0);
  const Pool::Buffer all = pool.take(64 << 20, 256, 0);
  CHECK_THROWS_AS(pool.take(1, 256, 0), TooLarge);
}

TEST_CASE("launch geometry is judged in 64 bits, by the limits of each vendor") {
  const auto on = [](Vendor vendor, dim3 grid, dim3 block) {
    return geometry_error({nullptr, grid, block}, vendor);
  };
  for (const Vendor vendor : {Vendor::amd, Vendor::nvidia}) {
    CHECK(on(vendor, {(1 << 24) - 1, 65535}, {256}).empty());
    CHECK_THAT(on(vendor, {1}, {64, 32}), ContainsSubstring("over 1,024 threads"));
    CHECK_THAT(on(vendor, {0}, {64}), ContainsSubstring("empty"));
  }
  CHECK_THAT(on(Vendor::amd, {1 << 24}, {256}), ContainsSubstring("2^32 threads"));
  CHECK(on(Vendor::nvidia, {1 << 24}, {256}).empty());
  CHECK_THAT(on(Vendor::nvidia, {1, 65536}, {1}), ContainsSubstring("over 65535 blocks along y"));
  CHECK(on(Vendor::amd, {1, 65536}, {1}).empty());
}

}  // namespace wavefuzz::testing
