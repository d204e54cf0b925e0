/* What each format implements, and what the formats share. Private to this folder. */
#ifndef RP_FORMATS_IMAGE_CODEC_H
#define RP_FORMATS_IMAGE_CODEC_H

#include "core/file.h"
#include "formats/image/format.h"
#include "formats/image/pixel_format.h"

#include <stdio.h>
#include <sys/stat.h>

struct rp_reader {
    char *path;
    FILE *stream; /* at the file's start when a codec opens it */
    struct stat file;
    rp_file_info info;
    int64_t page;
    bool unread; /* the current page has a good header and has not been decoded */
    void *state; /* the codec's: `state_size` zeroed bytes */
};

/* The dispatcher puts the path before a reading call's message. Writers name their file themselves. */
struct rp_codec {
    size_t state_size;
    /* `camera` is never NULL. Ends with rp_reader_describe. */
    int (*open)(rp_reader *reader, const rp_camera_options *camera, rp_error *error);
    int (*read)(rp_reader *reader, const rp_image *into, rp_error *error);
    /* Optional. */
    rp_tags (*read_tags)(rp_reader *reader);
    /* Optional. Also follows a failed open. */
    void (*close)(rp_reader *reader);
    /* Both NULL where a file holds one image. `page` is within the count. */
    int64_t (*page_count)(rp_reader *reader);
    int (*seek)(rp_reader *reader, int64_t page, rp_error *error);

    /* Optional. */
    int (*check)(const rp_layout *layout, rp_error *error);
    /* The image has passed `check`, and the options hold no defaults. */
    int (*write)(const rp_new_file *file, const rp_image *image, const rp_write_options *options,
                 rp_error *error);
    /* Optional, for a format that compresses: refuses what it cannot do. */
    int (*check_compression)(rp_compression compression, rp_error *error);
    bool carries_tags; /* `write` uses the options' origin */

    /* In a build without the codec's library, the message that says so. Nothing else is then set. */
    const char *lacks;
};

/* The format whose signature starts the file, or NULL. */
const rp_format *rp_format_of_content(const uint8_t *start, size_t size);
/* Without the dot; empty if there is none. */
const char *rp_extension_of(const char *path);

/* A kind of file that we know of but cannot read. */
typedef struct rp_foreign_kind {
    const char *name, *remedy;
} rp_foreign_kind;

/* Many of these have a TIFF's signature, and a preview as their first page. */
extern const rp_foreign_kind rp_camera_raw;
extern const rp_foreign_kind rp_compressed_fits;
/* Both give NULL for what they do not know. */
const rp_foreign_kind *rp_foreign_kind_of_content(const uint8_t *start, size_t size);
const rp_foreign_kind *rp_foreign_kind_of_extension(const char *extension);
int rp_refuse_foreign(const rp_foreign_kind *kind, rp_error *error);

/* Checks a header's size against the limits, and fills the reader's info. `bits` over 16 need RP_F32. */
int rp_reader_describe(rp_reader *reader, int64_t width, int64_t height, int64_t channels, rp_type type,
                       int bits, rp_error *error);
/* For `check`: refuses all but mono and RGB, in whole numbers no wider than `widest`. */
int rp_check_mono_or_rgb(const char *title, rp_type widest, const rp_layout *layout, rp_error *error);

/* Where uncompressed rows lie in a file. */
typedef struct rp_stored_rows {
    int64_t offset;
    size_t row_bytes, stride;
    rp_unpacker *unpack;
} rp_stored_rows;

int rp_read_exactly(int descriptor, int64_t offset, void *bytes, size_t size, rp_error *error);
/* Fills every row of `into`. Rows that need no unpacking go from the file straight to their place. */
int rp_read_stored_rows(const rp_reader *reader, const rp_stored_rows *rows, const rp_image *into,
                        rp_error *error);
/* As rp_write_rows, with the bytes of 16-bit samples swapped. */
int rp_write_rows_big_endian(const rp_new_file *file, const rp_image *image, rp_error *error);
/* How many rows make a block that stays in the cache and is still worth a system call. At least 1. */
int rp_rows_per_block(size_t row_bytes, int height);
/* Copies `count` samples that lie so many bytes apart, as between planes and pixels. */
void rp_copy_spaced(const void *from, size_t from_step, void *to, size_t to_step, size_t count, rp_type type);
/* Unpacks a row that a decoder left, at one or two bytes a sample, at the start of its own memory. */
void rp_unpack_in_place(rp_unpacker *unpack, size_t sample_bytes, uint16_t *row, size_t count);

/* A read came up short, for the errno `number`, or with 0 at the end of the file. */
int rp_fail_read(int number, rp_error *error);
#define rp_fail_write_memory(file, error) rp_fail((error), RP_ERROR_MEMORY, "%s: out of memory", (file)->path)

#endif
