/* Compiled kernels on disk, in RIGPIPE_CACHE_DIR, XDG_CACHE_HOME/rigpipe or ~/.cache/rigpipe. An entry
 * appears whole, and holds its key and a checksum, so parallel runs and damaged files cost at most a
 * compilation. */
#ifndef RP_CUDA_CACHE_H
#define RP_CUDA_CACHE_H

#include "core/error.h"

#include <stdbool.h>
#include <stddef.h>

typedef struct rp_code {
    char *bytes; /* to be freed */
    size_t size;
} rp_code;

enum { RP_CACHE_BYTES = 128 << 20 };

bool rp_cache_find(const char *key, rp_code *code);
/* First removes the entries that have been unused for longest, until this one fits in RP_CACHE_BYTES. */
int rp_cache_store(const char *key, const rp_code *code, rp_error *error);

#endif
