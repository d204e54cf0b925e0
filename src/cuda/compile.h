/* From a kernel's source to code that the driver loads, through the disk cache. */
#ifndef RP_CUDA_COMPILE_H
#define RP_CUDA_COMPILE_H

#include "cuda/cache.h"
#include "cuda/nvrtc.h"

/* What the source may include: kernels/ and the public headers for devices, built into the library. */
extern const char *const rp_header_names[], *const rp_header_texts[];
extern const int rp_header_count;

/* Refuses a GPU that is older than this NVRTC supports. `architecture` is 87 for sm_87. */
int rp_check_architecture(const rp_nvrtc *nvrtc, int architecture, rp_error *error);

/* Gives machine code; or PTX, for the driver to finish, where the GPU is newer than NVRTC. */
int rp_compile(const rp_nvrtc *nvrtc, const char *source, int architecture, const rp_log *log, rp_code *code,
               rp_error *error);

/* Source that is not one of our passes. */
typedef struct rp_unit {
    const char *source, *path; /* the path is for messages, and for finding what it includes */
    int architecture;
    bool relocatable;
} rp_unit;

/* Gives PTX, and unless `code` is NULL also what rp_compile would, or PTX again if it is relocatable. Leaves
 * the compiler's log as the message, also after RP_OK; RP_ERROR_INVALID if the source is at fault. */
int rp_compile_foreign(const rp_nvrtc *nvrtc, const rp_unit *unit, rp_code *code, rp_code *ptx,
                       rp_error *error);

#endif
