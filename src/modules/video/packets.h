/* Reads any of a stream's packets again, by its number. */
#ifndef RP_MODULES_VIDEO_PACKETS_H
#define RP_MODULES_VIDEO_PACKETS_H

#include "modules/video/stream.h"

/* Starts zeroed. Close its demuxer. */
typedef struct rp_packet_reader {
    rp_demuxer demuxer;
    int next;
} rp_packet_reader;

int rp_read_packet(rp_packet_reader *reader, const rp_video_stream *stream, int number, AVPacket *packet,
                   rp_error *error);

#endif
