/* Deflates noise. It has no repeats worth a match, and the search for them is most of a deflater's time. */
#ifndef RP_FORMATS_IMAGE_PNG_LITERALS_H
#define RP_FORMATS_IMAGE_PNG_LITERALS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* The room that the result may need, should the bytes be unlike the sample taken of them. */
static inline size_t rp_png_literals_bound(size_t size) {
    return 2 * size + 1024;
}

/* Gives each byte its Huffman code, in blocks that end on a whole byte, and returns their size. Returns 0
 * where that is the wrong way: for few bytes, or many runs. */
size_t rp_png_code_literals(const uint8_t *bytes, size_t size, bool last, uint8_t *to);

#endif
