#include "formats/image/codec.h"

#ifdef RP_HAVE_TIFF
#include "formats/image/tiff/alpha.h"
#include "formats/image/tiff/decode.h"

#include <math.h>
#include <string.h>
#include <sys/param.h>

/* Programs take the type's top for opaque, or keep to 8 or 16 bits or to 0..1 whatever the type. */
static bool means_opaque(const rp_tiff_page *page, float value, bool has_zero) {
    bool is_float = page->sample_format == SAMPLEFORMAT_IEEEFP;
    if (!is_float && value == (float)(ldexp(1, page->bits - (page->sample_format == SAMPLEFORMAT_INT)) - 1))
        return true;
    return (is_float || has_zero) && (value == 1 || value == UINT8_MAX || value == UINT16_MAX);
}

typedef enum verdict { ALPHA, BAND_SO_FAR, BAND } verdict;

static verdict judge(const rp_tiff_page *page, const rp_image *samples) {
    float level = 0;
    bool has_zero = false;
    for (int y = 0; y < samples->layout.height; y++) {
        const void *row = rp_image_row(samples, y);
        for (int x = 0; x < samples->layout.width; x++) {
            float value = rp_row_sample(row, samples->layout.type, x);
            if (value == 0 || isnan(value))
                has_zero = true;
            else if (level == 0)
                level = value;
            else if (value != level)
                return BAND;
        }
    }
    return level == 0 || means_opaque(page, level, has_zero) ? ALPHA : BAND_SO_FAR;
}

static int judge_rows(const rp_reader *reader, rp_tiff_file *file, rp_tiff_page page, uint32_t rows,
                      verdict *found, rp_error *error) {
    page.height = rows;
    rp_layout layout = {
        .width = (int)page.width, .height = (int)rows, .channels = 1, .type = rp_tiff_page_type(&page)};
    rp_image samples;
    RP_TRY(rp_image_allocate_unset(&samples, &layout, error));
    int status = rp_tiff_decode(reader, file, &page, &samples, error);
    if (status == RP_OK)
        *found = judge(&page, &samples);
    rp_image_free(&samples);
    return status;
}

/* A band mostly shows itself in the first rows. */
static int is_band(const rp_reader *reader, rp_tiff_file *file, rp_tiff_page page, int sample, bool *result,
                   rp_error *error) {
    page.kept_count = 1;
    page.kept[0] = sample;
    page.photometric = PHOTOMETRIC_MINISBLACK;
    verdict found = ALPHA;
    uint32_t first_rows = MIN(page.block_height, page.height);
    RP_TRY(judge_rows(reader, file, page, first_rows, &found, error));
    if (found != BAND && first_rows < page.height)
        RP_TRY(judge_rows(reader, file, page, page.height, &found, error));
    *result = found != ALPHA;
    return RP_OK;
}

int rp_tiff_keep_false_alpha(const rp_reader *reader, rp_tiff_file *file, rp_tiff_page *page,
                             rp_error *error) {
    if (page->bits <= 8 || page->palette[0] || page->kept_count == page->samples)
        return RP_OK;
    rp_tiff_listen(file);
    for (int sample = 0, place = 0; sample < page->samples; sample++) {
        bool is_kept = place < page->kept_count && page->kept[place] == sample;
        if (!is_kept) {
            is_kept = page->kept_count < reader->bands_expected;
            if (!is_kept)
                RP_TRY(is_band(reader, file, *page, sample, &is_kept, error));
            if (!is_kept)
                continue;
            RP_TRY(rp_check_size(page->width, page->height, page->kept_count + 1, error));
            memmove(page->kept + place + 1, page->kept + place,
                    (page->kept_count++ - place) * sizeof *page->kept);
            page->kept[place] = sample;
        }
        place++;
    }
    return RP_OK;
}

#endif
