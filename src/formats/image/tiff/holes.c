#include "formats/image/codec.h"

#ifdef RP_HAVE_TIFF
#include "formats/image/tiff/holes.h"

#include <math.h>

/* `marks` has one channel or all of the image's, and may be the image itself. */
static void punch(const rp_image *image, const rp_image *marks, float invalid) {
    size_t channels = image->layout.channels, count = image->layout.width * channels;
    size_t sharing = marks->layout.channels == 1 ? channels : 1;
    for (int y = 0; y < image->layout.height; y++) {
        float *row = rp_image_row(image, y);
        const void *marked = rp_image_row(marks, y);
        for (size_t i = 0, mark = 0; i < count; i += sharing, mark++)
            if (rp_row_sample(marked, marks->layout.type, mark) == invalid)
                for (size_t channel = 0; channel < sharing; channel++)
                    row[i + channel] = NAN;
    }
}

/* Decodes `page` without its colours, and makes the image invalid wherever that holds `invalid`. */
static int punch_by_page(const rp_reader *reader, rp_tiff_file *file, rp_tiff_page page, float invalid,
                         const rp_image *image, rp_error *error) {
    page.palette[0] = NULL;
    page.photometric = PHOTOMETRIC_MINISBLACK;
    rp_layout layout = {.width = image->layout.width,
                        .height = image->layout.height,
                        .channels = page.kept_count,
                        .type = rp_tiff_page_type(&page)};
    rp_image marks;
    RP_TRY(rp_image_allocate(&marks, &layout, error));
    int status = rp_tiff_decode(reader, file, &page, &marks, error);
    if (status == RP_OK)
        punch(image, &marks, invalid);
    rp_image_free(&marks);
    return status;
}

static int punch_no_data(const rp_reader *reader, const rp_image *image, rp_error *error) {
    rp_tiff_reader *state = reader->state;
    const rp_tiff_page *page = &state->page;
    double value = state->holes.no_data;
    if (page->bits < 8) /* such samples expand to 8 bits */
        value = round(value * UINT8_MAX / ((1 << page->bits) - 1));
    if (page->palette[0] || page->photometric == PHOTOMETRIC_MINISWHITE)
        return punch_by_page(reader, &state->file, *page, (float)value, image, error);
    punch(image, image, (float)value);
    return RP_OK;
}

static int punch_by_mask(const rp_reader *reader, rp_tiff_file *file, const rp_image *image,
                         rp_error *error) {
    const rp_tiff_reader *state = reader->state;
    if (!rp_tiff_open(file, fileno(reader->stream), "rch") ||
        !TIFFSetSubDirectory(file->tiff, state->holes.mask) || file->hit_end)
        return rp_tiff_fail_read(file, error);
    rp_tiff_page mask;
    RP_TRY(rp_tiff_read_page(file->tiff, true, &mask, error));
    if (mask.width != state->page.width || mask.height != state->page.height ||
        (mask.kept_count != 1 && mask.kept_count != image->layout.channels))
        return rp_fail(error, RP_ERROR_DATA, "damaged TIFF: its mask does not fit its image");
    rp_tiff_listen(file);
    return punch_by_page(reader, file, mask, 0, image, error);
}

int rp_tiff_decode_with_holes(const rp_reader *reader, const rp_image *into, rp_error *error) {
    rp_tiff_reader *state = reader->state;
    rp_image stored = *into;
    stored.layout.type = rp_tiff_page_type(&state->page);
    RP_TRY(rp_tiff_decode(reader, &state->file, &state->page, &stored, error));
    if (stored.layout.type == RP_U16)
        rp_widen_in_place(into);
    if (state->holes.has_no_data)
        RP_TRY(punch_no_data(reader, into, error));
    if (state->holes.alpha) {
        rp_tiff_page alpha = state->page;
        alpha.kept_count = 1;
        alpha.kept[0] = state->holes.alpha;
        RP_TRY(punch_by_page(reader, &state->file, alpha, 0, into, error));
    }
    if (!state->holes.mask)
        return RP_OK;
    rp_tiff_file file; /* a second handle, so that the reader keeps its page */
    int status = punch_by_mask(reader, &file, into, error);
    rp_tiff_close(&file);
    return status;
}

#endif
