/* What became of one set: all that the report and the CSV files need of it, and enough to tell later whether
 * its work still stands. A resumed run reads records from the state file, and a team's leader gets them from
 * the other ranks. */
#ifndef RP_RING_SET_RECORD_H
#define RP_RING_SET_RECORD_H

#include "capture/source.h"
#include "core/packing.h"

typedef enum rp_set_fate {
    RP_SET_WRITTEN,
    RP_SET_SKIPPED,   /* a merge lacked a camera, or no frame was left */
    RP_SET_ABANDONED, /* the run had failed */
} rp_set_fate;

enum { RP_FRAME_EXPECTED = 1, RP_FRAME_SERVED = 2, RP_FRAME_REPEAT = 4, RP_FRAME_TIMED = 8 };

typedef struct rp_frame_outcome {
    unsigned flags; /* a frame that was expected but not served has failed */
    int64_t skew;
} rp_frame_outcome;

typedef struct rp_set_record {
    int64_t set;
    uint64_t inputs; /* the sum of its frames' stamps */
    uint64_t lead;   /* rp_set_lead; it is not packed */
    rp_set_fate fate;
    rp_counts counts;
    rp_frame_outcome *frames; /* by camera */
    int camera_count;
    rp_bytes notes; /* a string of bytes for each sink that keeps notes, in the order of the sinks */
} rp_set_record;

void rp_set_record_pack(const rp_set_record *record, rp_text *packed);
/* The record must have its `frames` and `camera_count`. False if the bytes are not such a record. */
bool rp_set_record_unpack(rp_bytes packed, rp_set_record *record);

/* Changes when the frame's name or file does. */
uint64_t rp_frame_stamp(int camera, const rp_frame_ref *frame);
/* The sum of its frames' stamps. */
uint64_t rp_set_stamp(const rp_frame_ref *refs, int count);
/* Stays the same when the file changes, and when the frame's set gets another number. */
uint64_t rp_frame_identity(int camera, const rp_frame_ref *frame);
/* The identity of the first frame that is no repeat, by which the set is found again. */
uint64_t rp_set_lead(const rp_frame_ref *refs, int count);

#endif
