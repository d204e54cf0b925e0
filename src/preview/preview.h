/* A page, served from inside the program, that shows a run's cameras live. */
#ifndef RP_PREVIEW_PREVIEW_H
#define RP_PREVIEW_PREVIEW_H

#include "core/image.h"
#include "preview/figures.h"

typedef struct rp_preview rp_preview;

/* Listens on `address`, "[HOST:]PORT": on 127.0.0.1 without a host, and on any free port for 0. The names are
 * copied, and `camera` below indexes them. Where the pipeline merges the cameras, list "combined" after the
 * rig's own: a camera that is offered no image shows only its figures. */
int rp_preview_open(const char *address, const char *const *names, int count, rp_preview **preview,
                    rp_error *error);
/* "http://127.0.0.1:8080/SECRET/", valid until the preview is closed. */
const char *rp_preview_url(const rp_preview *preview);

/* The calls below do nothing if `preview` is NULL, and are safe on any thread. Only rp_preview_close waits;
 * call it after all other calls have returned. */

/* Offer every result, of any layout. The image is borrowed for the call, and most are passed over at once.
 * Set `last` for a folder's final set, so that it is the one that stays on the page. */
void rp_preview_offer(rp_preview *preview, int camera, const rp_image *image, bool last);
void rp_preview_update(rp_preview *preview, int camera, const rp_preview_figures *figures);
/* Makes the page say that the run has ended. Its pictures are still served. */
void rp_preview_end(rp_preview *preview);
/* Ends the run if need be. Gives a page until 1.5 s after opening to turn up, and then up to 2 s to fetch the
 * last pictures. */
void rp_preview_close(rp_preview *preview);

#endif
