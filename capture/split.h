/* --split: a source around another, which cuts cameras' frames into equal columns. */
#ifndef RP_CAPTURE_SPLIT_H
#define RP_CAPTURE_SPLIT_H

#include "capture/source.h"

/* Makes the source, without cameras, and gives the options with which its `inner` source is to be opened. */
int rp_split_begin(const rp_options *options, rp_capture **source, const rp_options **for_inner,
                   rp_error *error);
/* Once `inner` is open. */
int rp_split_add_cameras(rp_capture *source, rp_error *error);

#endif
