#include "codecs/catalogue.h"

#include "codecs/deflate_out.h"
#include "codecs/jpeg_in.h"
#include "codecs/jpeg_out.h"
#include "codecs/png_in.h"
#include "codecs/tiff_in.h"
#include "core/system.h"
#include "formats/image/codec.h"
#ifdef RP_HAVE_TIFF
#include "formats/image/tiff/state.h"
#endif

#include <stdlib.h>
#include <sys/param.h>

const rp_decoder rp_decoders[] = {
    {&rp_format_jpeg, rp_pack_jpeg, &rp_jpeg_decoder},
    {&rp_format_png, rp_pack_png, &rp_png_decoder},
    {&rp_format_tiff, rp_pack_lzw_tiff, &rp_lzw_decoder},
    {&rp_format_tiff, rp_pack_deflated_tiff, &rp_tiff_inflater},
    {0},
};

const rp_encoder rp_encoders[] = {
    {&rp_format_png, rp_prepare_png, &rp_png_encoder},
    {&rp_format_tiff, rp_prepare_tiff, &rp_tiff_encoder},
    {&rp_format_jpeg, rp_prepare_jpeg, &rp_jpeg_encoder},
    {0},
};

/* Seconds for a sample of a noisy scene, on a core of a Xeon. */
#define INFLATING 5.5e-9
#define READING_LZW 10e-9
#define READING_JPEG 3e-9
#define WRITING 2.2e-9

static rp_packet emptied(const rp_packet *packet) {
    return (rp_packet){packet->bytes, .room = packet->room};
}

bool rp_pack_page(rp_reader *reader, rp_packet *packet) {
    for (const rp_decoder *row = rp_decoders; row->format; row++, *packet = emptied(packet))
        if (row->format == reader->info.format && row->pack(reader, packet))
            return true;
    return false;
}

bool rp_prepare_image(const rp_format *format, const rp_layout *layout, const rp_write_options *options,
                      rp_packet *packet) {
    const rp_write_options chosen = rp_choose_write_options(options);
    for (const rp_encoder *row = rp_encoders; row->format; row++, *packet = emptied(packet))
        if (row->format == format && row->prepare(layout, &chosen, packet))
            return true;
    return false;
}

/* For a codec's tables, and an entry for each strip or tile. */
size_t rp_image_room(const rp_layout *layout) {
    return (64 << 10) + 32 * (size_t)layout->height + rp_layout_bytes(layout) / 64;
}

/* It is pinned, so a small file should not get a whole frame's. */
size_t rp_file_room(const rp_layout *layout, size_t file_bytes) {
    size_t bytes = MIN(file_bytes, 2 * rp_layout_bytes(layout) + (1 << 20));
    return bytes + bytes / 16 + rp_image_room(layout);
}

size_t rp_page_room(const rp_reader *reader) {
    return rp_file_room(&reader->info.layout, reader->file.st_size);
}

static double reading_rate(const rp_reader *reader) {
#ifdef RP_HAVE_TIFF
    if (reader->info.format == &rp_format_tiff) {
        const uint16_t scheme = ((const rp_tiff_reader *)reader->state)->page.compression;
        if (scheme == COMPRESSION_LZW)
            return READING_LZW;
        return scheme == COMPRESSION_ADOBE_DEFLATE || scheme == COMPRESSION_DEFLATE ? INFLATING : 0;
    }
#endif
    return reader->info.format == &rp_format_jpeg ? READING_JPEG : INFLATING;
}

double rp_reading_seconds(const rp_reader *reader) {
    const rp_layout *layout = &reader->info.layout;
    for (const rp_decoder *row = rp_decoders; row->format; row++)
        if (row->format == reader->info.format && layout->type == RP_U16)
            return reading_rate(reader) * rp_layout_samples(layout);
    return 0;
}

double rp_jpeg_reading_seconds(const rp_layout *layout) {
    return READING_JPEG * rp_layout_samples(layout);
}

const rp_device_codec *rp_find_encoder(const rp_format *format, const rp_layout *layout,
                                       const rp_write_options *options) {
    rp_error unused;
    if (rp_format_check(format, layout, &unused) != RP_OK)
        return NULL;
    rp_packet packet = {.room = rp_image_room(layout)};
    packet.bytes = rp_allocate_samples(packet.room + RP_PACKET_PADDING);
    bool is_taken = packet.bytes && rp_prepare_image(format, layout, options, &packet);
    free(packet.bytes);
    return is_taken ? packet.codec : NULL;
}

double rp_writing_seconds(const rp_layout *layout) {
    return WRITING * rp_layout_samples(layout);
}
