/* Lists of hot and dead pixels, as CSV. Messages start with the path. */
#ifndef RP_FORMATS_CALIBRATION_DEFECT_LIST_H
#define RP_FORMATS_CALIBRATION_DEFECT_LIST_H

#include "core/image.h"

#include <stdbool.h>
#include <stddef.h>

typedef struct rp_defect {
    int x, y;
    bool dead;          /* else hot, or of no stated kind */
    rp_row_order order; /* of the frames in which y was counted */
} rp_defect;

/* In the file's order, repeats included, all inside the frame. Free `*defects`, which is NULL for an empty
 * list and after a failure. */
int rp_defect_list_read(const char *path, int width, int height, rp_defect **defects, size_t *count,
                        rp_error *error);
/* The file appears whole or not at all. `order` holds for all of them. */
int rp_defect_list_write(const char *path, const rp_defect *defects, size_t count, rp_row_order order,
                         bool overwrite, rp_error *error);

#endif
