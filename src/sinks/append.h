/* Files of lines that grow while others may read them. */
#ifndef RP_SINKS_APPEND_H
#define RP_SINKS_APPEND_H

#include "core/error.h"

#include <stddef.h>

/* Adds all of the bytes at the file's end or, as on a full disk, none. `name` is for messages. */
int rp_append_whole(int descriptor, const char *name, const void *bytes, size_t size, rp_error *error);

#endif
