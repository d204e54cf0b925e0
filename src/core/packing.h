/* Numbers and strings as bytes that read the same on every machine: for the state file, and between ranks. */
#ifndef RP_CORE_PACKING_H
#define RP_CORE_PACKING_H

#include "core/text.h"

/* What is left to read. A read past the end gives 0 and is remembered, so check once. */
typedef struct rp_bytes {
    const char *at;
    size_t size;
    bool failed;
} rp_bytes;

static inline rp_bytes rp_bytes_of(const rp_text *text) {
    return (rp_bytes){text->data, text->length, text->failed};
}

void rp_pack_number(rp_text *packed, int64_t number);
void rp_pack_bytes(rp_text *packed, rp_bytes bytes);
void rp_pack_string(rp_text *packed, const char *string);

int64_t rp_unpack_number(rp_bytes *packed);
/* Fails on a number that is negative, or not below `count`. */
int rp_unpack_index(rp_bytes *packed, int count);
/* Both are views into `packed`. */
rp_bytes rp_unpack_bytes(rp_bytes *packed);
const char *rp_unpack_string(rp_bytes *packed);

#endif
