/* PNG's five row filters, in both directions. */
#ifndef RP_FORMATS_IMAGE_PNG_FILTER_H
#define RP_FORMATS_IMAGE_PNG_FILTER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef enum rp_png_filter {
    RP_PNG_NONE,
    RP_PNG_SUB,
    RP_PNG_UP,
    RP_PNG_AVERAGE,
    RP_PNG_PAETH,
    RP_PNG_FILTER_COUNT,
} rp_png_filter;

/* Vector code runs over the ends of rows, by no more than this many bytes. */
enum { RP_PNG_MARGIN = 64 };

/* A plain row holds the file's bytes before filtering, with a margin of zeros before it and a margin of
 * anything after it. A filtered row begins with its filter's number. */
typedef struct rp_png_rows {
    size_t bytes;    /* of a plain row */
    int pixel_bytes; /* 1, 2, 3, 4, 6 or 8 */
} rp_png_rows;

/* From one plain row to the next. */
static inline size_t rp_png_pitch(const rp_png_rows *rows) {
    return (rows->bytes + RP_PNG_MARGIN - 1) / RP_PNG_MARGIN * RP_PNG_MARGIN + (size_t)2 * RP_PNG_MARGIN;
}

/* `filtered` needs a margin after it. */
void rp_png_filter_row(const rp_png_rows *rows, rp_png_filter filter, const uint8_t *plain,
                       const uint8_t *above, uint8_t *filtered);

/* How many rows are unfiltered together. */
int rp_png_group_rows(const rp_png_rows *rows);
/* Unfilters the first `count` rows of a group, which follow one another in `filtered`. The plain row before
 * `plain` is the one above them. Both need room for a whole group, and `filtered` a margin after that.
 * False if a row names no filter. */
bool rp_png_unfilter_group(const rp_png_rows *rows, const uint8_t *filtered, int count, uint8_t *plain);

#endif
