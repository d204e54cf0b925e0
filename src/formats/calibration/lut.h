/* Tone curves and colour cubes. Messages start with the path. */
#ifndef RP_FORMATS_CALIBRATION_LUT_H
#define RP_FORMATS_CALIBRATION_LUT_H

#include "core/error.h"

#include <stdbool.h>
#include <stddef.h>

typedef enum rp_lut_kind {
    RP_LUT_CURVE,  /* values[i * channels + c]: outputs for inputs evenly spaced from low[c] to high[c] */
    RP_LUT_POINTS, /* values[2 * i], values[2 * i + 1]: input and output; inputs rise strictly */
    RP_LUT_CUBE,   /* values[((b * size + g) * size + r) * 3 + c], evenly spaced from low to high */
} rp_lut_kind;

/* What the numbers of a curve's inputs or outputs show. */
typedef enum rp_lut_units { RP_LUT_OF_WHITE, RP_LUT_IN_COUNTS, RP_LUT_IN_DOUBT } rp_lut_units;

/* Inputs and outputs are in units of white, unless said otherwise. All are finite. */
typedef struct rp_lut_table {
    rp_lut_kind kind;
    int size;                  /* entries, points, or a cube's side; at least 2 */
    int channels;              /* 1 (for every channel alike; always so for points) or 3 (R, G, B) */
    float low[3], high[3];     /* the inputs of the first and last entries; all three are set; low < high */
    rp_lut_units input_units;  /* only for RP_LUT_POINTS */
    rp_lut_units output_units; /* not for a .cube file */
    size_t count;              /* of values */
    float *values;
} rp_lut_table;

/* A .cube file, or a curve as text, CSV or .npy. After RP_OK, release it with rp_lut_free. */
int rp_lut_read(const char *path, rp_lut_table *lut, rp_error *error);
void rp_lut_free(rp_lut_table *lut);

#endif
