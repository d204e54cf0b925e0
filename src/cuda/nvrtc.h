/* Finds and loads NVRTC, the compiler that turns a pass into a kernel. It needs no GPU. */
#ifndef RP_CUDA_NVRTC_H
#define RP_CUDA_NVRTC_H

#include "core/error.h"

#include <limits.h>
#include <stdbool.h>
#include <stddef.h>

#define RP_NVRTC_CALLS(CALL)                                                                                 \
    CALL(int, nvrtcVersion, (int *major, int *minor))                                                        \
    CALL(const char *, nvrtcGetErrorString, (int result))                                                    \
    CALL(int, nvrtcGetNumSupportedArchs, (int *count))                                                       \
    CALL(int, nvrtcGetSupportedArchs, (int *architectures))                                                  \
    CALL(int, nvrtcCreateProgram,                                                                            \
         (void **program, const char *source, const char *name, int header_count,                            \
          const char *const *headers, const char *const *header_names))                                      \
    CALL(int, nvrtcDestroyProgram, (void **program))                                                         \
    CALL(int, nvrtcCompileProgram, (void *program, int option_count, const char *const *options))            \
    CALL(int, nvrtcGetProgramLogSize, (void *program, size_t *size))                                         \
    CALL(int, nvrtcGetProgramLog, (void *program, char *log))                                                \
    CALL(int, nvrtcGetCUBINSize, (void *program, size_t *size))                                              \
    CALL(int, nvrtcGetCUBIN, (void *program, char *code))                                                    \
    CALL(int, nvrtcGetPTXSize, (void *program, size_t *size))                                                \
    CALL(int, nvrtcGetPTX, (void *program, char *code))

/* NOLINTNEXTLINE(bugprone-macro-parentheses): these are declarators */
#define RP_DECLARE_NVRTC_CALL(type, name, parameters) type(*name) parameters;
typedef struct rp_nvrtc {
    RP_NVRTC_CALLS(RP_DECLARE_NVRTC_CALL)
    int major, minor;
} rp_nvrtc;

/* Takes the newest NVRTC up to `newest_major`, since a driver cannot run what a later one compiles. The
 * library stays loaded. */
int rp_nvrtc_load(int newest_major, rp_nvrtc *nvrtc, rp_error *error);

/* PyPI has NVRTC 12 under a name of its own. */
static inline const char *rp_nvrtc_package(int major) {
    return major == 12 ? "nvidia-cuda-nvrtc-cu12" : "nvidia-cuda-nvrtc";
}

/* A file or folder of the CUDA Toolkit, such as "libcudadevrt.a" or "../include", from its folder of
 * libraries. */
bool rp_find_in_toolkit(const rp_nvrtc *nvrtc, const char *name, char path[PATH_MAX]);

#endif
