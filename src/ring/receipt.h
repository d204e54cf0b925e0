/* What became of one set: all that the report and the CSV files need of it, and enough to tell later whether
 * its work still stands. A resumed run reads receipts from the state file, and a team's leader gets them from
 * the other ranks. */
#ifndef RP_RING_RECEIPT_H
#define RP_RING_RECEIPT_H

#include "capture/source.h"
#include "checkpoint/packing.h"

typedef enum rp_set_fate {
    RP_SET_WRITTEN,
    RP_SET_SKIPPED,   /* a merge lacked a camera, or no frame was left */
    RP_SET_ABANDONED, /* the run had failed */
} rp_set_fate;

enum { RP_FRAME_EXPECTED = 1, RP_FRAME_SERVED = 2, RP_FRAME_REPEAT = 4, RP_FRAME_TIMED = 8 };

typedef struct rp_frame_outcome {
    unsigned flags; /* expected, but not served: it has failed */
    int64_t skew;
} rp_frame_outcome;

typedef struct rp_receipt {
    int64_t set;
    uint64_t inputs; /* the sum of its frames' stamps */
    rp_set_fate fate;
    rp_counts counts;
    rp_frame_outcome *frames; /* by camera */
    int camera_count;
    rp_bytes images; /* for each file: the sink's number, the extension and the size */
    rp_bytes rows;   /* for each list: its file's number and its text */
} rp_receipt;

void rp_receipt_pack(const rp_receipt *receipt, rp_text *packed);
/* The receipt must have its `frames` and `camera_count`. False if the bytes are not such a receipt. */
bool rp_receipt_unpack(rp_bytes packed, rp_receipt *receipt);

/* Changes when the frame's name or file does. */
uint64_t rp_frame_stamp(int camera, const rp_frame_ref *frame);

#endif
