/* Lossless JPEG, in which most DNG files hold their samples. LibRaw takes several times as long over it,
 * which is most of a run. */
#ifndef RP_MODULES_RAW_LOSSLESS_H
#define RP_MODULES_RAW_LOSSLESS_H

#include "core/error.h"

#include <stddef.h>
#include <stdint.h>

/* Gives the samples in their stored order, for the caller to free, also after a failure. RP_AGAIN if it is a
 * JPEG of another kind. */
int rp_decode_lossless_jpeg(const uint8_t *bytes, size_t size, uint16_t **samples, size_t *count,
                            rp_error *error);

#endif
