/* Reads numbers and strings from bytes that cannot be trusted. A read past the end gives zeros and is
 * remembered, so check `failed` once, at the end. */
#ifndef RP_MODULES_BAGS_FIELDS_H
#define RP_MODULES_BAGS_FIELDS_H

#include "capture/files/names.h"

#include <string.h>

typedef struct rp_fields {
    const uint8_t *bytes;
    size_t size, at;
    size_t widest_alignment; /* CDR aligns each number to its size, up to this; 0 for packed fields */
    bool big_endian, failed;
} rp_fields;

static inline rp_span rp_take_bytes(rp_fields *fields, uint64_t size) {
    fields->failed |= size > fields->size - fields->at;
    if (fields->failed)
        return (rp_span){"", 0};
    fields->at += size;
    return (rp_span){(const char *)fields->bytes + fields->at - size, size};
}

static inline uint64_t rp_take_unsigned(rp_fields *fields, size_t size) {
    size_t alignment = size < fields->widest_alignment ? size : fields->widest_alignment;
    rp_take_bytes(fields, alignment ? -fields->at % alignment : 0);
    rp_span stored = rp_take_bytes(fields, size);
    uint64_t number = 0;
    for (size_t i = 0; i < stored.length; i++)
        number = number << 8 | (uint8_t)stored.text[fields->big_endian ? i : size - 1 - i];
    return number;
}

static inline double rp_take_double(rp_fields *fields) {
    union {
        uint64_t bits;
        double value;
    } stored = {rp_take_unsigned(fields, 8)};
    return stored.value;
}

/* Bytes after their 32-bit length. */
static inline rp_span rp_take_counted(rp_fields *fields) {
    return rp_take_bytes(fields, rp_take_unsigned(fields, 4));
}

/* The same, without CDR's terminator. */
static inline rp_span rp_take_string(rp_fields *fields) {
    rp_span string = rp_take_counted(fields);
    return (rp_span){string.text, strnlen(string.text, string.length)};
}

static inline rp_fields rp_fields_of(rp_span bytes) {
    return (rp_fields){(const uint8_t *)bytes.text, .size = bytes.length};
}

static inline bool rp_spells(rp_span span, const char *word) {
    return rp_span_equal(span, rp_span_of(word));
}

#endif
