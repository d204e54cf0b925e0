#include "formats/image/codec.h"

#ifdef RP_HAVE_TIFF
#include "formats/image/tiff/stack.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

static bool starts_with(const char *text, const char *start) {
    return strncmp(text, start, strlen(start)) == 0;
}

/* What follows the key and any spaces; empty without the key. */
static const char *after(const char *text, const char *key) {
    const char *found = strstr(text, key);
    return found ? found + strlen(key) + strspn(found + strlen(key), " ") : "";
}

/* 1 in place of what is no count. */
static int64_t count_at(const char *text) {
    int64_t count = strtoll(text, NULL, 10);
    return count >= 1 && count <= INT32_MAX ? count : 1;
}

/* As ImageJ does, this passes over axes that do not fit the number of images. */
static rp_tiff_stack read_imagej(const char *text) {
    rp_tiff_stack stack = {.page_count = count_at(after(text, "\nimages=")), .axes = "CZT"};
    const char *order = after(text, "\norder=");
    if (strspn(order, "cztCZT") == 3)
        for (int i = 0; i < 3; i++)
            stack.axes[i] = (char)(order[i] & ~0x20);
    double product = 1;
    for (int i = 0; i < 3; i++) {
        char axis = stack.axes[i];
        stack.sides[i] = count_at(after(text, axis == 'C'   ? "\nchannels="
                                              : axis == 'Z' ? "\nslices="
                                                            : "\nframes="));
        product *= (double)stack.sides[i];
    }
    /* tifffile calls a plain stack's pages channels, unless it is told otherwise. */
    if (product != (double)stack.page_count ||
        (stack.sides[0] == stack.page_count && stack.axes[0] == 'C' && stack.page_count > RP_MAX_CAMERAS))
        *stack.axes = '\0';
    return stack;
}

static double samples_in_page(TIFF *tiff) {
    uint32_t width = 0, height = 0;
    uint16_t samples = 1;
    TIFFGetField(tiff, TIFFTAG_IMAGEWIDTH, &width);
    TIFFGetField(tiff, TIFFTAG_IMAGELENGTH, &height);
    TIFFGetField(tiff, TIFFTAG_SAMPLESPERPIXEL, &samples);
    return (double)width * height * samples;
}

/* tifffile states the array's shape, of which the last sides are a page's. `shape` is at its bracket. */
static rp_tiff_stack read_shape(TIFF *tiff, const char *text, const char *shape) {
    enum { MOST_SIDES = 32 };
    int64_t sides[MOST_SIDES];
    int rank = 0;
    for (shape++; rp_is_digit(*shape) && rank < MOST_SIDES; shape += strspn(shape, ", ")) {
        sides[rank++] = count_at(shape);
        shape += strspn(shape, "0123456789");
    }
    const char *axes = after(text, "\"axes\":");
    bool has_axes = *axes++ == '"' && strcspn(axes, "\"") == (size_t)rank;
    double inner = 1, page = samples_in_page(tiff), pages = 1;
    while (rank > 0 && inner < page)
        inner *= (double)sides[--rank];
    rp_tiff_stack stack = {.is_unlisted = *after(text, "\"truncated\":") == 't', .may_follow_others = true};
    for (int i = 0; i < rank; i++) {
        pages *= (double)sides[i];
        if (has_axes && rank <= RP_MOST_STACK_AXES) {
            stack.axes[rank - 1 - i] = axes[i];
            stack.sides[rank - 1 - i] = sides[i];
        }
    }
    stack.page_count = inner == page && pages <= INT32_MAX ? (int64_t)pages : 0;
    return stack;
}

/* MetaMorph's tag has an entry for each plane. */
static int64_t count_stk_planes(TIFF *tiff) {
    enum { UIC2 = 33629 };
    const TIFFField *field = TIFFFindField(tiff, UIC2, TIFF_ANY);
    uint32_t count = 0;
    if (field && TIFFFieldPassCount(field) && TIFFFieldReadCount(field) == TIFF_VARIABLE2)
        TIFFGetField(tiff, UIC2, &count, &(void *){NULL});
    return count;
}

rp_tiff_stack rp_tiff_read_stack(TIFF *tiff) {
    int64_t planes = count_stk_planes(tiff);
    if (planes > 1)
        return (rp_tiff_stack){.page_count = planes, .is_unlisted = true};
    const char *text = "";
    TIFFGetField(tiff, TIFFTAG_IMAGEDESCRIPTION, &text);
    if (starts_with(text, "ImageJ="))
        return read_imagej(text);
    const char *shape = *text == '{'                  ? after(text, "\"shape\":")
                        : starts_with(text, "shape=") ? after(text, "=")
                                                      : "";
    return *shape == '[' || *shape == '(' ? read_shape(tiff, text, shape) : (rp_tiff_stack){0};
}

/* The size of the axes with these letters, as if they were one; and in `index`, the page's place on it. */
static int64_t measure(const rp_tiff_stack *stack, const char *letters, int64_t page, int64_t *index) {
    int64_t size = 1;
    *index = 0;
    for (int i = 0; stack->axes[i]; page /= stack->sides[i++]) {
        if (strchr(letters, stack->axes[i])) {
            *index += page % stack->sides[i] * size;
            size *= stack->sides[i];
        }
    }
    return size;
}

void rp_tiff_stack_find_parts(const rp_tiff_stack *stack, rp_contents *contents) {
    if (stack->page_count < 2 || (stack->may_follow_others && contents->page_count > stack->page_count))
        return;
    int64_t channel, position, ignored;
    int64_t channels = measure(stack, "C", 0, &ignored), positions = measure(stack, "PR", 0, &ignored);
    contents->has_planes_and_times =
        measure(stack, "Z", 0, &ignored) > 1 && measure(stack, "T", 0, &ignored) > 1;
    if (channels * positions == 1 && !contents->has_planes_and_times)
        return;
    for (int64_t i = 0; i < channels * positions; i++) {
        char name[48] = "";
        int used = positions > 1 ? snprintf(name, sizeof name, "p%" PRId64, i / channels) : 0;
        if (channels > 1)
            snprintf(name + used, sizeof name - used, "%sc%" PRId64, used ? "_" : "", i % channels);
        if (!rp_add_part(contents, name))
            return;
    }
    for (int64_t page = 0; page < contents->page_count; page++) {
        measure(stack, "C", page, &channel);
        measure(stack, "PR", page, &position);
        rp_add_to_part(contents, &contents->parts[position * channels + channel], page);
    }
    for (rp_part *part = contents->parts; part < contents->parts + contents->part_count; part++)
        if ((int64_t)part->count < stack->page_count / (channels * positions))
            rp_add_to_part(contents, part, RP_LOST);
}

#endif
