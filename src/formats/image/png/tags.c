#include "formats/image/png/tags.h"

#include "formats/image/png/chunks.h"
#include "formats/image/tags/carry.h"
#include "formats/image/tags/description.h"

#include <png.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <zlib.h>

/* A keyword ends with a NUL. */
#define DESCRIPTION_KEY "Samples"
#define XMP_KEY "XML:com.adobe.xmp"

enum { HEADER_END = 33, FRAME_BYTES = RP_PNG_CHUNK_HEAD + RP_PNG_CHUNK_TAIL };

typedef struct png_chunk {
    int64_t offset;
    uint32_t length;
    struct {
        uint8_t length[4];
        char name[4];
        char data[sizeof(rp_description) + sizeof DESCRIPTION_KEY]; /* its start, padded with NULs */
    } stored;
} png_chunk;

/* False at the file's end, and where a length leads beyond it. */
static bool read_chunk(const rp_reader *reader, int64_t offset, png_chunk *chunk) {
    *chunk = (png_chunk){.offset = offset};
    if (pread(fileno(reader->stream), &chunk->stored, sizeof chunk->stored - 1, offset) < FRAME_BYTES)
        return false;
    chunk->length = png_get_uint_32(chunk->stored.length);
    if (chunk->length < sizeof chunk->stored.data)
        memset(chunk->stored.data + chunk->length, 0, sizeof chunk->stored.data - chunk->length);
    return offset + FRAME_BYTES + chunk->length <= reader->file.st_size;
}

static bool is_named(const png_chunk *chunk, const char *name) {
    return memcmp(chunk->stored.name, name, 4) == 0;
}

static int64_t end_of(const png_chunk *chunk) {
    return chunk->offset + FRAME_BYTES + chunk->length;
}

bool rp_png_read_description(rp_reader *reader, int64_t data_offset) {
    png_chunk chunk;
    bool is_animated = false;
    for (int64_t at = reader->place.offset + HEADER_END; at < data_offset && read_chunk(reader, at, &chunk);
         at = end_of(&chunk))
        if (is_named(&chunk, "tEXt") && strcmp(chunk.stored.data, DESCRIPTION_KEY) == 0)
            rp_read_description(chunk.stored.data + sizeof DESCRIPTION_KEY, &reader->info);
        else if (is_named(&chunk, "acTL"))
            is_animated = png_get_uint_32((const uint8_t *)chunk.stored.data) > 0;
    return is_animated;
}

/* Makes a tag of the chunk's data from `skipped` on. */
static void take_data(const rp_reader *reader, const png_chunk *chunk, size_t skipped, bool is_deflated,
                      uint16_t tag, rp_tiff_directory *tags) {
    if (skipped >= chunk->length || chunk->length > RP_LARGEST_TAG)
        return;
    uLongf stored = chunk->length - skipped, size = is_deflated ? RP_LARGEST_TAG : stored;
    uint8_t *bytes = malloc(stored + (is_deflated ? size : 0));
    tags->failed |= !bytes;
    rp_error ignored;
    if (bytes &&
        rp_read_exactly(fileno(reader->stream), chunk->offset + RP_PNG_CHUNK_HEAD + (int64_t)skipped, bytes,
                        stored, &ignored) == RP_OK &&
        (!is_deflated || uncompress(bytes + stored, &size, bytes, stored) == Z_OK) && size)
        rp_tiff_add_entry(tags, tag, RP_TAG_OPAQUE, size, is_deflated ? bytes + stored : bytes);
    free(bytes);
}

/* The keyword is followed by two bytes for the compression, a language and a translation. */
static void take_xmp(const rp_reader *reader, const png_chunk *chunk, rp_tiff_directory *tags) {
    const char *data = chunk->stored.data;
    size_t skipped = sizeof XMP_KEY + 2;
    for (int i = 0; i < 2 && skipped < sizeof chunk->stored.data; i++)
        skipped += strlen(data + skipped) + 1;
    take_data(reader, chunk, skipped, data[sizeof XMP_KEY], RP_TAG_XMP, tags);
}

/* Most writers cut their data into hundreds of equal chunks, so the last of those can be found at once. */
static void skip_equal_chunks(const rp_reader *reader, png_chunk *chunk) {
    int64_t end = reader->place.step ? reader->place.offset + reader->place.step : reader->file.st_size;
    int64_t step = end_of(chunk) - chunk->offset, count = (end - chunk->offset) / step;
    png_chunk last;
    if (count > 2 && read_chunk(reader, chunk->offset + (count - 1) * step, &last) && is_named(&last, "IDAT"))
        *chunk = last;
}

void rp_png_read_exif(const rp_reader *reader, unsigned changes, rp_exif *exif) {
    bool has_data = false, has_exif = false, has_xmp = false, has_profile = false;
    png_chunk chunk;
    for (int64_t at = reader->place.offset + HEADER_END;
         read_chunk(reader, at, &chunk) && !is_named(&chunk, "IEND"); at = end_of(&chunk)) {
        const char *data = chunk.stored.data;
        if (!has_data && is_named(&chunk, "IDAT")) {
            has_data = true;
            skip_equal_chunks(reader, &chunk);
        } else if (!has_exif && is_named(&chunk, "eXIf")) {
            has_exif = true;
            int skipped = strcmp(data, "Exif") == 0 ? 6 : 0; /* some writers keep JPEG's identifier */
            rp_exif_read_block(fileno(reader->stream), at + RP_PNG_CHUNK_HEAD + skipped, changes, exif);
        } else if (!has_xmp && is_named(&chunk, "iTXt") && strcmp(data, XMP_KEY) == 0) {
            has_xmp = true;
            take_xmp(reader, &chunk, &exif->main);
        } else if (!has_profile && is_named(&chunk, "iCCP")) {
            has_profile = true;
            take_data(reader, &chunk, strlen(data) + 2, true, RP_TAG_PROFILE, &exif->main);
        }
    }
}

static void add_number(rp_text *chunks, uint32_t number) {
    uint8_t bytes[4];
    png_save_uint_32(bytes, number);
    rp_text_add(chunks, (const char *)bytes, sizeof bytes);
}

/* `start` is the chunk's name and the first bytes of its data. */
static void add_chunk(rp_text *chunks, const char *start, size_t start_size, const void *rest, size_t size) {
    add_number(chunks, start_size - 4 + size);
    rp_text_add(chunks, start, start_size);
    rp_text_add(chunks, rest, size);
    add_number(chunks, crc32(crc32(0, (const Bytef *)start, start_size), rest, size));
}

#define START(bytes) bytes, sizeof(bytes) - 1

static void add_profile(rp_text *chunks, const rp_tiff_entry *profile) {
    uLongf size = compressBound(rp_tiff_entry_bytes(profile));
    uint8_t *deflated = malloc(size);
    if (deflated && compress(deflated, &size, profile->values, rp_tiff_entry_bytes(profile)) == Z_OK)
        add_chunk(chunks, START("iCCPICC profile\0\0"), deflated, size);
    else
        chunks->failed = true;
    free(deflated);
}

void rp_png_make_tags(const rp_layout *layout, const rp_origin *origin, rp_text *chunks) {
    rp_exif exif = {0};
    rp_carry_tags(origin, layout, &exif);
    const rp_tiff_entry *profile = rp_tiff_find_entry(&exif.main, RP_TAG_PROFILE);
    if (layout->is_picture && layout->is_srgb)
        add_chunk(chunks, START("sRGB"), &(uint8_t){PNG_sRGB_INTENT_PERCEPTUAL}, 1);
    else if (profile)
        add_profile(chunks, profile);
    rp_description description = rp_describe_samples(layout);
    if (*description.text)
        add_chunk(chunks, START("tEXt" DESCRIPTION_KEY "\0"), description.text, strlen(description.text));
    rp_text block = {0};
    rp_exif_make_block(&exif, &block);
    chunks->failed |= block.failed;
    if (block.length && !block.failed)
        add_chunk(chunks, START("eXIf"), block.data, block.length);
    const char *packet = rp_tiff_text(&exif.main, RP_TAG_XMP);
    if (*packet)
        add_chunk(chunks, START("iTXt" XMP_KEY "\0\0\0\0\0"), packet, strlen(packet));
    free(block.data);
    rp_exif_free(&exif);
}
