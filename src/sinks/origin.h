/* The input files from which an output takes its tags. */
#ifndef RP_SINKS_ORIGIN_H
#define RP_SINKS_ORIGIN_H

#include "formats/image/format.h"
#include "ring/sink.h"

/* The cameras that a port's images are merged from. The count is 0 if they are not merged. */
typedef struct rp_members {
    int count;
    uint16_t cameras[RP_MAX_CAMERAS];
} rp_members;

rp_members rp_find_members(const rp_plan *plan, int port);

/* The cameras whose channels lie side by side in a port's images. The count is 0 if there are none. */
typedef struct rp_band_cameras {
    int count;
    int cameras[RP_MAX_CHANNELS];
} rp_band_cameras;

rp_band_cameras rp_find_band_cameras(const rp_plan *plan, int port);

/* Opens the frame's file again, if an output of this format is to have its tags; else `reader` stays NULL. */
int rp_open_origin(const rp_sink *sink, const rp_sink_set *set, const rp_sink_item *item,
                   const rp_format *format, rp_reader **reader, rp_error *error);
/* Names the image's channels in `origin`: as the cameras' files name their bands, or else after the cameras.
 */
int rp_name_bands(const rp_sink *sink, const rp_sink_set *set, const rp_band_cameras *bands, int channels,
                  rp_origin *origin, rp_error *error);

/* Makes the layout say where its pixels lie in the file's frame, of which --split may have cut its camera. */
void rp_place_in_origin(const rp_reader *reader, const rp_camera *camera, rp_layout *layout);
/* `reader` is rp_open_origin's. */
rp_origin rp_origin_of(const rp_reader *reader, const rp_layout *layout, const rp_frame_ref *frame);

/* Whether the image is merged from cameras that all lie at the world coordinates of `reader`, or state none.
 * If one lies elsewhere, the layout becomes that of a warped image. */
bool rp_align_merged(const rp_sink *sink, const rp_sink_set *set, const rp_sink_item *item,
                     const rp_members *members, const rp_reader *reader, rp_layout *layout);

/* NULL if the frame cannot be read, or is headerless. */
rp_reader *rp_try_frame(const char *path, rp_page page);
/* The file of the frame that a registered image was fitted to; NULL if there is none. */
const char *rp_find_view(const rp_sink_set *set, const rp_sink_item *item, const rp_layout *layout,
                         rp_page *page);
/* Opens it for its lens and world coordinates, which are left out if that fails. NULL then. */
rp_reader *rp_open_view(const rp_sink_set *set, const rp_sink_item *item, const rp_layout *layout);

#endif
