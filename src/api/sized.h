/* The public structs that begin with their size, of which a caller may have an older or a newer form. */
#ifndef RP_API_SIZED_H
#define RP_API_SIZED_H

#include "core/error.h"

#include <stddef.h>

/* Fills the caller's as far as it reaches, with zeros beyond ours. `error` may be NULL. */
int rp_sized_give(void *theirs, const void *ours, size_t our_size, rp_error *error);
/* Fills ours, with zeros beyond the caller's. That must reach `needed` bytes, and set nothing beyond ours. */
int rp_sized_take(void *ours, size_t our_size, const void *theirs, size_t needed, rp_error *error);

#endif
