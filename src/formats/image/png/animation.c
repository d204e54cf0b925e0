#include "formats/image/png/animation.h"

#include "formats/image/png/chunks.h"
#include "formats/image/png/frames.h"

#include <png.h>
#include <stdlib.h>
#include <string.h>
#include <zlib.h>

/* Frames are read in any order, so each paints all that it builds on. */
enum { MOST_EARLIER_FRAMES = 1000 };

typedef struct painter {
    const rp_reader *reader;
    rp_error *error;
    rp_text header; /* the signature, and the chunks that say how samples are stored */
    bool has_alpha;
    rp_png_patch *patches;
    rp_image canvas, patch; /* with alpha as their last channel */
    rp_text still;          /* the current patch, as a PNG of its own */
    size_t used;            /* of that, by libpng */
} painter;

static int fail_damaged(const painter *self, const char *cause) {
    return rp_fail(self->error, RP_ERROR_DATA, "damaged PNG: %s", cause);
}

static bool is_named(const rp_png_cursor *chunk, const char *name) {
    return strcmp(chunk->name, name) == 0;
}

/* Appends the whole chunk, once its checksum has been found right. */
static int copy_chunk(const painter *self, const rp_png_cursor *chunk, rp_text *to) {
    if (chunk->end > self->reader->file.st_size)
        return rp_fail_read(0, self->error);
    size_t size = chunk->end - chunk->offset;
    rp_text_add_zeros(to, size);
    if (to->failed)
        return rp_fail_memory(self->error);
    uint8_t *bytes = (uint8_t *)to->data + to->length - size;
    RP_TRY(rp_read_exactly(fileno(self->reader->stream), chunk->offset, bytes, size, self->error));
    bool is_sound = crc32_z(0, bytes + 4, size - 8) == png_get_uint_32(bytes + size - RP_PNG_CHUNK_TAIL);
    return is_sound ? RP_OK : fail_damaged(self, "a chunk's checksum is wrong");
}

static int read_header(painter *self) {
    rp_png_cursor chunk = {.end = self->reader->place.offset + RP_PNG_SIGNATURE_BYTES};
    rp_text_add(&self->header, RP_PNG_SIGNATURE, RP_PNG_SIGNATURE_BYTES);
    while (rp_png_next_chunk(fileno(self->reader->stream), &chunk) && !is_named(&chunk, "IDAT")) {
        self->has_alpha |= rp_png_shows_alpha(&chunk);
        if (is_named(&chunk, "IHDR") || is_named(&chunk, "PLTE") || is_named(&chunk, "tRNS"))
            RP_TRY(copy_chunk(self, &chunk, &self->header));
    }
    return self->header.length > RP_PNG_SIGNATURE_BYTES ? RP_OK : rp_fail_read(0, self->error);
}

static int find_patches(painter *self) {
    const rp_page_place *place = &self->reader->place;
    const rp_layout *layout = &self->reader->info.layout;
    rp_png_cursor chunk = {.end = place->start ? place->start : place->offset + RP_PNG_SIGNATURE_BYTES};
    for (int64_t count = 0; count <= place->index;) {
        if (!rp_png_next_chunk(fileno(self->reader->stream), &chunk) || is_named(&chunk, "IEND"))
            return rp_fail_read(0, self->error);
        if (!is_named(&chunk, "fcTL"))
            continue;
        self->still.length = 0;
        RP_TRY(copy_chunk(self, &chunk, &self->still));
        rp_png_patch patch = self->patches[count++] = rp_png_read_patch(&chunk, self->has_alpha);
        if (chunk.length != sizeof chunk.data || (int64_t)patch.x + patch.width > layout->width ||
            (int64_t)patch.y + patch.height > layout->height)
            return fail_damaged(self, "a frame lies outside the image");
    }
    return RP_OK;
}

/* An fdAT chunk is an IDAT chunk with a number before its data. The checksums are left as they were. */
static int make_still(painter *self, const rp_png_patch *patch) {
    rp_text *still = &self->still;
    still->length = self->used = 0;
    rp_text_add(still, self->header.data, self->header.length);
    rp_png_cursor chunk = {.end = patch->offset};
    int descriptor = fileno(self->reader->stream);
    rp_png_next_chunk(descriptor, &chunk);
    while (rp_png_next_chunk(descriptor, &chunk) && !is_named(&chunk, "fcTL") && !is_named(&chunk, "IEND")) {
        bool is_numbered = is_named(&chunk, "fdAT") && chunk.length >= 4;
        if (!is_numbered && !is_named(&chunk, "IDAT"))
            continue;
        size_t start = still->length;
        RP_TRY(copy_chunk(self, &chunk, still));
        if (is_numbered) {
            uint8_t *head = (uint8_t *)still->data + start;
            png_save_uint_32(head, chunk.length - 4);
            memcpy(head + 4, (char[]){'I', 'D', 'A', 'T'}, 4);
            memmove(head + RP_PNG_CHUNK_HEAD, head + RP_PNG_CHUNK_HEAD + 4, chunk.length);
            still->length -= 4;
        }
    }
    rp_text_add(still, RP_PNG_LAST_CHUNK, sizeof RP_PNG_LAST_CHUNK - 1);
    if (still->failed)
        return rp_fail_memory(self->error);
    uint8_t *size = (uint8_t *)still->data + RP_PNG_SIGNATURE_BYTES + RP_PNG_CHUNK_HEAD;
    png_save_uint_32(size, patch->width);
    png_save_uint_32(size + 4, patch->height);
    return RP_OK;
}

static void on_error(png_structp png, const char *message) {
    fail_damaged(png_get_error_ptr(png), message);
    png_longjmp(png, 1);
}

static void ignore_warning(png_structp png, const char *message) {
    (void)png, (void)message;
}

static void take_bytes(png_structp png, png_bytep bytes, size_t size) {
    painter *self = png_get_io_ptr(png);
    if (size > self->still.length - self->used)
        png_error(png, "a frame's data is missing");
    memcpy(bytes, self->still.data + self->used, size);
    self->used += size;
}

/* A sample of 8 bits comes out with its byte twice. */
static int decode_still(painter *self, png_structp png, png_infop info) {
    if (setjmp(png_jmpbuf(png)))
        return RP_ERROR_DATA;
    png_set_read_fn(png, self, take_bytes);
    png_set_crc_action(png, PNG_CRC_QUIET_USE, PNG_CRC_QUIET_USE);
    png_read_info(png, info);
    png_set_expand_16(png);
    png_set_add_alpha(png, UINT16_MAX, PNG_FILLER_AFTER);
    png_set_swap(png);
    int passes = png_set_interlace_handling(png);
    png_read_update_info(png, info);
    if (png_get_rowbytes(png, info) !=
        (size_t)png_get_image_width(png, info) * self->patch.layout.channels * 2)
        png_error(png, "its rows do not match its header");
    for (int pass = 0; pass < passes; pass++)
        for (int y = 0; y < (int)png_get_image_height(png, info); y++)
            png_read_row(png, rp_image_row(&self->patch, y), NULL);
    return RP_OK;
}

static void blend_row(const uint16_t *over, uint16_t *under, size_t width, int colours) {
    for (; width--; over += colours + 1, under += colours + 1) {
        double cover = over[colours], rest = under[colours] * (1 - cover / UINT16_MAX);
        if (cover == 0)
            continue;
        for (int i = 0; i < colours; i++)
            under[i] = (uint16_t)((over[i] * cover + under[i] * rest) / (cover + rest) + 0.5);
        under[colours] = (uint16_t)(cover + rest + 0.5);
    }
}

static int paint(painter *self, const rp_png_patch *patch, bool clears) {
    if (!clears) {
        RP_TRY(make_still(self, patch));
        png_structp png = png_create_read_struct(PNG_LIBPNG_VER_STRING, self, on_error, ignore_warning);
        png_infop info = png_create_info_struct(png);
        int status = info ? decode_still(self, png, info) : rp_fail_memory(self->error);
        png_destroy_read_struct(&png, &info, NULL);
        RP_TRY(status);
    }
    size_t channels = self->canvas.layout.channels, bytes = patch->width * channels * sizeof(uint16_t);
    for (int y = 0; y < (int)patch->height; y++) {
        uint16_t *row = (uint16_t *)rp_image_row(&self->canvas, (int)patch->y + y) + patch->x * channels;
        if (clears)
            memset(row, 0, bytes);
        else if (patch->blends)
            blend_row(rp_image_row(&self->patch, y), row, patch->width, (int)channels - 1);
        else
            memcpy(row, rp_image_row(&self->patch, y), bytes);
    }
    return RP_OK;
}

static bool hides(const rp_png_patch *top, const rp_png_patch *other) {
    return !top->blends && top->x <= other->x && top->y <= other->y &&
           top->x + top->width >= other->x + other->width && top->y + top->height >= other->y + other->height;
}

static int paint_all(painter *self, const rp_image *into) {
    RP_TRY(read_header(self));
    RP_TRY(find_patches(self));
    rp_layout layout = into->layout;
    layout.channels++;
    RP_TRY(rp_image_allocate(&self->canvas, &layout, self->error));
    RP_TRY(rp_image_allocate_unset(&self->patch, &layout, self->error));
    const rp_png_patch *last = &self->patches[self->reader->place.index];
    for (const rp_png_patch *patch = self->patches; patch < last; patch++)
        if (patch->afterwards != RP_PNG_IS_UNDONE && !hides(last, patch))
            RP_TRY(paint(self, patch, patch->afterwards == RP_PNG_IS_CLEARED));
    RP_TRY(paint(self, last, false));
    bool is_wide = self->reader->info.stored_bits > 8;
    for (int y = 0; y < layout.height; y++) {
        const uint16_t *from = rp_image_row(&self->canvas, y);
        uint16_t *to = rp_image_row(into, y);
        for (int x = 0; x < layout.width; x++, from++)
            for (int i = 1; i < layout.channels; i++, from++)
                *to++ = is_wide ? *from : (*from + 128) / 257;
    }
    return RP_OK;
}

int rp_png_read_animated(const rp_reader *reader, const rp_image *into, rp_error *error) {
    if (reader->place.index > MOST_EARLIER_FRAMES)
        return rp_fail(error, RP_ERROR_UNSUPPORTED,
                       "this frame of the animation builds on more than %d others; extract them, for example "
                       "with ffmpeg",
                       MOST_EARLIER_FRAMES);
    painter self = {reader, error, .patches = calloc(reader->place.index + 1, sizeof *self.patches)};
    int status = self.patches ? paint_all(&self, into) : rp_fail_memory(error);
    rp_image_free(&self.canvas);
    rp_image_free(&self.patch);
    free(self.patches);
    free(self.header.data);
    free(self.still.data);
    return status;
}
