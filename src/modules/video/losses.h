/* Counts the frames that damage has erased, so that those after them keep their numbers. */
#ifndef RP_MODULES_VIDEO_LOSSES_H
#define RP_MODULES_VIDEO_LOSSES_H

#include "modules/video/stream.h"

/* A frame that is in the file. */
typedef struct rp_found_frame {
    int64_t rank, time; /* the time is in nanoseconds, if the stream has times */
    int packet;
    int lost_after;
} rp_found_frame;

typedef struct rp_listing {
    rp_video_stream *stream;
    rp_found_frame *found; /* in the order of showing; at least one */
    int count, lost;
    int64_t *room;   /* a number for each packet */
    double interval; /* the usual one, in nanoseconds */
} rp_listing;

/* Fills `lost` and each `lost_after`, and blames the packets that follow a loss. */
int rp_find_losses(rp_listing *self, const AVFormatContext *format, rp_error *error);

/* Gives their median; 0 if there are none. */
int64_t rp_sort_numbers(int64_t *numbers, int count);

#endif
