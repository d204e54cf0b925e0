#include "modules/raw/dng_tags.h"

#include "formats/image/tiff/file.h"

/* Leaves out the maker's notes, the profiles and any embedded original, which may be large. */
static bool is_dngs_own(uint16_t tag, const void *user) {
    (void)user;
    return (tag >= TIFFTAG_DNGVERSION && tag <= TIFFTAG_ASSHOTWHITEXY) ||
           tag == TIFFTAG_CALIBRATIONILLUMINANT1 || tag == TIFFTAG_CALIBRATIONILLUMINANT2 ||
           tag == TIFFTAG_ACTIVEAREA || tag == RP_DNG_OPCODES_1 || tag == RP_DNG_OPCODES_2 ||
           tag == RP_DNG_OPCODES_3;
}

static bool is_used(uint16_t tag, const void *user) {
    return tag <= TIFFTAG_SAMPLEFORMAT || tag == RP_DNG_PATTERN_SIZE || tag == RP_DNG_PATTERN ||
           tag == RP_DNG_BLOCK_SIZE || tag == RP_DNG_ROW_INTERLEAVE || tag == RP_DNG_COLUMN_INTERLEAVE ||
           is_dngs_own(tag, user);
}

static bool try_directory(const rp_tiff_header *header, uint64_t offset, rp_dng_tags *tags) {
    rp_tiff_directory_free(&tags->raw);
    rp_tiff_read_directory(header, tags->raw_offset = offset, is_used, NULL, &tags->raw);
    uint64_t kind = rp_tiff_number(&tags->raw, TIFFTAG_PHOTOMETRIC, 0);
    return !rp_tiff_number(&tags->raw, TIFFTAG_SUBFILETYPE, 0) &&
           (kind == PHOTOMETRIC_SENSOR_MOSAIC || kind == PHOTOMETRIC_LINEAR_RAW);
}

bool rp_dng_read_tags(const rp_tiff_header *header, rp_dng_tags *tags) {
    enum { MOST_CHILDREN = 16 };
    bool is_found = try_directory(header, header->first, tags);
    uint64_t others[MOST_CHILDREN + 1] = {[MOST_CHILDREN] = tags->raw.next};
    for (int i = 0; i < MOST_CHILDREN; i++)
        others[i] = rp_tiff_number(&tags->raw, TIFFTAG_SUBIFD, i);
    for (int i = 0; !is_found && i < RP_COUNT(others); i++)
        is_found = try_directory(header, others[i], tags);
    rp_tiff_read_directory(header, header->first, is_dngs_own, NULL, &tags->raw);
    return is_found && rp_tiff_find_entry(&tags->raw, TIFFTAG_DNGVERSION);
}
