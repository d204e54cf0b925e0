/* Gives any frame of a stream by its number, the same whatever was asked for before. */
#ifndef RP_MODULES_VIDEO_DECODER_H
#define RP_MODULES_VIDEO_DECODER_H

#include "modules/video/stream.h"

typedef struct rp_decoder rp_decoder;

/* `callers` is how many threads may ask at once. It marks the damage that it finds in the stream. NULL if
 * memory ran out. */
rp_decoder *rp_decoder_new(rp_video_stream *stream, int callers);
void rp_decoder_free(rp_decoder *self); /* NULL is allowed */

/* Both are safe on many threads at once. `threads` is for FFmpeg's own. RP_ERROR_DATA if the frame is
 * damaged, or depends on one that is. */
int rp_decoder_take(rp_decoder *self, int number, int threads, AVFrame **frame, rp_error *error);
void rp_decoder_give_back(rp_decoder *self, AVFrame *frame);

#endif
