/* `integrate`: stacks each camera's results as sets leave the ring, and afterwards is the source of one set.
 */
#ifndef RP_SINKS_INTEGRATE_STACKING_H
#define RP_SINKS_INTEGRATE_STACKING_H

#include "capture/source.h"
#include "core/frameset.h"
#include "exec/engine.h"

typedef struct rp_stacking rp_stacking;

/* For the stage's cameras in the engine's result, which must be floats. Close it also after a failure. */
int rp_stacking_open(const rp_invocation *stage, const rp_engine *engine, const rp_capture *inputs,
                     rp_stacking **stacking, rp_error *error);
void rp_stacking_close(rp_stacking *stacking); /* NULL is allowed */

/* `camera` is the result's. RP_ERROR_DATA concerns this frame alone. */
int rp_stacking_add(rp_stacking *stacking, int camera, const rp_image *result, rp_error *error);
/* Makes the images. A camera that gave no frame has none. */
int rp_stacking_finish(rp_stacking *stacking, rp_pool *pool, rp_error *error);

/* It knows its cameras from the start, and has their frames once the stacking is finished. */
rp_capture *rp_stacking_source(rp_stacking *stacking);
/* Of the source's camera. Its data is NULL if there is none. */
const rp_image *rp_stacking_image(const rp_stacking *stacking, int camera);

#endif
