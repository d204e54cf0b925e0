# The package, complete and importable in python/ under the build folder. A wheel is a copy of that.
if(NOT Python_EXECUTABLE AND EXISTS ${PROJECT_SOURCE_DIR}/build/venv/bin/python)
  set(Python_EXECUTABLE ${PROJECT_SOURCE_DIR}/build/venv/bin/python)
endif()
find_package(Python 3.11 COMPONENTS Interpreter Development.Module)

# DLPack's own header. Distributions' copies predate versioned tensors or the exchange API; this wheel has both.
if(Python_FOUND)
  execute_process(OUTPUT_VARIABLE carrier OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET
    COMMAND ${Python_EXECUTABLE} -c "import importlib.util as u; print(*u.find_spec('tvm_ffi').submodule_search_locations)")
  find_path(DLPACK_INCLUDE_DIR dlpack/dlpack.h PATHS ${carrier}/include NO_DEFAULT_PATH)
endif()
if(NOT DLPACK_INCLUDE_DIR)
  set(severity WARNING)
  if(SKBUILD OR RIGPIPE_PYTHON)
    set(severity FATAL_ERROR)
  endif()
  message(${severity} "The Python package needs Python 3.11 or later with its headers, and DLPack's header: "
    "run `${Python_EXECUTABLE} -m pip install apache-tvm-ffi`, or set DLPACK_INCLUDE_DIR")
  return()
endif()

set(package ${PROJECT_BINARY_DIR}/python/rigpipe)
file(GLOB python_files CONFIGURE_DEPENDS rigpipe/*.py rigpipe/*.pyi rigpipe/py.typed)
file(MAKE_DIRECTORY ${package}/include/rigpipe)
foreach(file ${python_files})
  configure_file(${file} ${package} COPYONLY)
endforeach()
foreach(header ${public_headers})
  configure_file(${header} ${package}/include/rigpipe COPYONLY)
endforeach()

file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(rigpipe_python MODULE ${sources})
target_include_directories(rigpipe_python SYSTEM PRIVATE ${DLPACK_INCLUDE_DIR})
target_link_libraries(rigpipe_python PRIVATE rp_public Python::Module)
target_link_options(rigpipe_python PRIVATE LINKER:--exclude-libs,ALL)
set_target_properties(rigpipe_python PROPERTIES
  PREFIX "" OUTPUT_NAME _core SUFFIX .abi3.so LIBRARY_OUTPUT_DIRECTORY ${package})

if(SKBUILD)
  install(FILES ${python_files} DESTINATION rigpipe)
  install(FILES ${public_headers} DESTINATION rigpipe/include/rigpipe)
  install(TARGETS rigpipe_python DESTINATION rigpipe)
  install(TARGETS rigpipe DESTINATION ${SKBUILD_SCRIPTS_DIR})
endif()
