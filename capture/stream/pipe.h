/* Reads bytes that come only once, without ever waiting for long. */
#ifndef RP_CAPTURE_STREAM_PIPE_H
#define RP_CAPTURE_STREAM_PIPE_H

#include "core/error.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { RP_LONGEST_PIPE_LINE = 4096 };

typedef struct rp_pipe {
    int descriptor;  /* -1 unless it is open */
    bool is_patient; /* calls wait for as long as it takes, and fail if a signal is handled meanwhile */
    size_t count;
    uint8_t ahead[RP_LONGEST_PIPE_LINE]; /* read, but not yet taken */
} rp_pipe;

/* With a NULL path it is standard input. Refuses a terminal. */
int rp_pipe_open(rp_pipe *pipe, const char *path, rp_error *error);
void rp_pipe_close(rp_pipe *pipe);

/* These give RP_END if the input ends first. After RP_AGAIN, which follows a short silence, call again. */

/* Until `ahead` has so many bytes. */
int rp_pipe_peek(rp_pipe *pipe, size_t count, rp_error *error);
/* Without its newline. A line that is too long comes out empty. */
int rp_pipe_take_line(rp_pipe *pipe, char line[RP_LONGEST_PIPE_LINE], rp_error *error);
/* Until `*filled` reaches `size`. */
int rp_pipe_take(rp_pipe *pipe, uint8_t *bytes, size_t size, size_t *filled, rp_error *error);

#endif
