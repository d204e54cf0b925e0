#include "formats/image/window.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

const uint8_t *rp_window_at(rp_window *window, int64_t offset, size_t size) {
    if (offset < window->start || offset - window->start + size > window->size) {
        ssize_t got;
        do
            got = pread(window->descriptor, window->bytes, sizeof window->bytes, offset);
        while (got < 0 && errno == EINTR);
        window->start = offset;
        window->size = got < 0 ? 0 : got;
        if (window->size < size)
            return NULL;
    }
    return window->bytes + (offset - window->start);
}

int64_t rp_window_find(rp_window *window, int64_t offset, const void *bytes, size_t size) {
    for (const uint8_t *at; (at = rp_window_at(window, offset, size));) {
        size_t left = window->bytes + window->size - at;
        const uint8_t *found = memmem(at, left, bytes, size);
        if (found)
            return offset + (found - at);
        offset += (int64_t)(left - size + 1);
    }
    return -1;
}
