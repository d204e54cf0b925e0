#include "cuda/user_code.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

static const char *sample_type(const rp_pass *pass) {
    return pass->chains[0].type == RP_F32 ? "float" : "unsigned short";
}

static void declare_record(rp_text *source, const rp_columns *columns) {
    static const char *const types[] = {"int",       "unsigned",           "float",
                                        "long long", "unsigned long long", "double"};
    rp_text_print(source, "struct rp_record {");
    for (const rp_column *column = columns->all; column < columns->all + columns->count; column++)
        rp_text_print(source, " %s %s;", types[column->type], column->name);
    rp_text_print(
        source,
        " };\n__device__ inline bool rp_append(const rp_launch *launch, int camera, const rp_record &record) "
        "{\n"
        "    rp_require((unsigned)camera < launch->cameras, \"rp_append: there is no such camera\");\n"
        "    return rp_list_append(launch->lists[camera], record);\n}\n");
}

/* Compiling these too shows exactly what a kernel uses, or why it is refused. */
typedef enum variant { AS_IT_IS, WITHOUT_SIGNATURE, WITHOUT_CAMERA_PARAMS } variant;

static char *write_source(const rp_pass *pass, variant wanted) {
    rp_text source = {0};
    rp_text_print(&source, "#include <rigpipe/kernel.cuh>\n");
    if (pass->user_columns->count)
        declare_record(&source, pass->user_columns);
    if (wanted == WITHOUT_CAMERA_PARAMS)
        rp_text_print(&source, "#define camera_params rp_no_camera_params\n");
    /* A definition with other parameters then either conflicts, or makes the name ambiguous. */
    if (wanted != WITHOUT_SIGNATURE)
        rp_text_print(&source,
                      "extern \"C\" __global__ void " RP_USER_KERNEL_NAME
                      "(%s **, %s **, const rp_launch *);\n",
                      sample_type(pass), sample_type(pass));
    rp_text_print(&source, "#line 1\n%s\n\n", pass->user_source);
    if (wanted != WITHOUT_SIGNATURE)
        rp_text_print(&source,
                      "#line 1 \"rigpipe's check\"\ntypedef decltype(&" RP_USER_KERNEL_NAME
                      ") rp_one_kernel; // %u %u\n",
                      rp_user_settings(pass)->dynamic, rp_user_settings(pass)->has_camera_params);
    return rp_text_finish(&source);
}

char *rp_user_source(const rp_pass *pass) {
    return write_source(pass, AS_IT_IS);
}

static bool compiles(const rp_nvrtc *nvrtc, const rp_pass *pass, variant wanted, int architecture,
                     bool dynamic) {
    char *source = write_source(pass, wanted);
    rp_code ptx = {0};
    rp_error log;
    bool does =
        source && rp_compile_foreign(nvrtc, &(rp_unit){source, pass->user_path, architecture, dynamic}, NULL,
                                     &ptx, &log) == RP_OK;
    free(ptx.bytes);
    free(source);
    return does;
}

static const char *const guarded_calls[] = {"malloc", "__cudaCDP2GetParameterBufferV2",
                                            "__cudaCDP2LaunchDeviceV2"};

static bool is_in_name(char c) {
    return isalnum((unsigned char)c) || c == '_' || c == '$';
}

/* Gives how many mentions it renamed. */
static int guard_calls(const char *ptx, rp_text *guarded) {
    int renamed = 0;
    for (size_t length; *ptx; ptx += length) {
        for (length = 1; is_in_name(*ptx) && is_in_name(ptx[length]);)
            length++;
        for (int i = 0; i < RP_COUNT(guarded_calls); i++) {
            if (strlen(guarded_calls[i]) == length && memcmp(ptx, guarded_calls[i], length) == 0 &&
                ptx[length] != '.' && ptx[length] != '/') {
                rp_text_print(guarded, "rp_guarded_");
                renamed++;
            }
        }
        rp_text_add(guarded, ptx, length);
    }
    return renamed;
}

static int refuse_signature(const rp_pass *pass, rp_error *error) {
    rp_error_prepend(error,
                     "%s must define just one __global__ void " RP_USER_KERNEL_NAME
                     "(%s **in, %s **out, const rp_launch *launch); %s\n",
                     pass->user_path, sample_type(pass), sample_type(pass),
                     pass->chains[0].type == RP_F32 ? "drop type=f32 for unsigned short"
                                                    : "add type=f32 for float");
    return RP_ERROR_INVALID;
}

/* The message is the compiler's log. */
static int explain_refusal(const rp_nvrtc *nvrtc, const rp_pass *pass, int architecture, rp_error *error) {
    bool dynamic = rp_user_settings(pass)->dynamic;
    if (compiles(nvrtc, pass, WITHOUT_SIGNATURE, architecture, dynamic))
        return refuse_signature(pass, error);
    bool launches = !dynamic && compiles(nvrtc, pass, AS_IT_IS, architecture, true);
    rp_error_prepend(error, "%s does not compile%s:\n", pass->user_path,
                     launches ? "; child launches need dynamic=1" : "");
    return RP_ERROR_INVALID;
}

static int check_calls(const rp_pass *pass, const char *ptx, rp_code *code, rp_error *error) {
    if (!strstr(ptx, ".visible .entry " RP_USER_KERNEL_NAME "(")) {
        *error->message = '\0';
        return refuse_signature(pass, error);
    }
    rp_text guarded = {0};
    int renamed = guard_calls(ptx, &guarded), status = guarded.failed ? rp_fail_memory(error) : RP_OK;
    if (status == RP_OK && rp_user_settings(pass)->dynamic) {
        free(code->bytes);
        *code = (rp_code){guarded.data, guarded.length + 1};
        return RP_OK;
    }
    free(guarded.data);
    if (status == RP_OK && renamed)
        return rp_fail(error, RP_ERROR_INVALID, "%s allocates on the device; add dynamic=1", pass->user_path);
    return status;
}

int rp_compile_user_kernel(const rp_nvrtc *nvrtc, const rp_pass *pass, const char *source, int architecture,
                           const rp_log *log, rp_code *code, rp_code *guards, rp_error *error) {
    bool dynamic = rp_user_settings(pass)->dynamic;
    rp_code ptx = {0};
    *code = *guards = ptx;
    int status = rp_compile_foreign(nvrtc, &(rp_unit){source, pass->user_path, architecture, dynamic}, code,
                                    &ptx, error);
    if (status == RP_ERROR_INVALID)
        return explain_refusal(nvrtc, pass, architecture, error);
    if (status == RP_OK && *error->message)
        rp_log_write(log, RP_WARNING, "%s", error->message);
    if (status == RP_OK)
        status = check_calls(pass, ptx.bytes, code, error);
    free(ptx.bytes);
    if (status == RP_OK && rp_user_settings(pass)->has_camera_params &&
        compiles(nvrtc, pass, WITHOUT_CAMERA_PARAMS, architecture, dynamic))
        return rp_fail(
            error, RP_ERROR_INVALID,
            "%s: params@CAM would have no effect; have the kernel read launch->camera_params[camera]",
            pass->user_path);
    if (status != RP_OK || !dynamic)
        return status;
    rp_unit own = {"#include \"kernels/engine/guards.cuh\"", "guards.cu", architecture, true};
    return rp_compile_foreign(nvrtc, &own, NULL, guards, error);
}
