/* NVRTC needs no GPU, so kernels are compiled wherever the tests run. */
#ifndef RP_TESTS_CUDA_NVRTC_H
#define RP_TESTS_CUDA_NVRTC_H

#include "cuda/compile.h"
#include "support.h"

#include <stdlib.h>

/* Skips the test where there is none, unless RIGPIPE_NVRTC names one. */
static inline rp_nvrtc need_nvrtc(void) {
    rp_nvrtc nvrtc;
    rp_error error;
    int status = rp_nvrtc_load(99, &nvrtc, &error);
    if (status != RP_OK && !getenv("RIGPIPE_NVRTC")) {
        print_message("%s\n", error.message);
        skip();
    }
    assert_ok(status, &error);
    return nvrtc;
}

static inline rp_code compile(const rp_nvrtc *nvrtc, const char *source, int architecture) {
    rp_code code;
    rp_error error;
    assert_ok(rp_compile(nvrtc, source, architecture, NULL, &code, &error), &error);
    return code;
}

#endif
