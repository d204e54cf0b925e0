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

#ifdef RP_HAVE_TIFF
static int compression_of(const rp_reader *reader) {
    return ((const rp_tiff_reader *)reader->state)->page.compression;
}

static bool is_lzw(const rp_reader *reader) {
    return compression_of(reader) == COMPRESSION_LZW;
}

static bool is_deflated(const rp_reader *reader) {
    return compression_of(reader) == COMPRESSION_ADOBE_DEFLATE ||
           compression_of(reader) == COMPRESSION_DEFLATE;
}
#endif

const rp_decoder rp_decoders[] = {
    {&rp_format_jpeg, rp_pack_jpeg, &rp_jpeg_decoder, RP_JPEG_SECONDS, 0.16, NULL},
    {&rp_format_png, rp_pack_png, &rp_png_decoder, 5.5e-9, 1.1, NULL},
#ifdef RP_HAVE_TIFF
    {&rp_format_tiff, rp_pack_lzw_tiff, &rp_lzw_decoder, 10e-9, 1.3, is_lzw},
    {&rp_format_tiff, rp_pack_deflated_tiff, &rp_tiff_inflater, 5.5e-9, 1.1, is_deflated},
#endif
    {0},
};

const rp_encoder rp_encoders[] = {
    {&rp_format_png, rp_prepare_png, &rp_png_encoder},
    {&rp_format_tiff, rp_prepare_tiff, &rp_tiff_encoder},
    {&rp_format_jpeg, rp_prepare_jpeg, &rp_jpeg_encoder},
    {0},
};

const rp_decoder *rp_find_decoder(const rp_reader *reader) {
    for (const rp_decoder *row = rp_decoders; row->format && reader->info.layout.type == RP_U16; row++)
        if (row->format == reader->info.format && (!row->applies || row->applies(reader)))
            return row;
    return NULL;
}

bool rp_prepare_image(const rp_format *format, const rp_layout *layout, const rp_write_options *options,
                      rp_packet *packet) {
    const rp_write_options chosen = rp_choose_write_options(options);
    for (const rp_encoder *row = rp_encoders; row->format; row++)
        if (row->format == format)
            return row->prepare(layout, &chosen, packet);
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

/* A flat image, which has a small file, takes about a quarter of the time. */
double rp_reading_seconds(const rp_reader *reader) {
    const rp_decoder *row = rp_find_decoder(reader);
    const double samples = rp_layout_samples(&reader->info.layout);
    return row ? row->seconds * (samples + 3 * MIN(samples, (double)reader->file.st_size / row->bytes)) / 4
               : 0;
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
    return 2.2e-9 * rp_layout_samples(layout);
}
