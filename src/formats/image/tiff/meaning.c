#include "formats/image/codec.h"

#ifdef RP_HAVE_TIFF
#include "formats/image/tags/description.h"
#include "formats/image/tiff/meaning.h"

#include <float.h>
#include <math.h>
#include <string.h>

enum { PATTERN_SIZE = 33421, PATTERN = 33422 };

static bool bears_on_meaning(uint16_t tag, const void *user) {
    (void)user;
    return tag == TIFFTAG_MAXSAMPLEVALUE || tag == TIFFTAG_WHITELEVEL || tag == PATTERN_SIZE ||
           tag == PATTERN || tag == RP_TAG_GDAL_NO_DATA || tag == RP_TAG_GEO_TIE_POINTS ||
           tag == RP_TAG_GEO_MATRIX;
}

/* MaxSampleValue may also be just the largest sample, so it counts only if it is the top of 9 to 15 bits. */
static void read_white(const rp_tiff_directory *tags, const rp_tiff_page *page, rp_layout *layout) {
    if (page->palette[0] || page->bits < 8 || page->photometric == PHOTOMETRIC_MINISWHITE)
        return;
    double white = rp_tiff_positive_real(tags, TIFFTAG_WHITELEVEL);
    uint64_t largest = rp_tiff_number(tags, TIFFTAG_MAXSAMPLEVALUE, 0);
    if (white == 0 && layout->type == RP_U16 && largest > UINT8_MAX && largest < UINT16_MAX &&
        !(largest & (largest + 1)))
        white = (double)largest;
    if (white >= 1 && white <= (layout->type == RP_U16 ? layout->white : UINT32_MAX)) {
        layout->white = white;
        layout->white_source = RP_WHITE_OF_SOURCE;
    }
}

static void read_pattern(const rp_tiff_directory *tags, rp_layout *layout) {
    const rp_tiff_entry *pattern = rp_tiff_find_entry(tags, PATTERN);
    if (layout->channels != 1 || !pattern || pattern->count != 4 ||
        rp_tiff_number(tags, PATTERN_SIZE, 0) != 2)
        return;
    char name[5] = "";
    for (int i = 0; i < 4; i++) {
        uint64_t colour = rp_tiff_number(tags, PATTERN, i);
        name[i] = "rgb?"[colour < 3 ? colour : 3];
    }
    for (rp_bayer bayer = RP_BAYER_NONE; bayer <= RP_BAYER_BGGR; bayer++)
        if (strcmp(name, rp_bayer_name(bayer)) == 0)
            layout->bayer = bayer;
}

/* False if no sample can have the value. NaN is invalid without any tag. */
static bool read_no_data(const rp_tiff_directory *tags, const rp_tiff_page *page, double *value) {
    char text[400] = "";
    if (sscanf(rp_tiff_text(tags, RP_TAG_GDAL_NO_DATA), "%399s", text) != 1)
        return false;
    int infinity = rp_choice_index("-inf|inf", text);
    if (infinity >= 0)
        *value = infinity ? INFINITY : -INFINITY;
    else if (!rp_parse_number(text, value))
        return false;
    if (page->sample_format == SAMPLEFORMAT_IEEEFP) {
        /* The largest float is often printed with too few digits. */
        if (page->bits == 32 && fabs(fabs(*value) / FLT_MAX - 1) < 1e-5)
            *value = copysign(FLT_MAX, *value);
        return true;
    }
    double span = ldexp(1, page->bits), lowest = page->sample_format == SAMPLEFORMAT_INT ? -span / 2 : 0;
    return *value == floor(*value) && *value >= lowest && *value <= lowest + span - 1;
}

static bool tells_kind(uint16_t tag, const void *user) {
    (void)user;
    return tag == TIFFTAG_SUBFILETYPE;
}

/* A page's mask lies among the smaller copies that follow it, from `offset` on. */
static uint64_t find_mask(const rp_tiff_header *header, uint64_t offset) {
    enum { MOST_COPIES = 64 };
    for (int i = 0; i < MOST_COPIES; i++) {
        rp_tiff_directory tags = {0};
        rp_tiff_read_directory(header, offset, tells_kind, NULL, &tags);
        uint64_t kind = rp_tiff_number(&tags, TIFFTAG_SUBFILETYPE, 0);
        uint64_t next = tags.next;
        rp_tiff_directory_free(&tags);
        if (!(kind & FILETYPE_REDUCEDIMAGE))
            return kind & FILETYPE_MASK ? offset : 0;
        offset = next;
    }
    return 0;
}

/* In a map, alpha marks where there is no data. Elsewhere it is for display, and often not filled in. */
static int find_alpha(const rp_tiff_directory *tags, const rp_tiff_page *page) {
    if (!rp_tiff_find_entry(tags, RP_TAG_GEO_TIE_POINTS) && !rp_tiff_find_entry(tags, RP_TAG_GEO_MATRIX))
        return 0;
    int sample = 0;
    while (sample < page->kept_count && page->kept[sample] == sample)
        sample++;
    return sample < page->samples ? sample : 0;
}

void rp_tiff_read_meaning(rp_file_info *info, const rp_tiff_header *header, TIFF *tiff,
                          const rp_tiff_page *page, rp_tiff_holes *holes) {
    rp_tiff_directory tags = {0};
    rp_tiff_read_directory(header, TIFFCurrentDirOffset(tiff), bears_on_meaning, NULL, &tags);
    read_white(&tags, page, &info->layout);
    read_pattern(&tags, &info->layout);
    const char *description;
    if (TIFFGetField(tiff, TIFFTAG_IMAGEDESCRIPTION, &description))
        rp_read_description(description, info);
    holes->has_no_data = read_no_data(&tags, page, &holes->no_data);
    holes->alpha = find_alpha(&tags, page);
    holes->mask = find_mask(header, tags.next);
    rp_tiff_directory_free(&tags);
}

#endif
