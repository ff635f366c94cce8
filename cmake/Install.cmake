# An installation is the build directory's bin, lib and share, and works from wherever it is put.
install(DIRECTORY "${PROJECT_BINARY_DIR}/bin" "${PROJECT_BINARY_DIR}/lib" "${PROJECT_BINARY_DIR}/share"
        DESTINATION . USE_SOURCE_PERMISSIONS)

set(CPACK_GENERATOR TGZ)
include(CPack)
