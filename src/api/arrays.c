/* The public calls that give stages arrays and files from memory. */
#include "api/context.h"
#include "core/memory_files.h"
#include "formats/image/npy.h"
#include "formats/image/npy_head.h"

#include <stdlib.h>
#include <string.h>

static int put(rp_context *context, const char *name, const rp_npy_head *head, const void *data,
               size_t size) {
    rp_error *error = &context->error;
    if (!name || !*name)
        return rp_fail(error, RP_ERROR_INVALID, "an array or file in memory needs a name");
    char *bytes = data && size <= PTRDIFF_MAX / 2 ? malloc(head->size + size + 1) : NULL;
    if (data && !bytes)
        return rp_fail_memory(error);
    if (bytes) {
        memcpy(bytes, head->bytes, head->size);
        memcpy(bytes + head->size, data, size);
    }
    return rp_memory_files_put(context->memory_files, name, bytes, head->size + size, error);
}

int rp_context_set_file(rp_context *context, const char *name, const void *bytes, size_t size) {
    return put(context, name, &(rp_npy_head){0}, bytes, size);
}

static int measure(const char *type, int rank, const size_t *shape, size_t *size, rp_error *error) {
    const char *kind = type + (*type && strchr("<>=|", *type));
    if (strlen(kind) != 2 || !strchr("1248", kind[1]) ||
        !rp_number_unpacker((rp_number_type){*kind, kind[1] - '0', false}))
        return rp_fail(error, RP_ERROR_INVALID,
                       "its type is '%.20s'; give one of NumPy's integers, floats or booleans, as u2 or f8",
                       type);
    if (rank < 1 || rank > RP_NPY_MAX_RANK)
        return rp_fail(error, RP_ERROR_INVALID, "it has %d dimensions; give 1 to %d", rank, RP_NPY_MAX_RANK);
    *size = kind[1] - '0';
    for (int i = 0; i < rank; i++)
        if (__builtin_mul_overflow(*size, shape[i], size))
            return rp_fail(error, RP_ERROR_INVALID, "its shape is beyond any memory");
    return RP_OK;
}

/* It is kept as a .npy file, so every stage takes it exactly as it takes that. */
int rp_context_set_array(rp_context *context, const char *name, const void *data, const char *type, int rank,
                         const size_t *shape) {
    size_t size = 0;
    if (!data)
        return rp_context_set_file(context, name, NULL, 0);
    if (measure(type, rank, shape, &size, &context->error) != RP_OK) {
        rp_error_prepend(&context->error, "%s: ", name ? name : "an array");
        return RP_ERROR_INVALID;
    }
    char spelling[4];
    snprintf(spelling, sizeof spelling, "%s%s", type[2] ? "" : "=", type);
    rp_npy_head head = rp_npy_make_head(spelling, rank, shape);
    return put(context, name, &head, data, size);
}
