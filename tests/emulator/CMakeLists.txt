# A sanitized libhipemu can only be loaded by a program that has the sanitizer's runtime.
get_directory_property(link_options LINK_OPTIONS)
separate_arguments(sanitizer_flags UNIX_COMMAND "${CMAKE_CXX_FLAGS}")
list(APPEND sanitizer_flags ${link_options})
list(FILTER sanitizer_flags INCLUDE REGEX "^-fsanitize=")
list(JOIN sanitizer_flags " " sanitizer_words)

function(build_for_emulator output source)
  add_custom_command(
    OUTPUT ${output}
    COMMAND hipemu-cc -std=c++20 -Wall -Werror -ffile-prefix-map=${CMAKE_CURRENT_SOURCE_DIR}/=
            ${ARGN} -MD -MF ${output}.d ${source} -o ${CMAKE_CURRENT_BINARY_DIR}/${output}
    DEPENDS ${source} hipemu-cc
    DEPFILE ${output}.d
    VERBATIM)
  target_sources(emulator_tests PRIVATE ${output})
endfunction()

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(emulator_tests ${sources})
target_link_libraries(emulator_tests PRIVATE hipemu wavefuzz_catch_main ${CMAKE_DL_LIBS})
target_compile_definitions(
  emulator_tests PRIVATE SOURCE_DIR="${CMAKE_CURRENT_SOURCE_DIR}"
  BUILD_DIR="${CMAKE_CURRENT_BINARY_DIR}" HIPEMU_CC="$<TARGET_FILE:hipemu-cc>"
  SANITIZER_FLAGS="${sanitizer_words}")
target_compile_options(emulator_tests PRIVATE -O0)
set_target_properties(emulator_tests PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
add_test(NAME emulator COMMAND emulator_tests)

# Skipped unless this Python has Triton, or mmasim. It cannot load a sanitized library.
set(HIPEMU_PYTHON "${CMAKE_BINARY_DIR}/venv/bin/python" CACHE FILEPATH "For the tests in Python")
function(add_python_test name script)
  add_test(NAME ${name}
           COMMAND sh -c "test -x \"$0\" || exit 77; exec \"$0\" \"$@\"" "${HIPEMU_PYTHON}" -B
                   "${CMAKE_CURRENT_SOURCE_DIR}/${script}" "${HIPEMU_DIR}" ${ARGN})
  set_tests_properties(${name} PROPERTIES SKIP_RETURN_CODE 77)
endfunction()
if(NOT sanitizer_flags)
  add_python_test(emulator-triton triton_kernels.py)
  add_python_test(emulator-rounding matrix_rounding.py "${CMAKE_CURRENT_BINARY_DIR}/matrix64.co")
endif()

set(kernels ${CMAKE_CURRENT_SOURCE_DIR}/kernels)
foreach(name buffers faults lanes)
  build_for_emulator(${name}32.co ${kernels}/${name}.hip --genco --wave 32)
endforeach()
foreach(name assembly buffers builtins chains faults lanes matrix numbers waits)
  build_for_emulator(${name}64.co ${kernels}/${name}.hip --genco)
endforeach()
build_for_emulator(denormals64.co ${kernels}/denormals.hip --genco -fgpu-flush-denormals-to-zero)
build_for_emulator(gfx95064.co ${kernels}/gfx950.hip --genco --chip gfx950)
build_for_emulator(control64.co ${kernels}/control.hip --genco --coverage)

# The portable programs as one, each in a namespace, so that HIP's headers are parsed once.
file(GLOB programs CONFIGURE_DEPENDS portable/*.hip)
set(text "#include \"${CMAKE_CURRENT_SOURCE_DIR}/portable/portable.hpp\"\n")
foreach(program IN LISTS programs)
  cmake_path(GET program STEM name)
  string(APPEND text "namespace ${name}_program {\n#include \"${program}\"\n}\n")
  string(APPEND calls "  ${name}_program::main();\n")
endforeach()
set(portable ${CMAKE_CURRENT_BINARY_DIR}/portable.hip)
file(CONFIGURE OUTPUT ${portable} CONTENT "${text}int main() {\n${calls}}\n")
build_for_emulator(portable64 ${portable} -O3 ${sanitizer_flags})
build_for_emulator(portable32 ${portable} -O0 --wave 32 ${sanitizer_flags})
