/* The opcodes by which a DNG corrects its lens's shading: GainMap and FixVignetteRadial. */
#ifndef RP_MODULES_RAW_DNG_SHADING_H
#define RP_MODULES_RAW_DNG_SHADING_H

#include "modules/raw/dng_tags.h"

/* Gives their product for the active area, for the caller to free; NULL if there are none. */
int rp_dng_find_shading(const rp_tiff_directory *raw, const rp_layout *layout, rp_shading_map **shading,
                        rp_error *error);

#endif
