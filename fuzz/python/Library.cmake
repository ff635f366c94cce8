# The Python package, and for each device the worker as a library for it to load.
set(package_folder "${PROJECT_BINARY_DIR}/share/wavefuzz/python")
file(GLOB_RECURSE package_files CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_LIST_DIR}"
     "${CMAKE_CURRENT_LIST_DIR}/*.py" "${CMAKE_CURRENT_LIST_DIR}/py.typed"
     "${CMAKE_CURRENT_LIST_DIR}/wavefuzz/_worker/rocm_commands/*")
set(package_copies "")
foreach(file ${package_files})
  add_custom_command(OUTPUT "${package_folder}/${file}" DEPENDS "${CMAKE_CURRENT_LIST_DIR}/${file}"
                     COMMAND ${CMAKE_COMMAND} -E copy "${CMAKE_CURRENT_LIST_DIR}/${file}" "${package_folder}/${file}"
                     COMMENT "Copying ${file}" VERBATIM)
  list(APPEND package_copies "${package_folder}/${file}")
endforeach()
add_custom_target(wavefuzz-package DEPENDS ${package_copies})

file(GLOB bridge_sources CONFIGURE_DEPENDS "${CMAKE_CURRENT_LIST_DIR}/bridge/*.cpp")
find_path(DLPACK_INCLUDE_DIR dlpack/dlpack.h)
if(NOT DLPACK_INCLUDE_DIR)
  message(STATUS "Python targets are disabled: dlpack/dlpack.h is missing (libdlpack-dev)")
endif()

# Its further arguments are object files. `engine` lists what the platform's worker links.
function(wavefuzz_python_library platform folder)
  if(NOT DLPACK_INCLUDE_DIR)
    add_custom_target(${platform}-python)
    return()
  endif()
  set(bridge ${${platform}_api}-bridge-objects)
  if(NOT TARGET ${bridge})
    wavefuzz_objects(${bridge} -O1 ${bridge_sources})
    target_include_directories(${bridge} SYSTEM PRIVATE "${DLPACK_INCLUDE_DIR}")
    target_link_libraries(${bridge} PRIVATE wavefuzz-core wavefuzz-${${platform}_api}-api)
  endif()
  add_library(${platform}-python MODULE $<TARGET_OBJECTS:${bridge}> ${ARGN})
  target_link_libraries(${platform}-python PRIVATE ${engine})
  set_target_properties(${platform}-python PROPERTIES PREFIX "" OUTPUT_NAME python
                        LIBRARY_OUTPUT_DIRECTORY "${folder}")
  add_dependencies(${platform}-python ${platform}-worker wavefuzz-package)
endfunction()
