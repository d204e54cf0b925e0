/* ISA-L's fastest deflate, made reproducible: equal input gives equal output. */
#ifndef RP_FORMATS_IMAGE_ISAL_DEFLATE_H
#define RP_FORMATS_IMAGE_ISAL_DEFLATE_H

#ifdef RP_HAVE_ISAL
#include <isa-l/igzip_lib.h>
#include <stdbool.h>
#include <stddef.h>

typedef struct rp_deflater {
    struct isal_zstream stream;
    _Alignas(16) uint8_t tokens[ISAL_DEF_LVL1_DEFAULT];
} rp_deflater;

typedef struct rp_deflation {
    const uint8_t *from;
    size_t size; /* at least 1 */
    uint8_t *to;
    size_t room;
    bool only_runs, in_zlib_wrapper;
    bool is_continued; /* more blocks will follow, so these end on a whole byte and are not final */
} rp_deflation;

/* Gives the result's size; 0 if the room is too small. */
size_t rp_isal_deflate(rp_deflater *deflater, rp_deflation job);
#endif

#endif
