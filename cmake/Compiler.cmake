# libFuzzer needs clang. A ROCm node's own comes first, so that nothing else need be installed.
if(NOT CMAKE_CXX_COMPILER AND NOT "$ENV{CXX}" MATCHES "clang")
  find_program(rocm_clang clang++ NO_DEFAULT_PATH NO_CACHE
               PATHS ${ROCM_PATH} ENV ROCM_PATH /opt/rocm PATH_SUFFIXES llvm/bin lib/llvm/bin)
  if(rocm_clang)
    set(CMAKE_CXX_COMPILER "${rocm_clang}" CACHE FILEPATH "")
  else()
    find_program(CMAKE_CXX_COMPILER NAMES clang++-22 clang++-21 clang++-20 clang++-19 clang++ REQUIRED)
  endif()
endif()
