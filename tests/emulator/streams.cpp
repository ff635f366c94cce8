// Races between streams.
#include <functional>

#include "support.hpp"

namespace {

/// Two streams that do not wait for the default one, and a kernel that copies `in` to `out`.
struct TwoStreams {
  TwoStreams() {
    for (hipStream_t* stream : {&first, &second}) {
      REQUIRE(hipStreamCreateWithFlags(stream, hipStreamNonBlocking) == hipSuccess);
    }
    REQUIRE(hipEventCreate(&event) == hipSuccess);
  }
  TwoStreams(const TwoStreams&) = delete;
  TwoStreams& operator=(const TwoStreams&) = delete;
  ~TwoStreams() {
    for (hipStream_t stream : {first, second}) static_cast<void>(hipStreamDestroy(stream));
    static_cast<void>(hipEventDestroy(event));
  }

  void fill(const Buffer<int>& buffer, hipStream_t stream) const {
    REQUIRE(hipMemsetAsync(buffer.data(), 1, 256, stream) == hipSuccess);
  }

  /// Writes one more than each of 64 ints.
  void add_one(int* to, int* from, hipStream_t stream) const {
    hipFunction_t function = nullptr;
    REQUIRE(hipModuleGetFunction(&function, kernels.module(), "blank_result") == hipSuccess);
    bool faulty = false;
    std::array<void*, 4> arguments{&to, &from, &from, &faulty};
    REQUIRE(hipModuleLaunchKernel(function, 1, 1, 1, 64, 1, 1, 0, stream, arguments.data(),
                                  nullptr) == hipSuccess);
  }

  static std::string complaint(const std::function<void()>& work) {
    hipemu::begin_run(all_checkers());
    work();
    return Kernels::complaint(hipemu::end_run());
  }

  Kernels kernels{"faults"};
  Buffer<int> in{128, "in"}, out{128, "out"};
  hipStream_t first = nullptr, second = nullptr;
  hipEvent_t event = nullptr;
};

}  // namespace

TEST_CASE_METHOD(TwoStreams, "work on two streams races unless something orders it") {
  const auto with = [&](const std::function<hipError_t()>& between) {
    return complaint([&] {
      fill(in, first);
      REQUIRE(hipEventRecord(event, first) == hipSuccess);
      REQUIRE(between() == hipSuccess);
      add_one(out.data(), in.data(), second);
    });
  };
  const std::string unordered = with([&] { return hipStreamSynchronize(second); });
  CHECK_THAT(unordered,
             ContainsSubstring("stream-race at " + kernels.location("blank_result reads")));
  CHECK_THAT(unordered, ContainsSubstring("read at offset 0 of buffer in races with a memset"));
  CHECK(with([&] { return hipStreamWaitEvent(first, event, 0); }) == unordered);

  CHECK(with([&] { return hipStreamWaitEvent(second, event, 0); }) == "none");
  CHECK(with([&] { return hipEventSynchronize(event); }) == "none");
  CHECK(with([&] { return hipStreamSynchronize(first); }) == "none");
  CHECK(with([&] { return hipStreamQuery(first); }) == "none");
  CHECK(with(hipDeviceSynchronize) == "none");
  int pageable = 0;
  CHECK(with([&] { return hipMemcpyAsync(&pageable, in.data(), 4, hipMemcpyDefault, first); }) ==
        "none");
}

TEST_CASE_METHOD(TwoStreams, "an event orders only what came before it") {
  CHECK_THAT(
      complaint([&] {
        REQUIRE(hipEventRecord(event, first) == hipSuccess);
        add_one(out.data(), in.data(), first);
        REQUIRE(hipStreamWaitEvent(second, event, 0) == hipSuccess);
        fill(in, second);
      }),
      ContainsSubstring("a memset to buffer in races with kernel blank_result, which reads"));
}

TEST_CASE_METHOD(TwoStreams, "streams may share what they read, and write parts of one buffer") {
  const auto second_writes_at = [&](int start) {
    std::ranges::fill(out, 0);
    in[64] = 5;
    return complaint([&] {
      add_one(out.data(), in.data(), first);
      add_one(&out[start], &in[1], second);
    });
  };
  CHECK(second_writes_at(64) == "none");
  CHECK_THAT(second_writes_at(0), ContainsSubstring("write at offset 252 of buffer out"));
}

TEST_CASE_METHOD(TwoStreams, "only a blocking stream takes turns with the default stream") {
  hipStream_t blocking = nullptr;
  REQUIRE(hipStreamCreate(&blocking) == hipSuccess);
  const auto around_default = [&](hipStream_t stream) {
    return complaint([&] {
      fill(in, stream);
      add_one(out.data(), in.data(), nullptr);
      fill(out, stream);
    });
  };
  CHECK(around_default(blocking) == "none");
  CHECK_THAT(around_default(first), ContainsSubstring("stream-race"));
  REQUIRE(hipStreamDestroy(blocking) == hipSuccess);
}

TEST_CASE_METHOD(TwoStreams, "every stream is on the one device, which has no peer") {
  CHECK(hipGetStreamDeviceId(first) == 0);
  int can_access = 1;
  REQUIRE(hipDeviceCanAccessPeer(&can_access, 0, 0) == hipSuccess);
  CHECK(can_access == 0);
  CHECK(hipDeviceEnablePeerAccess(1, 0) == hipErrorInvalidDevice);
  CHECK(hipGetLastError() == hipErrorInvalidDevice);
  in[3] = 7;
  REQUIRE(hipMemcpyPeerAsync(out.data(), 0, in.data(), 0, 16, first) == hipSuccess);
  CHECK(out[3] == 7);
  REQUIRE(hipDeviceSynchronize() == hipSuccess);
}
