#include "formats/image/codec.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

int rp_reader_describe(rp_reader *reader, int64_t width, int64_t height, int64_t channels, rp_type type,
                       int bits, rp_error *error) {
    RP_TRY(rp_check_size(width, height, channels, error));
    reader->info.stored_bits = bits < 8 ? 8 : bits;
    reader->info.layout = (rp_layout){.width = width,
                                      .height = height,
                                      .channels = channels,
                                      .type = type,
                                      .eight_bit = type == RP_U16 && bits <= 8};
    rp_set_source_white(&reader->info.layout,
                        type == RP_F32 ? UINT16_MAX : (1 << reader->info.stored_bits) - 1);
    return RP_OK;
}

const rp_contents *rp_reader_contents(rp_reader *reader) {
    if (!reader->contents)
        reader->contents = rp_contents_acquire(&reader->file, reader->info.format->codec->list, reader);
    return reader->contents;
}

int rp_move_to_place(const rp_reader *reader, rp_error *error) {
    return fseeko(reader->stream, reader->place.offset, SEEK_SET) == 0 ? RP_OK : rp_fail_read(errno, error);
}

bool rp_ends_in_part_of(const rp_reader *reader, int64_t offset, const char *signature) {
    char rest[16];
    int64_t left = reader->file.st_size - offset;
    return left > 0 && left <= (int64_t)strnlen(signature, sizeof rest) &&
           pread(fileno(reader->stream), rest, left, offset) == left && memcmp(rest, signature, left) == 0;
}

rp_tags rp_read_exif_tags(rp_reader *reader) {
    rp_exif exif = {0};
    reader->info.format->codec->read_exif(reader, 0, &exif);
    rp_tags tags = rp_exif_tags(&exif);
    rp_exif_free(&exif);
    return tags;
}

rp_shot rp_origin_shot(const rp_origin *origin) {
    rp_shot shot = {0};
    const rp_reader *reader = origin->reader;
    if (reader && reader->info.format->codec->read_shot)
        reader->info.format->codec->read_shot(reader, &shot);
    if (origin->changes & RP_CHANGED_CAMERA) {
        shot.exposure = shot.iso = shot.focal_length = 0;
        *shot.band = '\0';
    }
    return shot;
}

int rp_check_mono_or_rgb(const char *title, rp_type widest, const rp_layout *layout, rp_error *error) {
    if (layout->channels != 1 && layout->channels != 3)
        return rp_fail(error, RP_ERROR_INVALID, "%s holds mono or RGB, not %d channels; use --format tif",
                       title, layout->channels);
    if (RP_TYPE_SIZE(layout->type) > RP_TYPE_SIZE(widest))
        return rp_fail(error, RP_ERROR_INVALID, "%s cannot hold %s samples; use --format tif or --depth %d",
                       title, layout->type == RP_F32 ? "float" : "16-bit", 8 * RP_TYPE_SIZE(widest));
    return RP_OK;
}
