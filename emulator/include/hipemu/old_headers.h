// Included ahead of every HIP source. HIP 5 expects these of clang, which dropped them some time
// after version 19. They are templates so that clang's own win where it has them.
#pragma once

#if defined(__HIP__) && __clang_major__ >= 17
#include <hip/hip_version.h>
#if HIP_VERSION_MAJOR == 5 && HIP_VERSION_MINOR < 7
#pragma clang system_header

typedef _Float16 __2f16 __attribute__((ext_vector_type(2)));

template <class = void>
__attribute__((device)) _Float16 __llvm_amdgcn_rcp_f16(_Float16 x) {
  return __builtin_amdgcn_rcph(x);
}

template <class = void>
__attribute__((device)) __2f16 __llvm_amdgcn_rcp_2f16(__2f16 x) {
  return __2f16{__builtin_amdgcn_rcph(x.x), __builtin_amdgcn_rcph(x.y)};
}

#endif
#endif
