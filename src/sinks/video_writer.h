/* What the module `video` offers to the video sink, as its entry `rp_video_writer`. */
#ifndef RP_SINKS_VIDEO_WRITER_H
#define RP_SINKS_VIDEO_WRITER_H

#include "core/image.h"

typedef struct rp_video_settings {
    bool is_lossless; /* FFV1 in Matroska; else H.264 in MP4 */
    bool is_live;     /* no frame is held back for the sake of a smaller file */
    rp_layout layout; /* it has passed the format's check */
    double rate;      /* frames a second */
    int quality;      /* of H.264, from 1 to 100 */
    int threads;      /* lossless videos take turns, so each can have all */
    int descriptor;   /* of an empty file; it stays the caller's */
    const char *path; /* for messages; it outlives the writer */
} rp_video_settings;

typedef struct rp_video_file_writer rp_video_file_writer;

/* One thread at a time may use a writer. After a failure, only close it. */
typedef struct rp_video_writer_ops {
    /* Refuses if FFmpeg's libraries lack the encoder. */
    int (*check)(bool is_lossless, rp_error *error);
    int (*open)(const rp_video_settings *settings, rp_video_file_writer **writer, rp_error *error);
    /* Of the settings' shape; NULL for a black frame. Times rise from 0, in intervals of the rate. */
    int (*add)(rp_video_file_writer *writer, const rp_image *image, int64_t time, rp_error *error);
    /* Whether the file holds a frame yet. From then on it plays, however the process ends. */
    bool (*is_playable)(const rp_video_file_writer *writer);
    int (*finish)(rp_video_file_writer *writer, rp_error *error);
    void (*close)(rp_video_file_writer *writer); /* NULL is allowed */
} rp_video_writer_ops;

#endif
