/* The tags of a DNG file. */
#ifndef RP_MODULES_RAW_DNG_TAGS_H
#define RP_MODULES_RAW_DNG_TAGS_H

#include "formats/image/tags/directory.h"

#include <tiff.h>

/* Those that libtiff does not name in all of its versions. */
enum {
    RP_DNG_PATTERN_SIZE = 33421,
    RP_DNG_PATTERN = 33422,
    RP_DNG_BLOCK_SIZE = 50974,
    RP_DNG_ROW_INTERLEAVE = 50975,
    RP_DNG_COLUMN_INTERLEAVE = 52547,
    RP_DNG_OPCODES_1 = 51008, /* for the stored samples */
    RP_DNG_OPCODES_2 = 51009, /* for the linear samples */
    RP_DNG_OPCODES_3 = 51022, /* for the demosaicked ones */
    RP_DNG_LOSSY_JPEG = 34892,
    RP_DNG_JPEG_XL = 52546,
};

/* Starts zeroed. */
typedef struct rp_dng_tags {
    rp_tiff_directory raw; /* of the sensor's image, and with DNG's own tags of the first directory */
    uint64_t raw_offset;
} rp_dng_tags;

/* False unless the file is a DNG with a sensor's image. Free the directory either way. */
bool rp_dng_read_tags(const rp_tiff_header *header, rp_dng_tags *tags);

static inline uint64_t rp_dng_count(const rp_tiff_directory *tags, uint16_t tag) {
    const rp_tiff_entry *entry = rp_tiff_find_entry(tags, tag);
    return entry ? entry->count : 0;
}

#define rp_fail_dng(what, error) rp_fail((error), RP_ERROR_DATA, "damaged DNG: %s", (what))

#endif
