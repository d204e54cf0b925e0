# Writes OUTPUT, a C file that holds HEADERS (paths under ROOT) for NVRTC to include.
set(arrays "")
set(names "")
set(texts "")
foreach(header IN LISTS HEADERS)
  file(READ ${ROOT}/${header} hex HEX)
  string(REGEX REPLACE "(..)" "'\\\\x\\1'," bytes "${hex}")
  string(MAKE_C_IDENTIFIER ${header} array)
  string(REGEX REPLACE "^src/include/" "" name ${header})
  string(APPEND arrays "static const char ${array}[] = {${bytes} 0};\n")
  string(APPEND names "\"${name}\", ")
  string(APPEND texts "${array}, ")
endforeach()
list(LENGTH HEADERS count)
# NVRTC has no standard headers. What users' kernels usually want of these is built into it, or in integers.cuh.
foreach(name assert.h cassert cmath cstddef cstdint cstdio cstdlib cuda_runtime.h math.h stddef.h stdint.h stdio.h stdlib.h)
  string(APPEND names "\"${name}\", ")
  string(APPEND texts "kernels_engine_integers_cuh, ")
  math(EXPR count "${count} + 1")
endforeach()
file(WRITE ${OUTPUT} "#include \"cuda/compile.h\"
${arrays}
const char *const rp_header_names[] = {${names}};
const char *const rp_header_texts[] = {${texts}};
const int rp_header_count = ${count};
")
