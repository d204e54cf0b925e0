/* Moves uncompressed rows between files and pitched images, in few system calls. */
#ifndef RP_FORMATS_IMAGE_ROWS_H
#define RP_FORMATS_IMAGE_ROWS_H

#include "core/file.h"
#include "formats/image/pixel_format.h"

/* Where uncompressed rows lie in a file. */
typedef struct rp_stored_rows {
    int64_t offset;
    size_t row_bytes, stride;
    rp_unpacker *unpack;
} rp_stored_rows;

int rp_read_exactly(int descriptor, int64_t offset, void *bytes, size_t size, rp_error *error);
/* Fills every row of `into`. */
int rp_read_stored_rows(int descriptor, const rp_stored_rows *rows, const rp_image *into, rp_error *error);
/* Headerless little-endian rows, without padding, to an open descriptor. `name` is for messages. */
int rp_write_rows(int descriptor, const char *name, const rp_image *image, rp_error *error);
/* As rp_write_rows, with the bytes of 16-bit samples swapped. */
int rp_write_rows_big_endian(const rp_new_file *file, const rp_image *image, rp_error *error);
/* How many rows make a block that stays in the cache and is still worth a system call. At least 1. */
int rp_rows_per_block(size_t row_bytes, int height);
/* Copies `count` samples that lie so many bytes apart, as between planes and pixels. */
void rp_copy_spaced(const void *from, size_t from_step, void *to, size_t to_step, size_t count, rp_type type);
/* Unpacks a row that a decoder left, at one or two bytes a sample, at the start of its own memory. */
void rp_unpack_in_place(rp_unpacker *unpack, size_t sample_bytes, uint16_t *row, size_t count);
/* Makes floats of the 16-bit samples that lie at the start of each row of a float image. */
void rp_widen_in_place(const rp_image *image);

/* A read came up short, for the errno `number`, or with 0 at the end of the file. */
int rp_fail_read(int number, rp_error *error);
#define rp_fail_write_memory(file, error) rp_fail((error), RP_ERROR_MEMORY, "%s: out of memory", (file)->path)

#endif
