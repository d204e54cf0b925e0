/* What ImageJ, tifffile and MetaMorph say of a stack on its first page. */
#ifndef RP_FORMATS_IMAGE_TIFF_STACK_H
#define RP_FORMATS_IMAGE_TIFF_STACK_H

#include "formats/image/tiff/file.h"

enum { RP_MOST_STACK_AXES = 8 };

typedef struct rp_tiff_stack {
    int64_t page_count;     /* 0 if nothing is said */
    bool is_unlisted;       /* only the first page has a directory, on purpose */
    bool may_follow_others; /* in one file */
    /* The axes along which the pages run, the fastest first: C, Z, T, P or R for positions, or another
     * letter. Empty if they are not known. */
    char axes[RP_MOST_STACK_AXES + 1];
    int64_t sides[RP_MOST_STACK_AXES];
} rp_tiff_stack;

rp_tiff_stack rp_tiff_read_stack(TIFF *tiff);
/* Gives the pages that were listed to a part for each channel and position, if there are several. */
void rp_tiff_stack_find_parts(const rp_tiff_stack *stack, rp_contents *contents);

#endif
