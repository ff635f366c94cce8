// Each line that ends in "rounds" has a mutant that rounds otherwise, which fuzzing must find.
#include <hip/hip_bfloat16.h>
#include <hip/hip_fp16.h>
#include <hip/hip_runtime.h>

#include <wavefuzz/wavefuzz.hpp>

__global__ void convert(const float* x, __half* halves, hip_bfloat16* brains) {
  const unsigned i = threadIdx.x;
  halves[3 * i] = __float2half(x[i]);         // rounds
  halves[3 * i + 1] = __float2half_rn(x[i]);  // rounds
  halves[3 * i + 2] = __half(x[i]);           // rounds
  brains[i] = hip_bfloat16(x[i]);             // rounds
}

WAVEFUZZ_OPERATOR(conversions, op) {
  op.size("n", 1, 64);
  op.tensors([](wf::Tensors& t) {
    t.input("x", wf::DType::fp32, {t["n"]});
    t.output("halves", wf::DType::fp16, {t["n"], 3});
    t.output("brains", wf::DType::bf16, {t["n"]});
  });
  op.reference([](const wf::Arguments& a) {
    for (std::int64_t i = 0; i < 3 * a["n"]; ++i) {
      const float x = a.data<float>("x")[i / 3];
      a.data<std::uint16_t>("halves")[i] = wf::to_bits(wf::DType::fp16, x);
      a.data<std::uint16_t>("brains")[i / 3] = wf::to_bits(wf::DType::bf16, x);
    }
  });
}

WAVEFUZZ_TARGET(conversions, with_hip, call) {
  convert<<<1, call["n"]>>>(call.data<float>("x"), call.data<__half>("halves"),
                            call.data<hip_bfloat16>("brains"));
}
