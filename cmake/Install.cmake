# An installation is the build directory's bin, lib and share, and works from wherever it is put.
include(CMakePackageConfigHelpers)
set(package_config "${PROJECT_BINARY_DIR}/lib/cmake/wavefuzz/wavefuzz-config")
configure_file(cmake/wavefuzz-config.cmake "${package_config}.cmake" COPYONLY)
write_basic_package_version_file("${package_config}-version.cmake" COMPATIBILITY SameMinorVersion)

install(DIRECTORY "${PROJECT_BINARY_DIR}/bin" "${PROJECT_BINARY_DIR}/lib" "${PROJECT_BINARY_DIR}/share"
        DESTINATION . USE_SOURCE_PERMISSIONS PATTERN __pycache__ EXCLUDE)

set(CPACK_GENERATOR TGZ)
include(CPack)
