/* `integrate`: a sink that stacks each camera's images, and then feeds a second job with one set. */
#ifndef RP_SINKS_INTEGRATE_INTEGRATE_H
#define RP_SINKS_INTEGRATE_INTEGRATE_H

#include "ring/sink.h"

/* Appends the stage to a pipeline's text. */
void rp_append_integrate(rp_text *pipeline, const char *method);
/* Before the first set: see rp_stack_equalise. */
void rp_integrate_as_flats(const rp_sink *sink, int camera, const rp_image *dark);
/* Of a camera of the sink's feed, once the sink has finished. Its data is NULL if the camera gave no frame.
 */
const rp_image *rp_integrated_image(const rp_sink *sink, int camera);

#endif
