#include "cuda/compile.h"

#include "core/hash.h"
#include "core/text.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct target {
    bool machine_code;
    char option[48];
} target;

static int check(const rp_nvrtc *nvrtc, int result, const char *call, rp_error *error) {
    return result ? rp_fail(error, RP_ERROR_DEVICE, "%s failed with %s", call,
                            nvrtc->nvrtcGetErrorString(result))
                  : RP_OK;
}

#define NVRTC(call, ...) check(nvrtc, nvrtc->call(__VA_ARGS__), #call, error)

static int choose_target(const rp_nvrtc *nvrtc, int architecture, bool only_ptx, target *chosen,
                         rp_error *error) {
    int supported[256], count = 0, best = 0;
    RP_TRY(NVRTC(nvrtcGetNumSupportedArchs, &count));
    if (count > RP_COUNT(supported))
        return rp_fail(error, RP_ERROR_DEVICE, "this NVRTC is too new; use version 12 or 13");
    RP_TRY(NVRTC(nvrtcGetSupportedArchs, supported));
    for (int i = 0; i < count; i++)
        if (supported[i] <= architecture && supported[i] > best)
            best = supported[i];
    if (!best)
        return rp_fail(error, RP_ERROR_DEVICE,
                       "NVRTC %d.%d cannot compile for this GPU (sm_%d); point RIGPIPE_NVRTC at an older one",
                       nvrtc->major, nvrtc->minor, architecture);
    chosen->machine_code = best == architecture && !only_ptx;
    snprintf(chosen->option, sizeof chosen->option, "--gpu-architecture=%s_%d",
             chosen->machine_code ? "sm" : "compute", best);
    return RP_OK;
}

int rp_check_architecture(const rp_nvrtc *nvrtc, int architecture, rp_error *error) {
    target unused;
    return choose_target(nvrtc, architecture, false, &unused, error);
}

/* Contraction would round differently from the CPU. */
#define OPTIONS(target)                                                                                      \
    { (target)->option, "--std=c++17", "--fmad=false" }

static void append_log(const rp_nvrtc *nvrtc, void *program, rp_error *error) {
    size_t size = 0;
    char *log = nvrtc->nvrtcGetProgramLogSize(program, &size) == 0 ? calloc(1, size + 1) : NULL;
    if (log && nvrtc->nvrtcGetProgramLog(program, log) == 0) {
        for (size = strlen(log); size && log[size - 1] == '\n';)
            log[--size] = '\0';
        rp_error_append(error, "%s", log);
    }
    free(log);
}

/* Leaves the code empty after a failure. */
static int fetch_code(const rp_nvrtc *nvrtc, void *program, bool machine_code, rp_code *code,
                      rp_error *error) {
    RP_TRY(machine_code ? NVRTC(nvrtcGetCUBINSize, program, &code->size)
                        : NVRTC(nvrtcGetPTXSize, program, &code->size));
    code->bytes = malloc(code->size);
    if (!code->bytes)
        return rp_fail_memory(error);
    int status =
        machine_code ? NVRTC(nvrtcGetCUBIN, program, code->bytes) : NVRTC(nvrtcGetPTX, program, code->bytes);
    if (status != RP_OK) {
        free(code->bytes);
        code->bytes = NULL;
    }
    return status;
}

static int build(const rp_nvrtc *nvrtc, void *program, const target *gpu, rp_code *code, rp_error *error) {
    const char *const options[] = OPTIONS(gpu);
    if (NVRTC(nvrtcCompileProgram, program, RP_COUNT(options), options) != RP_OK) {
        rp_error_append(error, "; --backend cpu needs no compiler\n");
        append_log(nvrtc, program, error);
        return RP_ERROR_DEVICE;
    }
    return fetch_code(nvrtc, program, gpu->machine_code, code, error);
}

static int compile(const rp_nvrtc *nvrtc, const char *source, const target *gpu, rp_code *code,
                   rp_error *error) {
    void *program;
    RP_TRY(NVRTC(nvrtcCreateProgram, &program, source, "pass.cu", rp_header_count, rp_header_texts,
                 rp_header_names));
    int status = build(nvrtc, program, gpu, code, error);
    nvrtc->nvrtcDestroyProgram(&program);
    return status;
}

/* All that the code depends on. */
static char *cache_key(const rp_nvrtc *nvrtc, const char *source, const target *gpu) {
    uint64_t headers = RP_HASH_START;
    for (int i = 0; i < rp_header_count; i++)
        headers = rp_hash(headers, rp_header_texts[i], strlen(rp_header_texts[i]) + 1);
    const char *const options[] = OPTIONS(gpu);
    rp_text key = {0};
    rp_text_print(&key, "// NVRTC %d.%d, headers %016" PRIx64 ",", nvrtc->major, nvrtc->minor, headers);
    for (int i = 0; i < RP_COUNT(options); i++)
        rp_text_print(&key, " %s", options[i]);
    rp_text_print(&key, "\n%s", source);
    return rp_text_finish(&key);
}

int rp_compile(const rp_nvrtc *nvrtc, const char *source, int architecture, const rp_log *log, rp_code *code,
               rp_error *error) {
    target gpu;
    RP_TRY(choose_target(nvrtc, architecture, false, &gpu, error));
    char *key = cache_key(nvrtc, source, &gpu);
    if (!key)
        return rp_fail_memory(error);
    int status = RP_OK;
    if (!rp_cache_find(key, code)) {
        status = compile(nvrtc, source, &gpu, code, error);
        if (status == RP_OK && rp_cache_store(key, code, error) != RP_OK)
            rp_log_write(log, RP_NOTE,
                         "the kernel is not cached, so each run compiles it (%s); see RIGPIPE_CACHE_DIR",
                         error->message);
    }
    free(key);
    return status;
}

int rp_compile_foreign(const rp_nvrtc *nvrtc, const rp_unit *unit, rp_code *code, rp_code *ptx,
                       rp_error *error) {
    target gpu;
    /* The driver links relocatable code from its PTX; and NVRTC 12.0 crashes assembling it for sm_90. */
    RP_TRY(choose_target(nvrtc, unit->architecture, unit->relocatable, &gpu, error));
    char includes[2 + PATH_MAX] = "-I";
    const char *options[5] = {gpu.option, "--std=c++17", "--generate-line-info",
                              unit->relocatable ? "-rdc=true" : "-rdc=false", includes};
    int option_count = RP_COUNT(options) - !rp_find_in_toolkit(nvrtc, "../include", includes + 2);
    void *program;
    RP_TRY(NVRTC(nvrtcCreateProgram, &program, unit->source, unit->path, rp_header_count, rp_header_texts,
                 rp_header_names));
    int status = nvrtc->nvrtcCompileProgram(program, option_count, options) ? RP_ERROR_INVALID : RP_OK;
    *error->message = '\0';
    append_log(nvrtc, program, error);
    if (status == RP_OK && code)
        status = fetch_code(nvrtc, program, gpu.machine_code, code, error);
    if (status == RP_OK)
        status = fetch_code(nvrtc, program, false, ptx, error);
    nvrtc->nvrtcDestroyProgram(&program);
    return status;
}
