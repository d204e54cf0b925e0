#include "formats/image/tags/description.h"

#include "core/text.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define START "rigpipe: "

static const char *type_name(rp_type type) {
    return type == RP_U8 ? "u8" : type == RP_U16 ? "u16" : "f32";
}

rp_description rp_describe_samples(const rp_layout *layout) {
    rp_description description = {""};
    bool states_white = layout->white_source != RP_WHITE_OF_CONTAINER && layout->white > 0 &&
                        (layout->type != RP_U8 || layout->white != UINT8_MAX);
    char rows[16] = "", shift[24] = "";
    if (rp_lasting_row_order(layout))
        snprintf(rows, sizeof rows, " rows=%s", rp_row_order_name(rp_lasting_row_order(layout)));
    if (layout->shift && layout->type == RP_F32)
        snprintf(shift, sizeof shift, " shift=%d", layout->shift);
    if (!states_white && layout->bayer == RP_BAYER_NONE && !layout->is_picture && !*rows && !*shift)
        return description;
    char white[48] = "";
    if (states_white)
        snprintf(white, sizeof white, " white=%.17g", layout->white);
    char *comma = strchr(white, ','); /* the caller's locale */
    if (comma)
        *comma = '.';
    snprintf(description.text, sizeof description.text, START "size=%dx%dx%d type=%s%s bayer=%s kind=%s%s%s",
             layout->width, layout->height, layout->channels, type_name(layout->type), white,
             rp_bayer_name(layout->bayer),
             !layout->is_picture ? "counts"
             : layout->is_srgb   ? "srgb"
                                 : "picture",
             rows, shift);
    return description;
}

typedef struct word {
    char text[40];
} word;

/* `key` is as in " white=". */
static word value_of(const char *text, const char *key) {
    word value = {""};
    const char *found = strstr(text, key);
    if (found) {
        found += strlen(key);
        snprintf(value.text, sizeof value.text, "%.*s", (int)strcspn(found, " "), found);
    }
    return value;
}

/* Other programs copy the text into files that they have converted or cropped. So white and the shift hold
 * only for the type that it names, and the pattern and the row order only for the size. */
void rp_read_description(const char *text, rp_file_info *info) {
    if (strncmp(text, START, strlen(START)) != 0)
        return;
    rp_layout *layout = &info->layout;
    double white, shift;
    bool has_type =
        strcmp(value_of(text, " type=").text, type_name(layout->eight_bit ? RP_U8 : layout->type)) == 0;
    if (has_type && rp_parse_number(value_of(text, " shift=").text, &shift) && shift >= 1 && shift <= 15)
        layout->file_shift = (int)shift;
    if (has_type && rp_parse_number(value_of(text, " white=").text, &white) && white >= 1e-12 &&
        white <= 1e12) {
        layout->white = white;
        layout->white_source = RP_WHITE_OF_SOURCE;
    }
    word size;
    snprintf(size.text, sizeof size.text, "%dx%dx%d", layout->width, layout->height, layout->channels);
    bool has_size = strcmp(value_of(text, " size=").text, size.text) == 0;
    if (has_size)
        rp_recall_row_order(layout, value_of(text, " rows=").text);
    if (layout->channels == 1 && has_size)
        for (rp_bayer bayer = RP_BAYER_NONE; bayer <= RP_BAYER_BGGR; bayer++)
            if (strcmp(value_of(text, " bayer=").text, rp_bayer_name(bayer)) == 0)
                layout->bayer = bayer;
    word kind = value_of(text, " kind=");
    layout->is_srgb = strcmp(kind.text, "srgb") == 0;
    layout->is_picture = layout->is_srgb || strcmp(kind.text, "picture") == 0;
}
