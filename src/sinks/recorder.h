/* --record: each frame as it enters the pipeline, in a file of its own, and an index that only grows. A set's
 * line is appended once its files are whole, so a run that is killed leaves a recording that replays. */
#ifndef RP_SINKS_RECORDER_H
#define RP_SINKS_RECORDER_H

#include "capture/source.h"

typedef struct rp_recorder rp_recorder;

/* Checks the folder that the options name, and writes nothing yet. Close it also after a failure. */
int rp_recorder_open(const rp_options *options, const rp_capture *source, rp_recorder **recorder,
                     rp_error *error);
/* For frames that are no repeats; on any threads. */
int rp_recorder_write_frame(const rp_recorder *recorder, int camera, const rp_frame_ref *ref,
                            const rp_image *image, rp_error *error);
/* Set by set, in order. */
int rp_recorder_add_set(rp_recorder *recorder, const rp_frame_ref *refs, const rp_frameset *frames,
                        rp_error *error);
/* Waits until the index is on the disk. Both take NULL. */
int rp_recorder_finish(rp_recorder *recorder, rp_error *error);
void rp_recorder_close(rp_recorder *recorder);

#endif
