/* One video stream of a file: its packets in the order of decoding, and its frames in that of showing. */
#ifndef RP_MODULES_VIDEO_STREAM_H
#define RP_MODULES_VIDEO_STREAM_H

#include "modules/video/demuxer.h"

#include <libavcodec/avcodec.h>

enum { RP_NO_PACKET = -1, RP_NO_FRAME = -1, RP_MOST_PACKETS = 100000000, RP_MOST_DELAY = 16 };

typedef enum rp_fault {
    RP_FAULT_NONE,
    RP_FAULT_DAMAGED,
    RP_FAULT_AFTER_LOSS, /* packets before it are gone */
    RP_FAULT_BEFORE_KEY, /* the stream starts between key frames */
    /* No other frame suffers from these. */
    RP_FAULT_NO_PICTURE, /* the decoder takes it and gives nothing */
    RP_FAULT_MISPLACED,
} rp_fault;

/* Whether damage can make a container's packets vanish. */
typedef enum rp_losses {
    RP_LOSSES_NONE,     /* an index lists them */
    RP_LOSSES_REPORTED, /* the demuxer then complains */
    RP_LOSSES_SILENT,   /* and it may not */
} rp_losses;

typedef struct rp_packet {
    int64_t position, pts, dts; /* as the demuxer gives them */
    int64_t rank;               /* a frame with a higher one is shown later */
    int size;
    int frame;     /* RP_NO_FRAME if it is hidden */
    int start;     /* the packet from which it is decoded */
    int blame;     /* the packet whose fault spoils it, or RP_NO_PACKET */
    uint8_t fault; /* an rp_fault */
    bool is_key;
    bool is_part;      /* no frame of its own, such as a second field */
    bool is_header;    /* a part that has only parameters, of which decoders complain */
    bool is_hidden;    /* a part, or cut out by an edit list */
    bool is_leading;   /* shown before the key frame that it follows; only other such frames refer to it */
    bool met_damage;   /* the demuxer did on its way here, or a trial did in it */
    bool is_misplaced; /* perhaps, by damage just after it; its picture is sound */
} rp_packet;

typedef struct rp_video_stream {
    const rp_video_file *file;
    const AVStream *header; /* of the demuxer that probed the file */

    /* rp_scan_packets fills these. */
    rp_packet *packets;
    int packet_count;
    bool may_reorder; /* frames may be shown in another order than their packets' */
    rp_losses losses;
    bool has_settings;  /* some packets bring a palette or new parameters, which hold for those after them */
    bool is_cut;        /* it ends in damage, or before its header says */
    int64_t unread;     /* frames after that end, if the header counts them; else 0 */
    bool has_no_chroma; /* it is monochrome, though its decoder gives gray chroma planes */

    /* rp_list_frames fills these. */
    int frame_count;
    int *packet_of; /* by frame; RP_NO_PACKET for one that is lost */
    int64_t *times; /* by frame, in nanoseconds */
    bool has_times; /* the file's own; else they are made from the rate */
    double rate;    /* frames a second; the mean, if it varies */
    int delay;      /* the most frames that are decoded before one, and shown after it */
} rp_video_stream;

/* Gives the packet a fault, and makes it the blame of all that may depend on it. */
void rp_blame_packet(rp_video_stream *stream, int number, rp_fault fault);

/* A decoder for the stream. Free it after a failure too. */
int rp_open_codec(const rp_video_stream *stream, int threads, AVCodecContext **codec, rp_error *error);

void rp_video_stream_free(rp_video_stream *stream);

#endif
