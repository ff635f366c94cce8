// Two streams, joined by an event.
#include "portable.hpp"

__global__ void stir(uint32_t* data) {
  data[thread_index()] = mix(data[thread_index()] + blockIdx.x);
}

int main() {
  Array<uint32_t> first(512, mix);
  Array<uint32_t> out(512);
  hipStream_t streams[2];
  hipEvent_t stirred;
  for (hipStream_t& stream : streams) check(hipStreamCreate(&stream));
  check(hipEventCreate(&stirred));
  stir<<<4, 128, 0, streams[0]>>>(first);
  check(hipEventRecord(stirred, streams[0]));
  check(hipStreamWaitEvent(streams[1], stirred, 0));
  check(hipMemcpyAsync(out, first, out.bytes(), hipMemcpyDeviceToDevice, streams[1]));
  check(hipMemsetAsync(out, 0x5A, 101, streams[1]));
  stir<<<2, 256, 0, streams[1]>>>(out);
  check(hipStreamSynchronize(streams[1]));
  out.print("streams");
  for (hipStream_t stream : streams) check(hipStreamDestroy(stream));
  check(hipEventDestroy(stirred));
  return 0;
}
