/* DNG and the camera makers' raw formats, as an image format. */
#include "core/module.h"
#include "formats/image/tags/shot.h"
#include "modules/raw/dng.h"
#include "modules/raw/dng_colour.h"
#include "modules/raw/dng_samples.h"
#include "modules/raw/dng_shading.h"
#include "modules/raw/maker.h"
#include "modules/raw/sensor.h"

#include <stdlib.h>

typedef struct raw_reader {
    rp_tiff_header header; /* zeroed unless the file is laid out as a TIFF, as most are */
    rp_dng_tags dng;
    rp_rect area;       /* a DNG's active one */
    rp_unpacking maker; /* open unless it is a DNG */
    rp_colour_tags colour;
    rp_shading_map *shading;
} raw_reader;

static int open_dng(rp_reader *reader, rp_error *error) {
    raw_reader *raw = reader->state;
    const rp_layout *layout = &reader->info.layout;
    rp_colour_tags *colour = &raw->colour;
    RP_TRY(rp_dng_describe(&raw->dng, reader, &raw->area, colour->black, error));
    RP_TRY(rp_dng_find_shading(&raw->dng.raw, layout, &raw->shading, error));
    colour->shading = raw->shading;
    colour->stated = RP_BLACK | (raw->shading ? RP_SHADING : 0);
    if (layout->bayer || layout->channels == 3)
        rp_dng_find_colour(&raw->dng.raw, colour);
    return RP_OK;
}

static int open_raw(rp_reader *reader, const rp_camera_options *camera, rp_error *error) {
    (void)camera;
    raw_reader *raw = reader->state;
    reader->is_single = true;
    char order[2];
    RP_TRY(rp_read_exactly(fileno(reader->stream), 0, order, sizeof order, error));
    if (order[0] == order[1] && (*order == 'I' || *order == 'M'))
        rp_tiff_read_header(fileno(reader->stream), 0, &raw->header);
    bool is_dng = raw->header.first && rp_dng_read_tags(&raw->header, &raw->dng);
    if (raw->dng.raw.failed)
        return rp_fail_memory(error);
    if (is_dng)
        return open_dng(reader, error);
    RP_TRY(rp_libraw_open(&raw->maker, reader->path, error));
    RP_TRY(rp_maker_describe(raw->maker.data, reader, error));
    raw->colour = rp_maker_colour(raw->maker.data, reader->info.layout.bayer);
    return RP_OK;
}

static int read_raw(rp_reader *reader, const rp_image *into, rp_error *error) {
    raw_reader *raw = reader->state;
    libraw_data_t *maker = raw->maker.data;
    if (!maker)
        return rp_dng_read(&raw->dng, reader, raw->area, into, error);
    RP_TRY(rp_libraw_unpack(&raw->maker, error));
    raw->colour = rp_maker_colour(maker, reader->info.layout.bayer);
    return rp_libraw_copy(&raw->maker, maker->sizes.left_margin, maker->sizes.top_margin, into, error);
}

static void replace_entry(rp_tiff_directory *tags, uint16_t tag, uint16_t type, uint64_t count,
                          const void *values) {
    rp_tiff_remove_entry(tags, tag);
    rp_tiff_add_entry(tags, tag, type, count, values);
}

/* For a copy of the counts. In the file they may lie in another directory, or in the maker's notes. */
static void add_black_levels(const rp_reader *reader, rp_tiff_directory *tags) {
    enum { PARTS = 256 };
    const raw_reader *raw = reader->state;
    const rp_layout *layout = &reader->info.layout;
    const uint16_t side = layout->bayer ? 2 : 1;
    uint32_t levels[4][2];
    for (int i = 0; i < 4; i++) {
        int colour = layout->bayer ? rp_colour_at(layout->bayer, i % 2, i / 2) : i + (i == 2);
        levels[i][0] = (uint32_t)fmin(fmax(round(raw->colour.black[colour] * PARTS), 0), UINT32_MAX);
        levels[i][1] = PARTS;
    }
    replace_entry(tags, TIFFTAG_BLACKLEVELREPEATDIM, RP_TAG_SHORT, 2, (const uint16_t[]){side, side});
    replace_entry(tags, TIFFTAG_BLACKLEVEL, RP_TAG_FRACTION, layout->bayer ? 4 : layout->channels, levels);
}

static void read_exif(const rp_reader *reader, unsigned changes, rp_exif *exif) {
    const raw_reader *raw = reader->state;
    if (raw->header.first)
        rp_exif_read(&raw->header, raw->header.first, changes, exif);
    rp_tiff_remove_entry(&exif->main, RP_TAG_PROFILE); /* it is the preview's */
    if (raw->maker.data && !exif->photo.count) {
        rp_shot shot = rp_maker_shot(raw->maker.data);
        if (changes & RP_CHANGED_CAMERA)
            shot.exposure = shot.iso = shot.focal_length = 0;
        rp_exif_add_shot(exif, &shot);
    }
    if (raw->colour.orientation && !(changes & RP_CHANGED_ORIENTATION))
        replace_entry(&exif->main, RP_TAG_ORIENTATION, RP_TAG_SHORT, 1, &(uint16_t){raw->colour.orientation});
    if (!changes)
        add_black_levels(reader, &exif->main);
}

static rp_tags read_tags(rp_reader *reader) {
    rp_tags tags = rp_read_exif_tags(reader);
    int orientation = tags.colour.orientation;
    tags.colour = ((const raw_reader *)reader->state)->colour;
    tags.colour.orientation = orientation;
    return tags;
}

static void close_raw(rp_reader *reader) {
    raw_reader *raw = reader->state;
    rp_tiff_directory_free(&raw->dng.raw);
    rp_libraw_close(&raw->maker);
    free(raw->shading);
}

static void list_one(rp_reader *reader, rp_contents *contents) {
    (void)reader;
    rp_add_pages(contents, 0, 1, 0);
}

static int open_again(rp_reader *reader, rp_error *error) {
    close_raw(reader);
    *(raw_reader *)reader->state = (raw_reader){0};
    return open_raw(reader, NULL, error);
}

static const rp_codec codec = {
    .state_size = sizeof(raw_reader),
    .open = open_raw,
    .read = read_raw,
    .read_tags = read_tags,
    .has_late_tags = true,
    .read_shot = rp_read_exif_shot,
    .read_exif = read_exif,
    .carries_tags = true,
    .close = close_raw,
    .list = list_one,
    .seek = open_again,
};

RP_MODULE_ENTRY const rp_format rp_format_camera_raw = {"camera raw", "", false, &codec};
