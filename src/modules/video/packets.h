/* Reads any of a stream's packets again, by its number. */
#ifndef RP_MODULES_VIDEO_PACKETS_H
#define RP_MODULES_VIDEO_PACKETS_H

#include "modules/video/stream.h"

/* Starts zeroed. */
typedef struct rp_packet_reader {
    rp_demuxer demuxer;
    int next;
    AVPacket *settings; /* the latest packet that brought some; NULL if none has */
} rp_packet_reader;

int rp_read_packet(rp_packet_reader *self, const rp_video_stream *stream, int number, AVPacket *packet,
                   rp_error *error);
void rp_packet_reader_close(rp_packet_reader *self);

bool rp_brings_settings(const AVPacket *packet);

#endif
