#include "api/sized.h"

#include <rigpipe/version.h>
#include <string.h>
#include <sys/param.h>

/* A larger one was never set. */
enum { LARGEST_SIZE = 4096 };

static int read_size(const void *theirs, size_t needed, size_t *size, rp_error *error) {
    *size = *(const size_t *)theirs;
    if (*size >= needed && *size <= LARGEST_SIZE && *size % _Alignof(size_t) == 0)
        return RP_OK;
    if (error)
        rp_error_set(error, "a struct's size is %zu; set it to the struct's sizeof", *size);
    return RP_ERROR_INVALID;
}

static void copy_fields(void *to, size_t to_size, const void *from, size_t from_size) {
    memset(to, 0, to_size);
    memcpy(to, from, MIN(to_size, from_size));
    *(size_t *)to = to_size;
}

int rp_sized_give(void *theirs, const void *ours, size_t our_size, rp_error *error) {
    size_t size;
    RP_TRY(read_size(theirs, sizeof size + 1, &size, error));
    copy_fields(theirs, size, ours, our_size);
    return RP_OK;
}

int rp_sized_take(void *ours, size_t our_size, const void *theirs, size_t needed, rp_error *error) {
    size_t size;
    RP_TRY(read_size(theirs, needed, &size, error));
    for (size_t at = our_size; at < size; at++)
        if (((const char *)theirs)[at])
            return rp_fail(error, RP_ERROR_UNSUPPORTED,
                           "a struct has a field set that this library, of API revision %d, does not know; "
                           "install a newer one",
                           RP_API_REVISION);
    copy_fields(ours, our_size, theirs, size);
    return RP_OK;
}
