#include "core/packing.h"

#include <string.h>

/* Seven bits to a byte, the lowest first, and the top bit set where more follow. The sign is bit 0. */
void rp_pack_number(rp_text *packed, int64_t number) {
    uint64_t rest = number < 0 ? ~((uint64_t)number << 1) : (uint64_t)number << 1;
    char bytes[10];
    size_t count = 0;
    for (; rest >= 0x80; rest >>= 7)
        bytes[count++] = (char)(rest | 0x80);
    bytes[count++] = (char)rest;
    rp_text_add(packed, bytes, count);
}

void rp_pack_bytes(rp_text *packed, rp_bytes bytes) {
    packed->failed |= bytes.failed;
    rp_pack_number(packed, (int64_t)bytes.size);
    if (bytes.size)
        rp_text_add(packed, bytes.at, bytes.size);
}

void rp_pack_string(rp_text *packed, const char *string) {
    rp_pack_bytes(packed, (rp_bytes){.at = string, .size = strlen(string) + 1});
}

static void give_up(rp_bytes *packed) {
    *packed = (rp_bytes){.failed = true};
}

int64_t rp_unpack_number(rp_bytes *packed) {
    uint64_t bits = 0;
    for (int shift = 0; shift < 64 && packed->size; shift += 7) {
        unsigned char byte = *packed->at++;
        packed->size--;
        bits |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80)
            return (int64_t)(bits & 1 ? ~(bits >> 1) : bits >> 1);
    }
    give_up(packed);
    return 0;
}

int rp_unpack_index(rp_bytes *packed, int count) {
    int64_t index = rp_unpack_number(packed);
    if (index < 0 || index >= count)
        give_up(packed);
    return packed->failed ? 0 : (int)index;
}

rp_bytes rp_unpack_bytes(rp_bytes *packed) {
    uint64_t size = (uint64_t)rp_unpack_number(packed);
    if (packed->failed || size > packed->size) {
        give_up(packed);
        return *packed;
    }
    rp_bytes bytes = {.at = packed->at, .size = size};
    packed->at += size;
    packed->size -= size;
    return bytes;
}

const char *rp_unpack_string(rp_bytes *packed) {
    rp_bytes bytes = rp_unpack_bytes(packed);
    if (bytes.size && !bytes.at[bytes.size - 1])
        return bytes.at;
    give_up(packed);
    return "";
}
