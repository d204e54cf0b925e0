/* Decodes packets before their frames are numbered, to learn what the container does not tell. */
#ifndef RP_MODULES_VIDEO_TRIAL_H
#define RP_MODULES_VIDEO_TRIAL_H

#include "modules/video/packets.h"

/* Set the first two, and zero the rest. */
typedef struct rp_trial {
    rp_video_stream *stream;
    bool ranks; /* it gives each packet the rank at which its frame comes out */
    rp_packet_reader reader;
    AVCodecContext *codec;
    AVPacket *packet;
    AVFrame *frame;
    int start, next;
    int64_t shown;
} rp_trial;

/* Sets `met_damage` where the decoder complains. `start` is a packet's, and none is decoded twice. */
int rp_trial_decode(rp_trial *self, int start, int end, rp_error *error);
void rp_trial_close(rp_trial *self);

#endif
