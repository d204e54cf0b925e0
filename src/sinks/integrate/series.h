/* The files that went into a stack, so that its image can keep the tags that are true of them all. */
#ifndef RP_SINKS_INTEGRATE_SERIES_H
#define RP_SINKS_INTEGRATE_SERIES_H

#include "capture/source.h"

typedef struct rp_series_file {
    const char *path;
    rp_page page;
} rp_series_file;

/* Starts zeroed. */
typedef struct rp_file_series {
    rp_frame_series series;
    rp_series_file *files;
    size_t capacity;
} rp_file_series;

/* Passes over a frame that is no file. */
int rp_series_add(rp_file_series *list, const rp_frame_ref *frame, rp_error *error);
/* After the last frame. Reads each file's header. */
void rp_series_finish(rp_file_series *list, bool is_sum);
void rp_series_free(rp_file_series *list);

#endif
