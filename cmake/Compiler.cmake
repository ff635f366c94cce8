# libFuzzer needs clang. Clang 22 comes first where it can also build the emulator, and then a ROCm
# node's own, so that nothing else need be installed. AMD's kernels get ROCm's in either case.
include(emulator/cmake/Rocm.cmake)
if(NOT CMAKE_CXX_COMPILER AND NOT "$ENV{CXX}" MATCHES "clang")
  file(GLOB fuzzer_22 /usr/lib/llvm-22/lib/clang/22/lib/*/libclang_rt.fuzzer_no_main*)
  if(ROCM_CLANG AND NOT (fuzzer_22 AND EXISTS /usr/lib/llvm-22/include/llvm/IR/Module.h))
    set(CMAKE_CXX_COMPILER "${ROCM_CLANG}" CACHE FILEPATH "")
  else()
    find_program(CMAKE_CXX_COMPILER NAMES clang++-22 clang++-21 clang++-20 clang++-19 clang++ REQUIRED)
  endif()
endif()
