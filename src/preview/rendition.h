/* An image, or a part of it, as 8-bit samples for a screen. */
#ifndef RP_PREVIEW_RENDITION_H
#define RP_PREVIEW_RENDITION_H

#include "core/image.h"

enum { RP_HISTOGRAM_BINS = 64 };

/* The part that both cover; its width is 0 if there is none. */
rp_rect rp_rect_overlap(rp_rect a, rp_rect b);

typedef struct rp_rendition {
    rp_rect source;              /* in the image's pixels */
    int step;                    /* each pixel here stands for a cell of step x step there */
    int width, height, channels; /* grey or RGB */
    uint8_t *samples;            /* white is 255; rows are not padded */
    uint8_t *saturated;        /* per pixel: whether any sample of its cell, in any channel, reaches white */
    int64_t saturated_samples; /* exactly, in all of `source` */
} rp_rendition;

/* `source` must lie within the image. False if memory is short. */
bool rp_rendition_take(rp_rendition *picture, const rp_image *image, rp_rect source, int step);
void rp_rendition_free(rp_rendition *picture); /* a zeroed picture is allowed */

void rp_rendition_histogram(const rp_rendition *picture, int channel, int bins[RP_HISTOGRAM_BINS]);

typedef struct rp_rendition_style {
    bool overlay;  /* paint the saturated pixels */
    bool close_up; /* it will be shown pixel for pixel, not shrunk */
} rp_rendition_style;

/* `part` is in the picture's own pixels. The JPEG is to be freed, and is NULL if memory is short. */
uint8_t *rp_rendition_encode(const rp_rendition *picture, rp_rect part, rp_rendition_style style,
                             size_t *size);

#endif
