/* What each format implements, and what the formats share. Private to src/formats. */
#ifndef RP_FORMATS_IMAGE_CODEC_H
#define RP_FORMATS_IMAGE_CODEC_H

#include "formats/image/contents.h"
#include "formats/image/foreign.h"
#include "formats/image/rows.h"
#include "formats/image/tags/exif.h"
#include "formats/image/types.h"

#include <stdio.h>
#include <sys/stat.h>

struct rp_reader {
    char *path;
    const char *extension; /* within the path */
    FILE *stream;          /* at the file's start when a codec opens it */
    struct stat file;
    rp_file_info info;
    int64_t page;
    rp_page_place place;   /* of that page, once there was a seek */
    rp_contents *contents; /* NULL until they are needed */
    const rp_part *part;   /* of those, if one was chosen */
    bool is_single;        /* the codec has seen that the file ends with its first page */
    int bands_expected;    /* see rp_reader_expect_bands */
    bool unread;           /* the current page has a good header and has not been decoded */
    void *state;           /* the codec's: `state_size` zeroed bytes */
};

/* The dispatcher puts the path before a reading call's message. Writers name their file themselves. */
struct rp_codec {
    size_t state_size;
    /* `camera` is never NULL. Ends with rp_reader_describe. RP_AGAIN if it is a camera raw file. */
    int (*open)(rp_reader *reader, const rp_camera_options *camera, rp_error *error);
    int (*read)(rp_reader *reader, const rp_image *into, rp_error *error);
    /* Optional. */
    rp_tags (*read_tags)(rp_reader *reader);
    bool has_late_tags; /* `read` may correct their numbers */
    /* Optional. Fills what the current page says into a zeroed `shot`. It cannot fail. */
    void (*read_shot)(const rp_reader *reader, rp_shot *shot);
    /* Optional, for a format that holds EXIF's tags: as rp_exif_read, for the current page. */
    void (*read_exif)(const rp_reader *reader, unsigned changes, rp_exif *exif);
    /* Optional. As rp_reader_position. */
    uint64_t (*hash_position)(const rp_reader *reader);
    /* Optional. Also follows a failed open. */
    void (*close)(rp_reader *reader);
    /* Lists at least one page, and leaves the current one as it is. */
    rp_page_lister *list;
    /* Goes to the reader's `place`, as `open` goes to the first page. */
    int (*seek)(rp_reader *reader, rp_error *error);
    bool has_parts; /* `list` may add some */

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

/* Checks a header's size against the limits, and fills the reader's info. `bits` over 16 need RP_F32. */
int rp_reader_describe(rp_reader *reader, int64_t width, int64_t height, int64_t channels, rp_type type,
                       int bits, rp_error *error);
/* NULL if memory ran out. */
const rp_contents *rp_reader_contents(rp_reader *reader);
/* Moves the stream to the header of the reader's place. */
int rp_move_to_place(const rp_reader *reader, rp_error *error);
/* Whether the bytes from `offset` to the file's end are the start of `signature`, and not none. */
bool rp_ends_in_part_of(const rp_reader *reader, int64_t offset, const char *signature);
/* A codec's `read_tags`, by its `read_exif`. */
rp_tags rp_read_exif_tags(rp_reader *reader);
/* For `write`: what the origin's file says, less what its changes have made false. Zeroed without a file. */
rp_shot rp_origin_shot(const rp_origin *origin);
/* For `check`: refuses all but mono and RGB, in whole numbers no wider than `widest`. */
int rp_check_mono_or_rgb(const char *title, rp_type widest, const rp_layout *layout, rp_error *error);

#endif
