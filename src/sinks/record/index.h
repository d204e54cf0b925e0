/* Writes a recording's index, on a thread of its own. A set's line waits in memory until its frames are on
 * the disk, so whatever ends the run, the index names only frames that are whole. */
#ifndef RP_SINKS_RECORD_INDEX_H
#define RP_SINKS_RECORD_INDEX_H

#include "capture/source.h"

typedef struct rp_index rp_index;

/* Makes no file. The folder and the source must outlive it. Close it also after a failure. */
int rp_index_open(const char *folder, const rp_capture *source, rp_index **index, rp_error *error);
/* Before each frame is written, on any thread. The first call makes the file, whose header says which
 * folders the recording owns. */
int rp_index_begin(rp_index *self, rp_error *error);
/* For a set whose files are written; the refs are as for rp_recording_write_set. Never waits for the disk.
 * Gives the failure, if the index has had one. */
int rp_index_add(rp_index *self, const rp_frame_ref *refs, rp_error *error);
/* Lists what still waits, and says how many sets the file has. May be repeated. */
int rp_index_finish(rp_index *self, int64_t *sets, rp_error *error);
void rp_index_close(rp_index *self); /* finishes it; NULL is allowed */

#endif
