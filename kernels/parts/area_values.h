/* The values of area.h's operation, which the GPU's back end reads to size its tiles. */
#ifndef RP_KERNELS_PARTS_AREA_VALUES_H
#define RP_KERNELS_PARTS_AREA_VALUES_H

/* The mode is the spacing of a colour's samples. The table has, for each column and then each row of the
 * result, the first source position and the weights of `taps` samples from there. */
typedef struct rp_area_values {
    int width, column_taps, row_taps;
    float divisor; /* whole boxes are summed with weights of 1, which keeps their means exact */
} rp_area_values;

#endif
