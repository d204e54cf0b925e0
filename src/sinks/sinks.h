/* The images that a job writes from each set: which port and camera goes to which destination. */
#ifndef RP_SINKS_SINKS_H
#define RP_SINKS_SINKS_H

#include "plan/plan.h"
#include "sinks/destination.h"

/* One image of each set. */
typedef struct rp_sink {
    int port, index; /* where it is found */
    int source;      /* the camera whose frame names it */
    const char *camera;
    const rp_format *input_format;
    const rp_destination *destination;
    unsigned changes; /* as in rp_origin */
} rp_sink;

/* Starts zeroed. */
typedef struct rp_sinks {
    rp_destination *destinations; /* -o first, if it is given */
    int destination_count;
    bool has_output;
    rp_type result_type; /* 0 for each camera's default */
    rp_write_options write_options;

    rp_sink *all;
    int count;
    const rp_format *last_format; /* NULL if they write nothing */
    bool heeds_compression;
} rp_sinks;

/* Reads the destinations from the options and the pipeline, which must outlive the sinks. */
int rp_sinks_parse(rp_sinks *sinks, const rp_options *options, const rp_script *pipeline, rp_error *error);
/* Lists the sinks, and refuses a format that cannot hold its images. */
int rp_sinks_connect(rp_sinks *sinks, const rp_plan *plan, const rp_capture *source, rp_error *error);
/* Refuses a --compression that applies to none of the images before `integrate`, nor to those after it. */
int rp_refuse_idle_compression(const rp_sinks *first, const rp_sinks *second, rp_error *error);
void rp_sinks_free(rp_sinks *sinks);

/* The path for this frame and layout, to be freed. `format` may be NULL. */
int rp_sink_path(const rp_sink *sink, const rp_frame_ref *frame, const rp_layout *layout, bool resolved,
                 char **path, const rp_format **format, rp_error *error);
/* To the path and in the format that rp_sink_path gave. RP_ERROR_UNSUPPORTED concerns this image alone; other
 * failures should stop the run. */
int rp_sink_write(const rp_sinks *sinks, const rp_sink *sink, const rp_frame_ref *frame, const char *path,
                  const rp_format *format, const rp_image *image, rp_error *error);

#endif
