/* The index of a recording, RP_RECORDING_INDEX, as text: a JSON line that describes the cameras, and then one
 * for each set. docs/recording.md defines it. */
#ifndef RP_CAPTURE_FILES_RECORDING_H
#define RP_CAPTURE_FILES_RECORDING_H

#include "capture/source.h"
#include "core/text.h"

#define RP_RECORDING_INDEX "recording.jsonl"

enum { RP_RECORDING_VERSION = 1 };

/* Whether --record gives such a name to a frame's file. */
bool rp_is_recorded_name(const char *name);

/* The writers append a whole line to `text`. A ref's path is its file's name within the camera's folder. */
int rp_recording_write_header(const rp_capture *source, rp_text *text, rp_error *error);
void rp_recording_write_set(const rp_frame_ref *refs, int count, rp_text *text);

/* Adds the cameras to the source, with their layouts as recorded. */
int rp_recording_read_header(const char *line, const rp_options *options, rp_capture *source,
                             rp_error *error);
/* Here the file's name is in each ref's `name`. */
int rp_recording_read_set(const char *line, rp_frame_ref *refs, int count, rp_error *error);

#endif
