/* Where a worker loads frames. It keeps its memory from frame to frame, as fresh pages can cost more than
 * reading the file. */
#ifndef RP_CAPTURE_CANVAS_H
#define RP_CAPTURE_CANVAS_H

#include "core/image.h"

/* Starts zeroed. Free the image. */
typedef struct rp_canvas {
    rp_image image;
    size_t capacity;
} rp_canvas;

/* The `reserve` of an rp_frame_target whose owner is a canvas. */
static inline int rp_lend_canvas(void *owner, int camera, const rp_layout *layout, rp_image *image,
                                 rp_error *error) {
    (void)camera;
    rp_canvas *own = owner;
    RP_TRY(rp_image_reuse(&own->image, &own->capacity, layout, error));
    *image = own->image;
    return RP_OK;
}

#endif
