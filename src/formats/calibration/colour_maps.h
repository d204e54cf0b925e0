/* False-colour tables. */
#ifndef RP_FORMATS_CALIBRATION_COLOUR_MAPS_H
#define RP_FORMATS_CALIBRATION_COLOUR_MAPS_H

#include "core/error.h"

#define RP_COLOUR_MAP_NAMES "gray|viridis|magma|inferno|plasma|turbo|jet|hot|cubehelix|coolwarm|rdylgn|ndvi"

enum { RP_COLOUR_MAP_SIZE = 256 };

/* Fills rgb[3 * i + c] with display values in 0..1, from the lowest input to the highest. The name may be in
 * any letter case. */
int rp_colour_map(const char *name, float rgb[3 * RP_COLOUR_MAP_SIZE], rp_error *error);

#endif
