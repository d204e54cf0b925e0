/* What LibRaw says of a file in a camera maker's own format. */
#ifndef RP_MODULES_RAW_MAKER_H
#define RP_MODULES_RAW_MAKER_H

#include "formats/image/codec.h"
#include "modules/raw/unpack.h"

/* Fills the reader's info. */
int rp_maker_describe(libraw_data_t *file, rp_reader *reader, rp_error *error);
/* Some black levels are measured while the file is unpacked, so ask again after that. */
rp_colour_tags rp_maker_colour(libraw_data_t *file, rp_bayer bayer);
rp_shot rp_maker_shot(const libraw_data_t *file);

#endif
