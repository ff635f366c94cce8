# find_package(wavefuzz) defines the program as wavefuzz::wavefuzz, and one function:
#
#   wavefuzz_add_module(<name> SOURCES <file>... [FLAGS <flag>...] [LIBRARIES <file or flag>...])
#
# It builds <name>.so, for `wavefuzz run <name>.so` on the device that WAVEFUZZ_DEVICE names.
cmake_path(SET wavefuzz_ROOT_DIR NORMALIZE "${CMAKE_CURRENT_LIST_DIR}/../../../")
set(WAVEFUZZ_DEVICE auto CACHE STRING "What wavefuzz modules are built for: auto, emulator or gpu")
if(NOT TARGET wavefuzz::wavefuzz)
  add_executable(wavefuzz::wavefuzz IMPORTED)
  set_target_properties(wavefuzz::wavefuzz PROPERTIES IMPORTED_LOCATION "${wavefuzz_ROOT_DIR}bin/wavefuzz")
endif()

function(wavefuzz_add_module name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;FLAGS;LIBRARIES")
  if(NOT arg_SOURCES OR arg_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "Usage: wavefuzz_add_module(<name> SOURCES ... [FLAGS ...] [LIBRARIES ...])")
  endif()
  file(GLOB records "${wavefuzz_ROOT_DIR}lib/wavefuzz/*/includes.txt")
  list(GET records 0 record)
  file(STRINGS "${record}" includes)
  list(APPEND includes "${wavefuzz_ROOT_DIR}share/wavefuzz/source/fuzz/include")
  list(TRANSFORM includes PREPEND -I)
  set(cc wavefuzz::wavefuzz cc --device ${WAVEFUZZ_DEVICE})

  set(objects "")
  set(sources "")
  foreach(source ${arg_SOURCES})
    cmake_path(ABSOLUTE_PATH source)
    list(APPEND sources "${source}")
    list(LENGTH objects number)
    set(object "${CMAKE_CURRENT_BINARY_DIR}/${name}-${number}.o")
    add_custom_command(OUTPUT "${object}" DEPENDS "${source}" DEPFILE "${object}.d"
                       COMMAND ${cc} -std=c++20 -O2 -ffp-contract=off -fPIC --coverage ${includes} ${arg_FLAGS}
                               -MD -MF "${object}.d" -c "${source}" -o "${object}"
                       VERBATIM COMMAND_EXPAND_LISTS)
    list(APPEND objects "${object}")
  endforeach()
  set(module "${CMAKE_CURRENT_BINARY_DIR}/${name}.so")
  # What a reproducer quotes, and is built with.
  file(GENERATE OUTPUT "${module}.sources" CONTENT "${sources}\n${arg_FLAGS}\n${arg_LIBRARIES}\n")
  add_custom_command(OUTPUT "${module}" DEPENDS ${objects}
                     COMMAND ${cc} -shared ${objects} ${arg_LIBRARIES} -o "${module}"
                     VERBATIM COMMAND_EXPAND_LISTS)
  add_custom_target(${name} ALL DEPENDS "${module}")
endfunction()
