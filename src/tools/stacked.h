/* What calibrate and align share: each camera's frames as one image, and files named after cameras. */
#ifndef RP_TOOLS_STACKED_H
#define RP_TOOLS_STACKED_H

#include "api/job_open.h"
#include "sinks/places.h"

/* Starts zeroed. */
typedef struct rp_stacked {
    rp_options options;
    rp_job *job;
    rp_capture *cameras;
    bool lost_frames; /* each has been named */
} rp_stacked;

/* Finds the cameras, and reads no more than a header of each. `options` need not outlive it, but what they
 * point to must. Messages go to the context. Close it also after a failure. */
int rp_stacked_open(rp_stacked *stacked, rp_context *context, const rp_options *options, rp_strings inputs,
                    const char *method);
/* Before the run: has the camera's frames scaled to one level above `dark`, for a median or sigma. */
void rp_stacked_as_flats(rp_stacked *stacked, int camera, const rp_image *dark);
int rp_stacked_run(rp_stacked *stacked);
/* Whether the camera gave no frame, which is then named as a failure. */
bool rp_stacked_lacks(const rp_stacked *stacked, int camera);
const rp_image *rp_stacked_image(const rp_stacked *stacked, int camera);
void rp_stacked_close(rp_stacked *stacked);

/* Refuses an output that is not a folder. */
int rp_need_output_folder(const rp_options *options, rp_error *error);
/* OUTPUT/{camera}{ending}, to be freed; NULL if memory ran out. */
char *rp_camera_file(const rp_options *options, const char *camera, const char *ending);
/* Refuses if one of the files is an input, or exists without --overwrite. With `claims`, keeps other runs
 * from them until the safeguard is closed. */
int rp_check_tool_files(const rp_places *places, rp_safeguard *guard, bool claims, rp_error *error);
/* The same for each camera's file with each of the endings, of which the last is NULL. */
int rp_check_camera_files(const rp_stacked *stacked, const char *const *endings, bool claims,
                          rp_error *error);

#endif
