find_library(CMOCKA_LIBRARY cmocka REQUIRED)

add_library(test_support STATIC unit/support.c)
target_link_libraries(test_support PUBLIC rp_core ${CMOCKA_LIBRARY})
target_compile_definitions(test_support PRIVATE RP_DEFAULT_DATA="${PROJECT_SOURCE_DIR}/../shared/data")

# unit/FOLDER_TOPIC.c is a cmocka program that links the folder or module that it is named after.
file(GLOB unit_tests CONFIGURE_DEPENDS unit/*_*.c)
foreach(source ${unit_tests})
  get_filename_component(name ${source} NAME_WE)
  string(REGEX REPLACE "_.*" "" folder ${name})
  if(EXISTS ${PROJECT_SOURCE_DIR}/src/modules/${folder} AND NOT TARGET rp_${folder})
    message(STATUS "The test ${name} is left out, as its module is not built")
    continue()
  endif()
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE rp_${folder} test_support)
  add_test(NAME ${name} COMMAND ${name})
endforeach()

# cli/test_boards.py looks at the corners themselves, which the command does not print.
add_executable(find_board cli/find_board.c)
target_link_libraries(find_board PRIVATE rp_tools)

# emulator/libcuda.so.1 stands in for a GPU's driver: see emulated.sh.
file(GLOB emulator_sources CONFIGURE_DEPENDS emulator/*.c)
add_library(emulator SHARED ${emulator_sources})
target_link_libraries(emulator PRIVATE rp_core)
target_compile_options(emulator PRIVATE -frounding-math -Wno-missing-prototypes)
set_target_properties(emulator PROPERTIES OUTPUT_NAME cuda SOVERSION 1 LIBRARY_OUTPUT_DIRECTORY emulator)

# fuzz/targets/NAME.c is a quick seeded test, or with RIGPIPE_LIBFUZZER a fuzzer: see fuzz/run.sh.
# MODULE_NAME.c links that module.
option(RIGPIPE_LIBFUZZER "Link the fuzz targets with libFuzzer (needs Clang)" OFF)
add_library(fuzz_harness STATIC fuzz/harness.c)
target_include_directories(fuzz_harness PUBLIC fuzz)
target_link_libraries(fuzz_harness PUBLIC rp_core)
if(RIGPIPE_LIBFUZZER)
  target_link_options(fuzz_harness PUBLIC -fsanitize=fuzzer)
  # Tracing the harness's own loops would only slow the search.
  target_compile_options(fuzz_harness PUBLIC -fno-sanitize=fuzzer-no-link)
else()
  target_sources(fuzz_harness PRIVATE fuzz/mutations.c)
endif()

file(GLOB fuzz_targets CONFIGURE_DEPENDS fuzz/targets/*.c)
foreach(source ${fuzz_targets})
  get_filename_component(name ${source} NAME_WE)
  string(REGEX REPLACE "_.*" "" module ${name})
  set(tested rp_plan rp_capture)
  if(EXISTS ${PROJECT_SOURCE_DIR}/src/modules/${module})
    if(NOT TARGET rp_${module})
      message(STATUS "The fuzz target ${name} is left out, as its module is not built")
      continue()
    endif()
    set(tested rp_${module})
  endif()
  add_executable(fuzz_${name} ${source})
  target_link_libraries(fuzz_${name} PRIVATE fuzz_harness ${tested})
  if(NOT RIGPIPE_LIBFUZZER)
    add_test(NAME fuzz_${name} COMMAND fuzz_${name})
    set_tests_properties(fuzz_${name} PROPERTIES SKIP_RETURN_CODE 77)
  endif()
endforeach()
