/* Deflates noise. It has no repeats worth a match, and the search for them is most of a deflater's time. */
#ifndef RP_FORMATS_IMAGE_PNG_LITERALS_H
#define RP_FORMATS_IMAGE_PNG_LITERALS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* The largest size of the result, which is reached if the sampled bytes were not typical. */
static inline size_t rp_png_literals_bound(size_t size) {
    return 2 * size + 1024;
}

/* Gives each byte its Huffman code, in blocks that end on a whole byte, and returns their size. Returns 0 if
 * there are too few bytes or too many runs for this method. */
size_t rp_png_code_literals(const uint8_t *bytes, size_t size, bool last, uint8_t *to);

#endif
