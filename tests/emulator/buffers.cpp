#include <numeric>

#include "support.hpp"

using Words = std::vector<unsigned>;

TEST_CASE("a buffer resource checks one dword at a time") {
  const Kernels kernels("buffers", GENERATE(64, 32));
  const Buffer<unsigned> data(12);
  const Buffer<unsigned> out(12, "out");
  std::iota(data.begin(), data.end(), 1);

  SECTION("loads past the bound give zero") {
    kernels.run_clean("load", {1, 3}, data.data(), 27U, 0U, out.data());
    CHECK(out.values() == Words{1, 2, 3, 4, 5, 6, 0, 0, 0, 0, 0, 0});
    kernels.run_clean("load_by_words", {1, 12}, data.data(), 8U, out.data());
    CHECK(out.values() == Words{1, 2, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0});
  }
  SECTION("stores past the bound change nothing, and soffset counts") {
    kernels.run_clean("store", {1, 3}, data.data(), 28U, 8U);
    CHECK(data.values() == Words{1, 2, 7, 7, 7, 7, 7, 8, 9, 10, 11, 12});
  }
  SECTION("a short store is dropped unless both its bytes fit") {
    kernels.run_clean("store_shorts", {1, 8}, data.data(), 7U);
    CHECK(Words(data.begin(), data.begin() + 3) == Words{0x70007, 7, 3});
  }
  SECTION("a bound that is too large does not excuse an access") {
    const auto outcome = kernels.run({}, "load", {1, 3}, data.data(), 100U, 4U, out.data());
    CHECK_THAT(Kernels::complaint(outcome), ContainsSubstring("16-byte read at offset 36"));
  }
  SECTION("a structured buffer is refused") {
    CHECK_THAT(Kernels::complaint(kernels.run({}, "strided", {}, data.data())),
               ContainsSubstring("models only raw buffer resources"));
  }
}

TEST_CASE("a bound that hides real data leaves a note, and masking a lane does not") {
  const Kernels kernels("buffers");
  const Buffer<unsigned> data(12);
  const Buffer<unsigned> out(12, "out");
  const auto notes = [&](unsigned bound, unsigned offset) {
    return kernels.run({}, "load", {1, 3}, data.data(), bound, offset, out.data()).notes;
  };
  CHECK(notes(48, 0).empty());
  CHECK(notes(48, 16).empty());
  CHECK(notes(32, 0x7FFFFFFF).empty());
  REQUIRE(notes(32, 0).size() == 1);
  CHECK_THAT(
      notes(32, 0)[0],
      ContainsSubstring(kernels.location("load") +
                        ": a buffer resource's bound of 32 bytes dropped a read at offset 32"));
}

TEST_CASE("a dropped read leaves a note only if its value is used") {
  const Kernels kernels("buffers");
  const hipemu::Settings settings = GENERATE(hipemu::Settings{}, all_checkers());
  const Buffer<unsigned> data(12);
  const Buffer<unsigned> out(1, "out");
  CHECK(kernels.run(settings, "prefetch", {1, 1}, data.data(), 16U, 4, out.data()).notes.empty());
  CHECK(kernels.run(settings, "prefetch", {1, 1}, data.data(), 16U, 5, out.data()).notes.size() ==
        1);
}

TEST_CASE("buffer atomics round in their own type, and are dropped whole") {
  const Kernels kernels("buffers");
  const Buffer<unsigned> data(3);
  SECTION("512 additions") {
    kernels.run_clean("add", {2, 256}, data.data(), 12U);
    // 256; 512 and 1024; and bfloats that stop at 256 and 2048, where a tie rounds back to even.
    CHECK(data.values() == Words{0x43800000, 0x6400'6000, 0x4500'4380});
  }
  SECTION("a bound inside the second") {
    kernels.run_clean("add", {1, 2}, data.data(), 6U);
    CHECK(data.values() == Words{0x3F800000, 0, 0});
  }
}
