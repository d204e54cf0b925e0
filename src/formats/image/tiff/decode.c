#include "formats/image/codec.h"

#ifdef RP_HAVE_TIFF
#include "formats/image/number_types.h"
#include "formats/image/tiff/decode.h"
#include "formats/image/tiff/short_data.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

typedef struct decoder {
    rp_tiff_file *file;
    const rp_tiff_page *page;
    const rp_image *into;
    int interleaved; /* samples in each pixel of a block */
    size_t block_pitch;
    uint8_t *block; /* as libtiff decodes it, in the host's byte order */
    void *line;     /* one row of the block, in the image's type */
} decoder;

/* Samples of up to 16 bits, most significant bit first. */
static void unpack_bits(const uint8_t *restrict from, uint16_t *restrict to, size_t count, int bits) {
    uint32_t store = 0;
    int stored = 0;
    for (size_t i = 0; i < count; i++) {
        for (; stored < bits; stored += 8)
            store = store << 8 | *from++;
        stored -= bits;
        to[i] = store >> stored & ((1u << bits) - 1);
    }
}

static void unpack_integers(const rp_tiff_page *page, const uint8_t *from, uint16_t *to, size_t count) {
    if (page->bits == 8)
        rp_unpack_u8(from, to, count);
    else if (page->bits == 16)
        rp_unpack_u16le(from, to, count);
    else
        unpack_bits(from, to, count, page->bits);

    unsigned largest = (1u << page->bits) - 1;
    if (page->photometric == PHOTOMETRIC_MINISWHITE)
        for (size_t i = 0; i < count; i++)
            to[i] = largest - to[i];
    if (largest > 0 && largest < UINT8_MAX && !page->palette[0]) {
        unsigned scale = (UINT8_MAX << 16) / largest;
        for (size_t i = 0; i < count; i++)
            to[i] = (to[i] * scale + 0x8000) >> 16;
    }
}

/* NULL for samples that do not fill whole bytes. */
static rp_unpacker *number_unpacker(const rp_tiff_page *page, bool big_endian) {
    char kind = page->sample_format == SAMPLEFORMAT_IEEEFP ? 'f'
                : page->sample_format == SAMPLEFORMAT_INT  ? 'i'
                                                           : 'u';
    return page->bits % 8 ? NULL : rp_number_unpacker((rp_number_type){kind, page->bits / 8, big_endian});
}

/* Moves the line's sample `sample` of each pixel to the image's `channel`. */
static void place_channel(const decoder *job, int sample, int channel, void *to, size_t pixels) {
    const rp_tiff_page *page = job->page;
    size_t bytes = RP_TYPE_SIZE(job->into->layout.type), channels = job->into->layout.channels;
    const void *from = (char *)job->line + sample * bytes;
    if (page->palette[0]) {
        for (size_t i = 0; i < pixels; i++)
            for (int colour = 0; colour < 3; colour++)
                ((uint16_t *)to)[3 * i + colour] =
                    page->palette[colour][((const uint16_t *)from)[i * job->interleaved]] >>
                    page->palette_shift;
    } else {
        rp_copy_spaced(from, job->interleaved * bytes, (char *)to + channel * bytes, channels * bytes, pixels,
                       job->into->layout.type);
    }
}

static bool keeps_pixels_whole(const rp_tiff_page *page) {
    return !page->planar && !page->palette[0] && page->kept_count == page->samples;
}

static void place_row(const decoder *job, const uint8_t *from, int plane, void *to, size_t pixels) {
    const rp_tiff_page *page = job->page;
    void *unpacked = keeps_pixels_whole(page) ? to : job->line;
    if (job->into->layout.type == RP_U16)
        unpack_integers(page, from, unpacked, pixels * job->interleaved);
    else
        number_unpacker(page, false)(from, unpacked, pixels * job->interleaved);
    if (page->planar)
        place_channel(job, 0, plane, to, pixels);
    else if (unpacked != to)
        for (int channel = 0; channel < page->kept_count; channel++)
            place_channel(job, page->kept[channel], channel, to, pixels);
}

static bool decode_block(const decoder *job, uint32_t x, uint32_t y, int plane) {
    TIFF *tiff = job->file->tiff;
    const rp_tiff_page *page = job->page;
    uint16_t sample = page->planar ? page->kept[plane] : 0;
    uint32_t rows = MIN(page->block_height, page->height - y);
    tmsize_t size = (tmsize_t)(job->block_pitch * (TIFFIsTiled(tiff) ? page->block_height : rows));
    uint32_t number =
        TIFFIsTiled(tiff) ? TIFFComputeTile(tiff, x, y, 0, sample) : TIFFComputeStrip(tiff, y, sample);
    tmsize_t got =
        (TIFFIsTiled(tiff) ? TIFFReadEncodedTile : TIFFReadEncodedStrip)(tiff, number, job->block, size);
    if (!job->file->problem[0] && rp_tiff_block_is_short(job->file, page->compression, number))
        memcpy(job->file->problem, job->file->warning, sizeof job->file->problem);
    if (got != size || job->file->problem[0])
        return false;
    for (uint32_t row = 0; page->mend_row && row < rows; row++)
        page->mend_row(page, job->block + row * job->block_pitch, job->line);
    size_t skipped = (size_t)x * job->into->layout.channels * RP_TYPE_SIZE(job->into->layout.type);
    for (uint32_t row = 0; row < rows; row++)
        place_row(job, job->block + row * job->block_pitch, plane,
                  (char *)rp_image_row(job->into, (int)(y + row)) + skipped,
                  MIN(page->block_width, page->width - x));
    return true;
}

static int decode_blocks(const decoder *job, rp_error *error) {
    const rp_tiff_page *page = job->page;
    for (int plane = 0; plane < (page->planar ? page->kept_count : 1); plane++)
        for (uint32_t y = 0; y < page->height; y += page->block_height)
            for (uint32_t x = 0; x < page->width; x += page->block_width)
                if (!decode_block(job, x, y, plane))
                    return rp_tiff_fail_read(job->file, error);
    return RP_OK;
}

/* For strips that we can take from the file ourselves, as cameras and our own writer make them; else NULL. */
static rp_unpacker *plain_unpacker(TIFF *tiff, const rp_tiff_page *page) {
    uint16_t fill_order = FILLORDER_MSB2LSB;
    TIFFGetField(tiff, TIFFTAG_FILLORDER, &fill_order);
    if (page->compression != COMPRESSION_NONE || TIFFIsTiled(tiff) || !keeps_pixels_whole(page) ||
        page->photometric == PHOTOMETRIC_MINISWHITE || fill_order != FILLORDER_MSB2LSB)
        return NULL;
    return number_unpacker(page, TIFFIsBigEndian(tiff));
}

rp_coding rp_tiff_packet(const rp_tiff_file *file, const rp_tiff_page *page) {
    return plain_unpacker(file->tiff, page) == rp_unpack_u8 ? RP_PLAIN_BYTES : RP_PIXELS;
}

static int read_plain_strips(const rp_reader *reader, const decoder *job, rp_unpacker *unpack,
                             rp_error *error) {
    TIFF *tiff = job->file->tiff;
    const rp_tiff_page *page = job->page;
    for (uint32_t y = 0, strip = 0; y < page->height;) {
        uint64_t offset = TIFFGetStrileOffset(tiff, strip) + page->shift, size = 0;
        rp_image part = {job->into->layout, job->into->pitch, rp_image_row(job->into, (int)y)};
        if (offset > (uint64_t)reader->file.st_size)
            return rp_fail_read(0, error);
        do { /* strips that follow one another are read as one */
            uint32_t rows = MIN(page->block_height, page->height - y);
            if (offset == 0 || TIFFGetStrileByteCount(tiff, strip++) < rows * job->block_pitch)
                return rp_tiff_fail_read(job->file, error);
            size += rows * job->block_pitch;
            y += rows;
        } while (y < page->height && TIFFGetStrileOffset(tiff, strip) + page->shift == offset + size);
        part.layout.height = (int)(size / job->block_pitch);
        rp_stored_rows rows = {(int64_t)offset, job->block_pitch, job->block_pitch, unpack};
        RP_TRY(rp_read_stored_rows(fileno(reader->stream), &rows, &part, error));
    }
    return RP_OK;
}

int rp_tiff_decode(const rp_reader *reader, rp_tiff_file *file, const rp_tiff_page *page,
                   const rp_image *into, rp_error *error) {
    decoder job = {.file = file, .page = page, .into = into, .interleaved = page->planar ? 1 : page->samples};
    size_t line_samples = (size_t)page->block_width * job.interleaved;
    job.block_pitch = (line_samples * page->bits + 7) / 8;
    rp_unpacker *unpack = plain_unpacker(file->tiff, page);
    if (unpack)
        return read_plain_strips(reader, &job, unpack, error);

    job.block = calloc(page->block_height, job.block_pitch);
    job.line = calloc(line_samples, RP_TYPE_SIZE(into->layout.type));
    file->shift = page->shift;
    int status = job.block && job.line ? decode_blocks(&job, error) : rp_fail_memory(error);
    file->shift = 0;
    free(job.block);
    free(job.line);
    return status;
}

#endif
