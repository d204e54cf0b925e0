/* Frames of one size, kept in a file without a name, so that nothing is left however the process ends. */
#ifndef RP_SINKS_INTEGRATE_STACK_SPOOL_H
#define RP_SINKS_INTEGRATE_STACK_SPOOL_H

#include "core/image.h"

typedef struct rp_spooled_frame {
    int64_t offset;
    rp_type type; /* RP_U16 wherever that loses nothing */
} rp_spooled_frame;

/* A frame's samples are numbered in raster order, without padding. */
typedef struct rp_spool {
    char *folder;
    const char *hint; /* for messages: how to choose another folder */
    int descriptor;
    rp_spooled_frame *frames;
    int64_t count, bytes;
    size_t capacity;
    rp_type widest;
} rp_spool;

/* `folder` is as in rp_stack_settings. */
int rp_spool_open(const char *folder, rp_spool **spool, rp_error *error);
/* After a failure the spool is as it was. */
int rp_spool_add(rp_spool *spool, const rp_image *frame, rp_error *error);
/* Reads `count` samples in the frame's own type, and has the system fetch the next as many. Returns 0 or an
 * errno. Safe on several threads at once. */
int rp_spool_read(const rp_spool *spool, int64_t frame, size_t first, size_t count, void *samples);
void rp_spool_close(rp_spool *spool); /* NULL is allowed */

#endif
