/* TIFF through libtiff: opens a file, and moves among its pages. */
#include "formats/image/codec.h"

#ifdef RP_HAVE_TIFF
#include "formats/image/number_types.h"
#include "formats/image/tags/placing.h"
#include "formats/image/tags/shot.h"
#include "formats/image/tiff/alpha.h"
#include "formats/image/tiff/decode.h"
#include "formats/image/tiff/holes.h"
#include "formats/image/tiff/pages.h"
#include "formats/image/tiff/precheck.h"
#include "formats/image/tiff/state.h"
#include "formats/image/tiff/write.h"

static int describe_page(rp_reader *reader, rp_error *error) {
    rp_tiff_reader *state = reader->state;
    rp_tiff_page *page = &state->page;
    RP_TRY(rp_tiff_read_page(state->file.tiff, false, page, error));
    page->shift = reader->place.index * reader->place.step;
    RP_TRY(rp_tiff_keep_false_alpha(reader, &state->file, page, error));
    RP_TRY(rp_reader_describe(reader, page->width, page->height, page->palette[0] ? 3 : page->kept_count,
                              rp_tiff_page_type(page), page->palette[0] ? 8 : page->bits, error));
    if (page->sample_format == SAMPLEFORMAT_INT)
        rp_set_signed_white(&reader->info.layout, page->bits);
    rp_tiff_read_meaning(&reader->info, &state->header, state->file.tiff, page, &state->holes);
    rp_layout *layout = &reader->info.layout;
    layout->has_holes = layout->type == RP_U16 && rp_tiff_has_holes(&state->holes);
    if (layout->has_holes)
        layout->type = RP_F32;
    reader->info.packet = layout->has_holes ? RP_PIXELS : rp_tiff_packet(&state->file, page);
    return RP_OK;
}

static rp_tags read_tags(rp_reader *reader) {
    const rp_tiff_reader *state = reader->state;
    return rp_exif_read_tags(&state->header, rp_tiff_page_offset(reader));
}

static void read_exif(const rp_reader *reader, unsigned changes, rp_exif *exif) {
    const rp_tiff_reader *state = reader->state;
    rp_exif_read(&state->header, rp_tiff_page_offset(reader), changes, exif);
}

static uint64_t hash_position(const rp_reader *reader) {
    rp_exif exif = {0};
    read_exif(reader, 0, &exif);
    uint64_t hash = rp_hash_map_position(&exif.main);
    rp_exif_free(&exif);
    return hash;
}

static int stop_listening(int status) {
    rp_tiff_listen(NULL);
    return status;
}

static int seek_page(rp_reader *reader, rp_error *error) {
    rp_tiff_reader *state = reader->state;
    /* Once it has read a page, some libtiffs walk the whole list at every jump; h opens without one. */
    rp_tiff_close(&state->file);
    bool reached = rp_tiff_open(&state->file, fileno(reader->stream), "rch") &&
                   TIFFSetSubDirectory(state->file.tiff, reader->place.offset) && !state->file.hit_end;
    int status = reached ? describe_page(reader, error) : rp_tiff_fail_read(&state->file, error);
    return stop_listening(status);
}

static int skip_previews(rp_reader *reader, rp_error *error) {
    const rp_contents *contents = rp_reader_contents(reader);
    if (!contents)
        return rp_fail_memory(error);
    if (contents->page_count == 0)
        return rp_fail(error, RP_ERROR_UNSUPPORTED, "the file holds only thumbnails; export the full image");
    reader->place = rp_find_page(contents, 0);
    return reader->place.offset == RP_LOST ? rp_fail_read(0, error) : seek_page(reader, error);
}

static int open_first_page(rp_reader *reader, rp_error *error) {
    rp_tiff_reader *state = reader->state;
    if (!rp_tiff_read_header(fileno(reader->stream), 0, &state->header))
        return rp_fail_read(0, error);
    RP_TRY(rp_tiff_precheck(&state->header, error));
    /* With c, libtiff does not chop a large strip into many small reads. */
    if (!rp_tiff_open(&state->file, fileno(reader->stream), "rc") || state->file.hit_end)
        return rp_tiff_fail_read(&state->file, error);
    return rp_tiff_is_preview(state->file.tiff) ? skip_previews(reader, error) : describe_page(reader, error);
}

static int open_tiff(rp_reader *reader, const rp_camera_options *camera, rp_error *error) {
    (void)camera;
    return stop_listening(open_first_page(reader, error));
}

static int read_tiff(rp_reader *reader, const rp_image *into, rp_error *error) {
    rp_tiff_reader *state = reader->state;
    rp_tiff_listen(&state->file);
    if (rp_tiff_has_holes(&state->holes))
        return stop_listening(rp_tiff_decode_with_holes(reader, into, error));
    return stop_listening(rp_tiff_decode(reader, &state->file, &state->page, into, error));
}

static void close_tiff(rp_reader *reader) {
    rp_tiff_reader *state = reader->state;
    rp_tiff_close(&state->file);
}

static const rp_codec codec = {
    .state_size = sizeof(rp_tiff_reader),
    .open = open_tiff,
    .read = read_tiff,
    .read_tags = read_tags,
    .read_shot = rp_read_exif_shot,
    .read_exif = read_exif,
    .hash_position = hash_position,
    .close = close_tiff,
    .list = rp_tiff_list_pages,
    .has_parts = true,
    .seek = seek_page,
    .write = rp_tiff_write,
    .check_compression = rp_tiff_check_compression,
    .carries_tags = true,
};

#else

static const rp_codec codec = {
    .lacks = "this build has no TIFF support; install libtiff-dev and build again, or use PNG"};

#endif

const rp_format rp_format_tiff = {"tif", "tif|tiff|btf", true, &codec};
