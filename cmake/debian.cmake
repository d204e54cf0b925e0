# `cpack` in the build folder makes the Debian packages rigpipe and, where there is an MPI, rigpipe-mpi.
set(CPACK_GENERATOR DEB)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_CONTACT "The rigpipe project" CACHE STRING "The packages' maintainer, as Name <address>")
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS
  OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)

set(CPACK_DEB_COMPONENT_INSTALL ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION graphics)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS_POLICY ">=")
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)

set(CPACK_DEBIAN_MAIN_PACKAGE_NAME rigpipe)
set(CPACK_DEBIAN_MAIN_DESCRIPTION [[
Reads the frames of many cameras, from files or V4L2, and calibrates, develops,
warps, merges or measures them, on an NVIDIA GPU or on the CPU. NVIDIA's driver
and NVRTC 12 or 13 are loaded at run time where they are installed.

This package has the command, the C library with its headers, and the manual.]])
file(WRITE ${PROJECT_BINARY_DIR}/debian/triggers "activate-noawait ldconfig\n")
set(CPACK_DEBIAN_MAIN_PACKAGE_CONTROL_EXTRA ${PROJECT_BINARY_DIR}/debian/triggers)

set(CPACK_DEBIAN_MPI_PACKAGE_DEPENDS "rigpipe (= ${PROJECT_VERSION})")
set(CPACK_DEBIAN_MPI_PACKAGE_RECOMMENDS mpi-default-bin)
set(CPACK_DEBIAN_MPI_DESCRIPTION [[
This package has rigpipe-mpi, which shares one run among many processes, GPUs
and machines.]])

# Debian wants a file named copyright in each package's own folder. EXCLUDE_FROM_ALL leaves these to CPack.
file(READ NOTICE notice)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS NOTICE)
set(copyright ${PROJECT_BINARY_DIR}/debian/copyright)
configure_file(packaging/copyright.in ${copyright} @ONLY)
install(FILES ${copyright} TYPE DOC EXCLUDE_FROM_ALL)
if(TARGET rigpipe-mpi)
  install(FILES ${copyright} CHANGELOG.md LICENSE NOTICE DESTINATION ${CMAKE_INSTALL_DOCDIR}-mpi
    COMPONENT mpi EXCLUDE_FROM_ALL)
endif()

set(CPACK_VERBATIM_VARIABLES ON)
include(CPack)
