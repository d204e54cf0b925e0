/* The tags of JPEG, PNG and TIFF files, on their way into each of those formats. */
#include "formats/image/png/tags.h"
#include "formats/image/png/chunks.h"
#include "image_files.h"

#define PATH "file"

static const rp_format *const formats[] = {&rp_format_png, &rp_format_jpeg,
#ifdef RP_HAVE_TIFF
                                           &rp_format_tiff
#endif
};

static uint8_t samples[] = {0, 0, 9, 9};
static const rp_image picture = {
    {.width = 2, .height = 2, .channels = 1, .type = RP_U8, .white = 99, .white_source = RP_WHITE_OF_USER},
    2,
    samples};

static void make_up_tags(const rp_reader *reader, unsigned changes, rp_exif *exif) {
    (void)reader, (void)changes;
    rp_tiff_directory *main = &exif->main;
    rp_tiff_add_entry(main, RP_TAG_ORIENTATION, RP_TAG_SHORT, 1, &(uint16_t){6});
    rp_tiff_add_entry(main, RP_TAG_GEO_SCALE, RP_TAG_DOUBLE, 3, (const double[3]){1, 1});
    rp_tiff_add_entry(main, RP_TAG_GEO_TIE_POINTS, RP_TAG_DOUBLE, 6, (const double[6]){0});
    rp_tiff_add_entry(main, RP_TAG_GEO_KEYS, RP_TAG_SHORT, 8, (const uint16_t[]){1, 1, 0, 1, 1025, 0, 1, 2});
    rp_tiff_add_text(main, RP_TAG_GDAL_METADATA, "<Item role=\"description\">a</Item>");
    rp_tiff_add_text(main, RP_TAG_PROFILE, "a profile");
    rp_tiff_add_text(main, RP_TAG_XMP, "<r xmlns:C='c'><C:BandName>NIR</C:BandName></r>");
    rp_tiff_add_text(&exif->photo, RP_TAG_TIME_TAKEN, "2020:01:31 10:00:00");
    rp_tiff_add_text(&exif->photo, RP_TAG_ZONE_TAKEN, "+01:00");
    rp_tiff_add_entry(&exif->gps, RP_GPS_LATITUDE, RP_TAG_FRACTION, 3, (const uint32_t[]){1, 1, 2, 1, 3, 1});
}

static rp_text written(const rp_format *format, const rp_write_options *options) {
    rp_error error;
    require(rp_write_image("seed", format, &picture, options, &error) == RP_OK, "%s", error.message);
    return read_whole("seed");
}

void make_seeds(void) {
    const rp_format made_up = {.codec = &(const rp_codec){.read_exif = make_up_tags}};
    rp_reader reader = {.info = {.format = &made_up, .layout = picture.layout}};
    rp_image mask = {picture.layout, 2, (uint8_t[]){0, 1, 1, 1}};
    rp_write_options options = {.overwrite = true, .origin = {.reader = &reader}, .mask = &mask};
    for (int i = 0; i < RP_COUNT(formats); i++) {
        rp_text content = written(formats[i], &options);
        add_seed(content.data, content.length);
        free(content.data);
    }
    /* Opening a PNG checks no CRC after the image data, so changes there reach the tags. */
    rp_text content = written(&rp_format_png, &(rp_write_options){.overwrite = true});
    content.length -= sizeof RP_PNG_LAST_CHUNK - 1;
    rp_png_make_tags(&picture.layout, &options.origin, &content);
    add_seed(content.data, content.length);
    free(content.data);
}

static void check_copies(const rp_reader *reader) {
    rp_image turned = picture, copy;
    turned.layout.placement =
        (rp_placement){.is_moved = true, .turn = {{0, 1}, {-1, 0}}, .to_camera = {{0, 1, 0}, {-1, 0, 1}}};
    rp_write_options options = {
        .overwrite = true, .origin = {.reader = reader, .changes = RP_CHANGED_VALUES | RP_CHANGED_PLACES}};
    for (int i = 0; i < RP_COUNT(formats); i++) {
        rp_error error;
        require(rp_write_image("copy", formats[i], &turned, &options, &error) == RP_OK &&
                    read_page("copy", 0, 0, &copy, &error) == RP_OK,
                "%s", error.message);
        require(copy.layout.width == 2 && copy.layout.type == RP_U16, "tags have changed the copy's image");
        free(copy.data);
    }
}

bool try_input(const char *bytes, size_t size) {
    const rp_format *format = rp_format_of_content((const uint8_t *)bytes, size);
    if (format != &rp_format_png && format != &rp_format_jpeg && format != &rp_format_tiff)
        return false;
    write_input(PATH, bytes, size);
    rp_reader *reader;
    rp_error error;
    if (!is_accepted(rp_reader_open(PATH, NULL, &reader, &error), &error, PATH))
        return false;
    rp_shot shot = rp_reader_shot(reader);
    require(shot.latitude >= -90 && shot.latitude <= 90 && shot.exposure >= 0,
            "an impossible place or exposure");
    check_copies(reader);
    rp_reader_close(reader);
    if (format == &rp_format_tiff)
        try_page(PATH, 0, format); /* with its mask */
    return true;
}
