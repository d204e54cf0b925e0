#include "formats/image/y4m.h"

#include "core/text.h"
#include "formats/image/pixel_format.h"
#include "formats/image/ycbcr.h"

#include <stdio.h>
#include <string.h>

typedef struct word {
    char text[64];
} word;

typedef struct header_fields {
    int64_t width, height;
    word colours, old_colours; /* the second is XYSCSS, which counts only without the first */
} header_fields;

static bool starts_with(const char *text, const char *start) {
    return strncmp(text, start, strlen(start)) == 0;
}

static word word_of(const char *text) {
    word made;
    snprintf(made.text, sizeof made.text, "%.*s", (int)strcspn(text, " "), text);
    return made;
}

static double read_rate(word ratio) {
    char *colon = strchr(ratio.text, ':');
    int64_t frames, seconds;
    if (!colon)
        return 0;
    *colon = '\0';
    bool is_stated = rp_parse_integer(ratio.text, &frames) && rp_parse_integer(colon + 1, &seconds) &&
                     frames > 0 && seconds > 0;
    return is_stated ? (double)frames / (double)seconds : 0;
}

static void read_field(const char *field, header_fields *fields, rp_y4m *y4m) {
    word value = word_of(field + 1);
    int64_t *side = *field == 'W' ? &fields->width : *field == 'H' ? &fields->height : NULL;
    if (side && !rp_parse_integer(value.text, side))
        *side = 0;
    else if (*field == 'F')
        y4m->rate = read_rate(value);
    else if (*field == 'C')
        fields->colours = value;
    else if (starts_with(field, "XYSCSS="))
        fields->old_colours = word_of(field + strlen("XYSCSS="));
    else if (starts_with(field, "XCOLORRANGE="))
        y4m->is_full_range = strcmp(value.text, "COLORRANGE=FULL") == 0;
}

/* As in mono, mono12, 420jpeg or 422p10. */
static int read_colours(const char *name, rp_y4m *y4m, int *channels, rp_error *error) {
    bool is_mono = starts_with(name, "mono");
    y4m->halves_height = starts_with(name, "420");
    y4m->halves_width = y4m->halves_height || starts_with(name, "422");
    *channels = is_mono ? 1 : 3;
    const char *rest = is_mono ? name + 4 : y4m->halves_width || starts_with(name, "444") ? name + 3 : NULL;
    int64_t bits = 0;
    if (rest && (!*rest || rp_choice_index("jpeg|mpeg2|paldv", rest) >= 0))
        bits = 8;
    else if (rest && !rp_parse_integer(rest + (rp_lower(*rest) == 'p'), &bits))
        bits = 0;
    if (bits < 8 || bits > 16)
        return rp_fail(error, RP_ERROR_UNSUPPORTED,
                       "Y4M frames of the kind '%s' cannot be read; write mono, 420, 422 or 444, as with "
                       "ffmpeg's -pix_fmt yuv444p",
                       name);
    y4m->bits = (int)bits;
    return RP_OK;
}

static size_t sample_bytes(const rp_y4m *y4m) {
    return y4m->bits > 8 ? 2 : 1;
}

static size_t chroma_row_bytes(const rp_y4m *y4m) {
    return sample_bytes(y4m) * rp_divide_up(y4m->layout.width, 1 + y4m->halves_width);
}

static size_t chroma_plane_bytes(const rp_y4m *y4m) {
    return chroma_row_bytes(y4m) * rp_divide_up(y4m->layout.height, 1 + y4m->halves_height);
}

int rp_y4m_read_header(const char *line, rp_y4m *y4m, rp_error *error) {
    header_fields fields = {.old_colours = {"420"}};
    *y4m = (rp_y4m){0};
    for (const char *space = strchr(line, ' '); space && space[1]; space = strchr(space + 1, ' '))
        read_field(space + 1, &fields, y4m);
    if (fields.width < 1 || fields.height < 1)
        return rp_fail(error, RP_ERROR_DATA, "the Y4M header states no size, as W640 H480 would");
    int channels;
    RP_TRY(read_colours(*fields.colours.text ? fields.colours.text : fields.old_colours.text, y4m, &channels,
                        error));
    RP_TRY(rp_check_size(fields.width, fields.height, channels, error));
    y4m->layout =
        rp_layout_of_counts((int)fields.width, (int)fields.height, channels, y4m->bits, RP_BAYER_NONE);
    y4m->frame_bytes =
        sample_bytes(y4m) * fields.width * fields.height + (channels - 1) * chroma_plane_bytes(y4m);
    return RP_OK;
}

int rp_y4m_read_marker(const rp_y4m *y4m, const char *line, rp_error *error) {
    if (strcmp(word_of(line).text, "FRAME") == 0)
        return RP_OK;
    if (!starts_with(line, RP_Y4M_SIGNATURE))
        return rp_fail(
            error, RP_ERROR_DATA,
            "it does not begin with FRAME, so the stream is damaged, or its writer prints into it");
    rp_y4m other;
    RP_TRY(rp_y4m_read_header(line, &other, error));
    if (!rp_layout_equal(&other.layout, &y4m->layout) || other.halves_width != y4m->halves_width ||
        other.halves_height != y4m->halves_height || other.is_full_range != y4m->is_full_range)
        return rp_fail(error, RP_ERROR_DATA,
                       "a stream of other frames begins here; give it in a run of its own");
    return RP_AGAIN;
}

rp_coding rp_y4m_packet(const rp_y4m *y4m) {
    if (y4m->bits > 8 || (y4m->layout.channels > 1 && !y4m->halves_width))
        return RP_PIXELS;
    if (y4m->layout.channels == 1)
        return RP_PLAIN_BYTES;
    return RP_CHROMA_PLANES | RP_VIDEO_ROUNDING | (y4m->halves_height ? RP_HALF_HEIGHT : 0) |
           (y4m->is_full_range ? RP_FULL_RANGE : 0);
}

void rp_y4m_unpack(const rp_y4m *y4m, const uint8_t *frame, const rp_image *into) {
    const rp_layout *layout = &y4m->layout;
    bool is_deep = y4m->bits > 8;
    size_t row_bytes = sample_bytes(y4m) * layout->width;
    if (into->layout.coding) {
        rp_copy_planes((const uint8_t *[]){frame, frame + layout->height * row_bytes},
                       (size_t[]){row_bytes, chroma_row_bytes(y4m)}, into);
        return;
    }
    /* Y4M names no matrix, so it is BT.601's, as for any video without a tag. */
    rp_colour_weights weights = rp_weigh_colours(0.299, 0.114, y4m->bits, y4m->is_full_range);
    rp_row_kind kind = y4m->halves_width ? (is_deep ? RP_WORDS_HALF_CHROMA : RP_BYTES_HALF_CHROMA)
                                         : (is_deep ? RP_WORDS_FULL_CHROMA : RP_BYTES_FULL_CHROMA);
    for (int y = 0; y < layout->height; y++) {
        const uint8_t *luma = frame + y * row_bytes;
        if (layout->channels == 1) {
            (is_deep ? rp_unpack_u16le : rp_unpack_u8)(luma, rp_image_row(into, y), layout->width);
            continue;
        }
        const uint8_t *u =
            frame + layout->height * row_bytes + (y >> y4m->halves_height) * chroma_row_bytes(y4m);
        rp_convert_row(&weights, kind, (const void *[]){luma, u, u + chroma_plane_bytes(y4m)},
                       rp_image_row(into, y), layout->width);
    }
}
