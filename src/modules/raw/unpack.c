#include "modules/raw/unpack.h"

#include "formats/image/rows.h"
#include "modules/raw/sensor.h"

#include <string.h>

/* LibRaw would print this, and go on with wrong samples. The offset's type differs between its versions. */
#if LIBRAW_COMPILE_CHECK_VERSION_NOTLESS(0, 22)
typedef INT64 damage_offset;
#else
typedef int damage_offset;
#endif

static void note_damage(void *user, const char *path, damage_offset offset) {
    (void)path, (void)offset;
    ((rp_unpacking *)user)->is_damaged = true;
}

static int check(const rp_unpacking *file, bool is_header, int result, rp_error *error) {
    if (result == LIBRAW_SUCCESS && !file->is_damaged)
        return RP_OK;
    if (result > 0) /* an errno */
        return rp_fail_read(result, error);
    if (result == LIBRAW_UNSUFFICIENT_MEMORY)
        return rp_fail_memory(error);
    if (is_header || result == LIBRAW_FILE_UNSUPPORTED || result == LIBRAW_TOO_BIG)
        return rp_fail(error, RP_ERROR_UNSUPPORTED,
                       "this camera raw file is damaged, or of a kind that LibRaw %s does not know; if it is "
                       "whole, convert it to an uncompressed DNG",
                       libraw_version());
    return rp_fail(error, RP_ERROR_DATA, "the camera raw file is damaged or truncated");
}

int rp_libraw_open(rp_unpacking *file, const char *path, rp_error *error) {
    if (!(file->data = libraw_init(LIBRAW_OPTIONS_NONE)))
        return rp_fail_memory(error);
    libraw_set_dataerror_handler(file->data, note_damage, file);
    return check(file, true, libraw_open_file(file->data, path), error);
}

int rp_libraw_unpack(rp_unpacking *file, rp_error *error) {
    RP_TRY(check(file, false, libraw_unpack(file->data), error));
    return file->data->rawdata.ioparams.fuji_width ? rp_refuse_sensor("Super CCD", error) : RP_OK;
}

int rp_libraw_copy(const rp_unpacking *file, int left, int top, const rp_image *into, rp_error *error) {
    const libraw_rawdata_t *raw = &file->data->rawdata;
    const libraw_image_sizes_t *sizes = &file->data->sizes;
    const rp_layout *layout = &into->layout;
    const void *samples = raw->raw_image      ? raw->raw_image
                          : raw->color4_image ? *raw->color4_image
                                              : (const void *)raw->color3_image;
    const size_t stored = raw->raw_image ? 1 : raw->color4_image ? 4 : 3, channels = layout->channels;
    if (!samples || stored < channels || top + layout->height > sizes->raw_height ||
        (left + layout->width) * stored * sizeof(uint16_t) > sizes->raw_pitch)
        return rp_fail(error, RP_ERROR_DATA, "the camera raw file's samples do not fit its header");
    for (int y = 0; y < layout->height; y++) {
        const uint16_t *from =
            (const uint16_t *)((const char *)samples + (size_t)(top + y) * sizes->raw_pitch) + left * stored;
        uint16_t *to = rp_image_row(into, y);
        if (stored == channels)
            memcpy(to, from, rp_layout_row_bytes(layout));
        for (size_t channel = 0; stored != channels && channel < channels; channel++)
            rp_copy_spaced(from + channel, stored * sizeof *from, to + channel, channels * sizeof *to,
                           layout->width, RP_U16);
    }
    return RP_OK;
}

void rp_libraw_close(rp_unpacking *file) {
    libraw_close(file->data);
    *file = (rp_unpacking){0};
}
