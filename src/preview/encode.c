/* Pictures as JPEG in memory, with the saturation overlay painted in. */
#include "preview/rendition.h"

#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <jpeglib.h> /* needs stdio.h first */

enum { OVERVIEW_QUALITY = 85, CLOSE_UP_QUALITY = 93 };

static const uint8_t overlay_colour[3] = {255, 0, 160};

typedef struct encoding {
    struct jpeg_compress_struct encoder;
    struct jpeg_error_mgr handlers;
    jmp_buf escape;
    uint8_t row[];
} encoding;

static void escape(j_common_ptr library) {
    longjmp(((encoding *)library->client_data)->escape, 1);
}

/* Spots are widened by `margin` all round, so that they still show when a browser shrinks the picture. */
static void paint_overlay(const rp_rendition *picture, rp_rect part, int y, int margin, uint8_t *row) {
    rp_rect near = rp_rect_overlap(part, (rp_rect){part.x, y - margin, part.width, 1 + 2 * margin});
    for (int from = near.y; from < near.y + near.height; from++) {
        const uint8_t *saturated = picture->saturated + (size_t)from * picture->width + part.x;
        for (int x = 0; x < part.width; x++)
            for (int to = x - margin; saturated[x] && to <= x + margin; to++)
                if (to >= 0 && to < part.width)
                    memcpy(row + (size_t)to * 3, overlay_colour, sizeof overlay_colour);
    }
}

static void expand_row(const rp_rendition *picture, rp_rect part, int y, uint8_t *row) {
    const uint8_t *samples = picture->samples + ((size_t)y * picture->width + part.x) * picture->channels;
    if (picture->channels == 3)
        memcpy(row, samples, (size_t)part.width * 3);
    else
        for (size_t x = 0; x < (size_t)part.width; x++)
            memset(row + x * 3, samples[x], 3);
}

static bool compress(encoding *job, const rp_rendition *picture, rp_rect part, rp_rendition_style style,
                     FILE *output) {
    j_compress_ptr encoder = &job->encoder;
    encoder->client_data = job;
    encoder->err = jpeg_std_error(&job->handlers);
    job->handlers.error_exit = escape;
    if (setjmp(job->escape))
        return false;
    jpeg_create_compress(encoder);
    jpeg_stdio_dest(encoder, output);
    encoder->image_width = part.width;
    encoder->image_height = part.height;
    encoder->input_components = 3;
    encoder->in_color_space = JCS_RGB;
    jpeg_set_defaults(encoder);
    jpeg_set_quality(encoder, style.close_up ? CLOSE_UP_QUALITY : OVERVIEW_QUALITY, TRUE);
    /* Colour at half resolution would wash out a single painted pixel. */
    encoder->comp_info[0].h_samp_factor = encoder->comp_info[0].v_samp_factor = 1;
    jpeg_start_compress(encoder, TRUE);
    for (int y = part.y; y < part.y + part.height; y++) {
        expand_row(picture, part, y, job->row);
        if (style.overlay && picture->saturated_samples)
            paint_overlay(picture, part, y, style.close_up ? 0 : 1, job->row);
        jpeg_write_scanlines(encoder, &(JSAMPROW){job->row}, 1);
    }
    jpeg_finish_compress(encoder);
    return true;
}

uint8_t *rp_rendition_encode(const rp_rendition *picture, rp_rect part, rp_rendition_style style,
                             size_t *size) {
    char *bytes = NULL;
    encoding *job = calloc(1, sizeof *job + (size_t)part.width * 3);
    FILE *output = job ? open_memstream(&bytes, size) : NULL;
    bool done = false;
    if (output) {
        done = compress(job, picture, part, style, output);
        jpeg_destroy_compress(&job->encoder);
        done &= fclose(output) == 0;
    }
    free(job);
    if (done)
        return (uint8_t *)bytes;
    free(bytes);
    return NULL;
}
