find_library(CMOCKA_LIBRARY cmocka REQUIRED)

add_library(test_support STATIC unit/support.c)
target_link_libraries(test_support PUBLIC rp_core ${CMOCKA_LIBRARY})
target_compile_definitions(test_support PRIVATE RP_DEFAULT_DATA="${PROJECT_SOURCE_DIR}/../shared/data")

# unit/MODULE_TOPIC.c is a cmocka program that links the module it is named after.
file(GLOB unit_tests CONFIGURE_DEPENDS unit/*_*.c)
foreach(source ${unit_tests})
  get_filename_component(name ${source} NAME_WE)
  string(REGEX REPLACE "_.*" "" module ${name})
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE rp_${module} test_support)
  add_test(NAME ${name} COMMAND ${name})
endforeach()

# fuzz/targets/NAME.c is a quick seeded test, or with RIGPIPE_LIBFUZZER a fuzzer: see fuzz/run.sh.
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
  add_executable(fuzz_${name} ${source})
  target_link_libraries(fuzz_${name} PRIVATE fuzz_harness rp_plan rp_capture)
  if(NOT RIGPIPE_LIBFUZZER)
    add_test(NAME fuzz_${name} COMMAND fuzz_${name})
    set_tests_properties(fuzz_${name} PROPERTIES SKIP_RETURN_CODE 77)
  endif()
endforeach()
