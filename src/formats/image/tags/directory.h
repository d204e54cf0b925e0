/* TIFF directories as plain lists of tags. libtiff passes fractions through floating point, which would move
 * a GPS position, and cannot open every file that we want to name. */
#ifndef RP_FORMATS_IMAGE_TAGS_DIRECTORY_H
#define RP_FORMATS_IMAGE_TAGS_DIRECTORY_H

#include "core/text.h"
#include "formats/image/rows.h"
#include "formats/image/tags/numbers.h"

enum { RP_LARGEST_TAG = 4 << 20 }; /* in bytes */

typedef struct rp_tiff_header {
    int descriptor;
    uint64_t start; /* of the TIFF data in the file; offsets count from there */
    bool big_endian;
    size_t offset_bytes; /* 4, or 8 in BigTIFF */
    uint64_t first;      /* directory */
} rp_tiff_header;

typedef struct rp_tiff_entry {
    uint16_t tag, type;
    uint64_t count;
    uint8_t *values; /* little-endian, and followed by a NUL */
} rp_tiff_entry;

/* Starts zeroed. */
typedef struct rp_tiff_directory {
    rp_tiff_entry *entries;
    size_t count, capacity;
    uint64_t next; /* the offset of the directory that follows the one read last; 0 if none does */
    bool failed;   /* memory ran out */
} rp_tiff_directory;

bool rp_tiff_read_header(int descriptor, uint64_t start, rp_tiff_header *header);

typedef bool rp_tiff_filter(uint16_t tag, const void *user);
/* Adds the tags that it lacks and that `wanted` passes (NULL: all). Damaged ones are left out. False if the
 * list itself cannot be read. */
bool rp_tiff_read_directory(const rp_tiff_header *header, uint64_t offset, rp_tiff_filter *wanted,
                            const void *user, rp_tiff_directory *directory);

/* NULL if it is not there. */
const rp_tiff_entry *rp_tiff_find_entry(const rp_tiff_directory *directory, uint16_t tag);
/* A tag's whole number at `index`; 0 if there is none. */
uint64_t rp_tiff_number(const rp_tiff_directory *directory, uint16_t tag, uint64_t index);
/* A tag's value at `index`, whether it is an integer, a fraction or a float; NaN if there is none. */
double rp_tiff_real(const rp_tiff_directory *directory, uint16_t tag, uint64_t index);
/* The mean of its values; `otherwise` if it is not there. */
double rp_tiff_mean(const rp_tiff_directory *directory, uint16_t tag, double otherwise);
/* Its first value; 0 unless that is finite and positive. */
double rp_tiff_positive_real(const rp_tiff_directory *directory, uint16_t tag);
/* Empty if it is not there. */
const char *rp_tiff_text(const rp_tiff_directory *directory, uint16_t tag);
size_t rp_tiff_entry_bytes(const rp_tiff_entry *entry); /* of its values */

/* Copies the values, unless the tag is there already. */
void rp_tiff_add_entry(rp_tiff_directory *directory, uint16_t tag, uint16_t type, uint64_t count,
                       const void *values);
/* An empty text adds nothing. */
void rp_tiff_add_text(rp_tiff_directory *directory, uint16_t tag, const char *text);
/* Takes `bytes` over, and leaves it zeroed. If it is empty the tag is removed. */
void rp_tiff_replace_bytes(rp_tiff_directory *directory, uint16_t tag, uint16_t type, rp_text *bytes);
void rp_tiff_remove_entry(rp_tiff_directory *directory, uint16_t tag);
void rp_tiff_directory_free(rp_tiff_directory *directory);

/* Sorts the directory, and appends it to `bytes`, which will lie at `start` in a little-endian file. Gives
 * its offset. */
uint64_t rp_tiff_lay_out(const rp_tiff_header *header, rp_tiff_directory *directory, uint64_t start,
                         rp_text *bytes);

#endif
