/* Reads a video file's packets. FFmpeg gets the file's bytes through us, and may open nothing itself. */
#ifndef RP_MODULES_VIDEO_DEMUXER_H
#define RP_MODULES_VIDEO_DEMUXER_H

#include "core/error.h"

#include <libavformat/avformat.h>
#include <stdbool.h>

typedef struct rp_video_file {
    const char *path;
    int descriptor;
    int64_t size; /* when it was opened; what is appended later is not read */
} rp_video_file;

/* Set `file`, and zero the rest. Any number may read one file at once. An open one must not move. */
typedef struct rp_demuxer {
    const rp_video_file *file;
    AVFormatContext *format;
    AVIOContext *bytes;
    int64_t position;
    int failure; /* the errno of a read that failed */
} rp_demuxer;

/* At the first packet; one that is open starts again. Close it after a failure too. */
int rp_demuxer_open(rp_demuxer *self, rp_error *error);
void rp_demuxer_close(rp_demuxer *self);
/* By FFmpeg's first name for the format, such as "mov". */
bool rp_demuxer_reads(const rp_demuxer *self, const char *name);

/* The stream's next packet; false at the end. Sets `*met_damage` if it came upon any on the way. */
bool rp_demuxer_read(rp_demuxer *self, int stream, AVPacket *packet, bool *met_damage);

#endif
