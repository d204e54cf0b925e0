/* For --resume: tells the files that an earlier run of the job wrote from damaged ones and from another
 * run's. */
#ifndef RP_SINKS_FILE_REVIEW_H
#define RP_SINKS_FILE_REVIEW_H

#include "ring/sink.h"
#include "sinks/safeguard.h"

#include <time.h>

/* Starts zeroed; free both. */
typedef struct rp_file_findings {
    rp_hashes doubted;   /* the paths of files that may be someone else's */
    rp_text misnumbered; /* packed paths: its own files of sets whose {set} has changed */
} rp_file_findings;

typedef struct rp_file_review {
    rp_file_findings *findings;
    struct timespec last_write; /* the earlier run wrote nothing later */
    bool compares;  /* files in doubt will be compared with what the job makes, and can count as done */
    bool has_ended; /* in good order */

    int64_t set, earlier_set;
    const rp_frame_ref *refs;
    bool is_void;     /* the notes, if there are any, may be of files that the job has replaced since */
    bool is_synced;   /* their files had reached the disk */
    rp_text *renewed; /* if it is not NULL, `verify` only notes the files again, as they are now */
} rp_file_review;

/* Adds the item's file, which is at `path` now, to a set's notes. */
void rp_note_file(rp_text *notes, int item, const char *extension, const char *path);
/* A `verify` for those notes: each file is as it was written. */
bool rp_verify_set_files(const rp_sink *sink, const rp_file_review *review, rp_bytes notes);

#endif
