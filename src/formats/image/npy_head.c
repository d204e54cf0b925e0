#include "formats/image/npy_head.h"

#include <stdio.h>
#include <string.h>

rp_npy_head rp_npy_make_head(const char *type, int rank, const size_t *shape) {
    enum { LENGTH_AT = 8, PREFIX_BYTES = 10, ALIGNMENT = 128 };
    rp_npy_head head = {.bytes = "\x93NUMPY\1"};
    char *end = head.bytes + sizeof head.bytes, *at = head.bytes + PREFIX_BYTES;
    at += snprintf(at, end - at, "{'descr': '%.3s', 'fortran_order': False, 'shape': (", type);
    for (int i = 0; i < rank; i++)
        at += snprintf(at, end - at, "%s%zu", i ? ", " : "", shape[i]);
    at += snprintf(at, end - at, "%s), }", rank == 1 ? "," : "");
    head.size = ((size_t)(at - head.bytes) / ALIGNMENT + 1) * ALIGNMENT;
    memset(at, ' ', head.bytes + head.size - at);
    head.bytes[head.size - 1] = '\n';
    head.bytes[LENGTH_AT] = (char)(head.size - PREFIX_BYTES);
    return head;
}
