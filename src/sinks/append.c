#include "sinks/append.h"

#include "core/file.h"

#include <errno.h>
#include <unistd.h>

int rp_append_whole(int descriptor, const char *name, const void *bytes, size_t size, rp_error *error) {
    off_t end = lseek(descriptor, 0, SEEK_END);
    if (end < 0)
        return rp_fail_write(name, errno, error);
    int status = rp_write_all(descriptor, name, bytes, size, error);
    if (status != RP_OK && ftruncate(descriptor, end) != 0)
        rp_error_append(error, "; its last line may be cut short");
    return status;
}
