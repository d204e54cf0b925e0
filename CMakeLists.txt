cmake_minimum_required(VERSION 3.18)
project(rigpipe VERSION 1.1.0 LANGUAGES C
  DESCRIPTION "Image pipelines over all of a rig's cameras at once")

option(RIGPIPE_TESTS "Build the C tests (needs cmocka)" OFF)
option(RIGPIPE_PYTHON "Build the Python package, in python/ under the build folder" OFF)
option(RIGPIPE_WERROR "Treat warnings as errors" OFF)
set(RIGPIPE_SANITIZE "" CACHE STRING "Sanitizers to build with, such as address,undefined")

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_C_STANDARD 11)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

add_compile_definitions(_GNU_SOURCE _FILE_OFFSET_BITS=64)
# Contraction would round differently from the GPU.
add_compile_options(-Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes -ffp-contract=off)
if(RIGPIPE_WERROR)
  add_compile_options(-Werror)
endif()
if(RIGPIPE_SANITIZE)
  add_compile_options(-fsanitize=${RIGPIPE_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer)
  add_link_options(-fsanitize=${RIGPIPE_SANITIZE})
endif()

include(GNUInstallDirs)

find_package(Threads REQUIRED)
find_package(PNG REQUIRED)
find_package(JPEG REQUIRED)
find_package(TIFF)

# Links a library that the folder can do without, and defines RP_HAVE_<NAME> where it is there.
function(rigpipe_optional folder name header)
  string(TOUPPER ${name} upper)
  find_path(${upper}_INCLUDE_DIR ${header})
  find_library(${upper}_LIBRARY ${name})
  if(${upper}_INCLUDE_DIR AND ${upper}_LIBRARY)
    target_include_directories(rp_${folder} SYSTEM PUBLIC ${${upper}_INCLUDE_DIR})
    target_link_libraries(rp_${folder} PUBLIC ${${upper}_LIBRARY})
    target_compile_definitions(rp_${folder} PUBLIC RP_HAVE_${upper})
  endif()
endfunction()

# One static library per folder, linked only to the folders that it may use.
function(rigpipe_folder name folders)
  list(TRANSFORM folders APPEND /*.c)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${folders})
  add_library(rp_${name} STATIC ${sources})
  target_link_libraries(rp_${name} PUBLIC ${ARGN})
  set_property(GLOBAL APPEND PROPERTY RIGPIPE_FOLDERS rp_${name})
endfunction()

rigpipe_folder(core src/core Threads::Threads m ${CMAKE_DL_LIBS})
target_include_directories(rp_core PUBLIC src/include src .)
if(SKBUILD)
  set(library_folder libexec) # `pip install --target` leaves lib out
else()
  file(RELATIVE_PATH library_folder ${CMAKE_INSTALL_PREFIX} ${CMAKE_INSTALL_FULL_LIBDIR})
endif()
set_source_files_properties(src/core/module.c PROPERTIES COMPILE_DEFINITIONS
  "RP_VERSION=\"${PROJECT_VERSION}\";RP_LIBRARY_FOLDER=\"${library_folder}\";RP_INSTALLED_LIBRARY_FOLDER=\"${CMAKE_INSTALL_FULL_LIBDIR}\"")

rigpipe_folder(geometry src/geometry rp_core)
target_compile_options(rp_geometry PRIVATE -fno-trapping-math -fno-math-errno)

rigpipe_folder(formats src/formats rp_geometry PNG::PNG JPEG::JPEG)
rigpipe_optional(formats yaml yaml.h)
rigpipe_optional(formats isal isa-l/igzip_lib.h)
rigpipe_optional(formats cfitsio fitsio.h)
rigpipe_optional(formats expat expat.h)
if(TIFF_FOUND)
  target_link_libraries(rp_formats PUBLIC TIFF::TIFF)
  target_compile_definitions(rp_formats PUBLIC RP_HAVE_TIFF)
endif()

rigpipe_folder(codecs src/codecs rp_formats)

rigpipe_folder(capture capture rp_codecs)
rigpipe_optional(capture jansson jansson.h)

rigpipe_folder(preview src/preview rp_formats)
rigpipe_optional(preview microhttpd microhttpd.h)
rigpipe_optional(preview jansson jansson.h)
target_compile_options(rp_preview PRIVATE -fno-trapping-math)
# The page travels inside the library.
file(GLOB page_files CONFIGURE_DEPENDS src/preview/page/*)
set_source_files_properties(src/preview/assets.c PROPERTIES OBJECT_DEPENDS "${page_files}"
  COMPILE_DEFINITIONS RP_PAGE_FOLDER="${PROJECT_SOURCE_DIR}/src/preview/page")

# The stages as one header, for the host compiler. Their functions share signatures, and none uses all of one.
file(GLOB stage_headers CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR} kernels/*.h kernels/codecs/*.h)
list(TRANSFORM stage_headers REPLACE ".+" "#include \"\\0\"\n" OUTPUT_VARIABLE includes)
list(JOIN includes "" includes)
file(CONFIGURE OUTPUT generated/all_stages.h CONTENT [[
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wunused-parameter"
${includes}#pragma GCC diagnostic pop
]])

rigpipe_folder(plan src/plan rp_formats)
target_include_directories(rp_plan PUBLIC ${PROJECT_BINARY_DIR}/generated)

rigpipe_folder(cpu src/cpu rp_plan)
target_compile_options(rp_cpu PRIVATE -fno-trapping-math -fno-math-errno)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "^(x86_64|AMD64)$")
  set_source_files_properties(src/cpu/rows_avx2.c PROPERTIES COMPILE_OPTIONS "-mavx2;-mfma")
  set_source_files_properties(src/cpu/rows_avx512.c PROPERTIES
    COMPILE_OPTIONS "-mavx512bw;-mavx512dq;-mavx512vl;-mfma;-mprefer-vector-width=512")
else()
  set_source_files_properties(src/cpu/rows_avx2.c src/cpu/rows_avx512.c PROPERTIES HEADER_FILE_ONLY ON)
endif()
if(NOT CMAKE_SYSTEM_PROCESSOR MATCHES "^(aarch64|arm64)$")
  set_source_files_properties(src/cpu/rows_neon.c PROPERTIES HEADER_FILE_ONLY ON)
endif()

# What kernels include travels inside the library, for NVRTC.
file(GLOB kernel_headers CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR}
  kernels/*.h kernels/engine/* kernels/skeletons/* kernels/parts/* kernels/codecs/*.h kernels/codecs/*/*
  src/include/rigpipe/table.h src/include/rigpipe/lists.h src/include/rigpipe/launch.h src/include/rigpipe/kernel.cuh)
set(embedded ${PROJECT_BINARY_DIR}/generated/kernel_headers.c)
add_custom_command(OUTPUT ${embedded} DEPENDS ${kernel_headers} src/cuda/embed.cmake VERBATIM
  COMMAND ${CMAKE_COMMAND} -DROOT=${PROJECT_SOURCE_DIR} "-DHEADERS=${kernel_headers}" -DOUTPUT=${embedded}
          -P ${PROJECT_SOURCE_DIR}/src/cuda/embed.cmake)
rigpipe_folder(cuda src/cuda rp_plan)
target_sources(rp_cuda PRIVATE ${embedded})

rigpipe_folder(exec src/exec rp_capture rp_cpu rp_cuda)

rigpipe_folder(ring src/ring rp_exec)

rigpipe_folder(sinks src/sinks rp_ring rp_preview)

rigpipe_folder(checkpoint src/checkpoint rp_sinks)

rigpipe_folder(api src/api rp_checkpoint)
target_compile_definitions(rp_api PRIVATE RP_VERSION="${PROJECT_VERSION}")
rigpipe_optional(api jansson jansson.h)

rigpipe_folder(tools src/tools rp_api)

# The command sees only the public headers.
file(GLOB cli_sources CONFIGURE_DEPENDS src/cli/*.c)
add_executable(rigpipe ${cli_sources})
add_library(rp_public INTERFACE)
target_include_directories(rp_public INTERFACE src/include)
target_link_libraries(rp_public INTERFACE $<LINK_ONLY:rp_tools>)
target_link_libraries(rigpipe PRIVATE rp_public)

file(GLOB public_headers CONFIGURE_DEPENDS src/include/rigpipe/*)

set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME main)
include(cmake/documents.cmake)
include(cmake/modules.cmake)

# A wheel holds only the Python package, the command, the modules and the documents.
if(NOT SKBUILD)
  include(cmake/library.cmake)
  add_subdirectory(src/mpi)
  include(cmake/shell.cmake)
  include(cmake/debian.cmake)
endif()

# An interpreter cannot load a sanitized extension unless it was started with the sanitizer's runtime.
if(SKBUILD OR RIGPIPE_PYTHON OR (RIGPIPE_TESTS AND NOT RIGPIPE_SANITIZE))
  add_subdirectory(src/python)
endif()

if(RIGPIPE_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
