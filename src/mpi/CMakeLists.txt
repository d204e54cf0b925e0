# rigpipe-mpi: `rigpipe run` on many ranks. Only this program links MPI.
find_package(MPI QUIET COMPONENTS C)
if(NOT MPI_C_FOUND)
  message(STATUS "No MPI was found, so rigpipe-mpi is not built; libopenmpi-dev provides one")
  return()
endif()

list(FILTER cli_sources EXCLUDE REGEX "/(main|stages)\\.c$")
add_library(rp_mpi_cli OBJECT ${cli_sources})
target_link_libraries(rp_mpi_cli PRIVATE rp_public)
# clang-tidy misjudges va_list in a file that has two commands.
set_target_properties(rp_mpi_cli PROPERTIES EXPORT_COMPILE_COMMANDS OFF)

add_executable(rigpipe-mpi main.c cores.c post.c)
target_include_directories(rigpipe-mpi PRIVATE ../cli)
target_link_libraries(rigpipe-mpi PRIVATE rp_mpi_cli rp_public MPI::MPI_C)
set_target_properties(rigpipe-mpi PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
install(TARGETS rigpipe-mpi COMPONENT mpi)
