# `cpack` in the build folder makes the Debian packages: rigpipe, one for each module that was built, and rigpipe-mpi.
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

get_property(extras GLOBAL PROPERTY RIGPIPE_MODULES)
foreach(name ${extras})
  string(TOUPPER ${name} upper)
  get_target_property(purpose rigpipe_${name} RIGPIPE_PURPOSE)
  set(CPACK_DEBIAN_${upper}_DESCRIPTION "This package has the module for ${purpose}.")
endforeach()
list(TRANSFORM extras PREPEND rigpipe- OUTPUT_VARIABLE suggested)
list(JOIN suggested ", " CPACK_DEBIAN_MAIN_PACKAGE_SUGGESTS)
set(CPACK_DEBIAN_GSTREAMER_PACKAGE_RECOMMENDS "gstreamer1.0-plugins-base, gstreamer1.0-plugins-good")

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
  list(APPEND extras mpi)
endif()
foreach(name ${extras})
  string(TOUPPER ${name} upper)
  set(CPACK_DEBIAN_${upper}_PACKAGE_DEPENDS "rigpipe (= ${PROJECT_VERSION})")
  install(FILES ${copyright} CHANGELOG.md LICENSE NOTICE DESTINATION ${CMAKE_INSTALL_DOCDIR}-${name}
    COMPONENT ${name} EXCLUDE_FROM_ALL)
endforeach()

set(CPACK_VERBATIM_VARIABLES ON)
include(CPack)
