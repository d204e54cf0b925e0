/* Makes pixels of the planes, with libjpeg's interpolation of chroma, its colour matrix and their rounding.
 */
#ifndef RP_KERNELS_CODECS_JPEG_DECODE_PIXELS_H
#define RP_KERNELS_CODECS_JPEG_DECODE_PIXELS_H

#include "kernels/codecs/jpeg/decode_squares.h"

enum { RP_JPEG_PIXEL_RUNS = 1024 }; /* of a block */

RP_MATHS const unsigned char *rp_jpeg_row(const rp_codec_job *job, const rp_jpeg_plane *plane, unsigned y) {
    return job->work + plane->offset + (rp_u64)y * plane->pitch;
}

RP_MATHS void rp_jpeg_load_run(const unsigned char *from, int run[RP_RUN]) {
    const rp_u64 bytes = *(const rp_u64 *)from;
    RP_UNROLL
    for (int i = 0; i < RP_RUN; i++)
        run[i] = (int)(bytes >> 8 * i & 255);
}

/* Each pixel takes three parts of the nearest column and one of the next, which `near` and `far` give in the
 * same shares. The plane's last column stands for those beyond it. */
RP_MATHS void rp_jpeg_widen(const unsigned char *near, const unsigned char *far, unsigned x, unsigned last,
                            bool is_smooth_y, int run[RP_RUN]) {
    const unsigned left = x ? x - 1 : 0, right = rp_least(x + 4, last);
    const unsigned nears = *(const unsigned *)(near + x), fars = *(const unsigned *)(far + x);
    int columns[6];
    columns[0] = 3 * near[left] + far[left];
    columns[5] = 3 * near[right] + far[right];
    RP_UNROLL
    for (unsigned i = 0; i < 4; i++)
        columns[i + 1] =
            x + i > last ? columns[5] : (int)(3 * (nears >> 8 * i & 255) + (fars >> 8 * i & 255));
    RP_UNROLL
    for (int i = 0; i < RP_RUN; i++) {
        const int bias = i % 2 ? 8 - is_smooth_y : is_smooth_y ? 8 : 4;
        run[i] = (3 * columns[i / 2 + 1] + columns[i / 2 + i % 2 * 2] + bias) >> 4;
    }
}

/* The second or third plane, for the pixels from (x, y) on. */
RP_MATHS void rp_jpeg_upsample(const rp_codec_job *job, const rp_jpeg_plane *plane, unsigned x, unsigned y,
                               int run[RP_RUN]) {
    const rp_jpeg_frame *frame = rp_jpeg_frame_of(job);
    const unsigned row = y >> frame->shift_y;
    const unsigned other = !frame->smooth_y ? row
                           : y % 2          ? rp_least(row + 1, plane->height - 1)
                                            : rp_most(row, 1) - 1;
    const unsigned char *near = rp_jpeg_row(job, plane, row), *far = rp_jpeg_row(job, plane, other);
    if (frame->smooth_x) {
        rp_jpeg_widen(near, far, x / 2, plane->width - 1, frame->smooth_y, run);
    } else if (frame->shift_x) {
        RP_UNROLL
        for (unsigned i = 0; i < RP_RUN; i++)
            run[i] = near[(x + i) >> frame->shift_x];
    } else {
        rp_jpeg_load_run(near + x, run);
        if (!frame->smooth_y)
            return;
        int fars[RP_RUN];
        rp_jpeg_load_run(far + x, fars);
        RP_UNROLL
        for (int i = 0; i < RP_RUN; i++)
            run[i] = (3 * run[i] + fars[i] + 1 + (int)(y % 2)) >> 2;
    }
}

/* Stores `count` of the first `whole` samples. */
RP_MATHS void rp_jpeg_store(char *to, const unsigned *samples, unsigned whole, unsigned count) {
    if (count < whole) {
        RP_UNROLL
        for (unsigned i = 0; i < whole; i++)
            if (i < count)
                ((unsigned short *)to)[i] = (unsigned short)samples[i];
        return;
    }
    RP_UNROLL
    for (unsigned i = 0; i < whole; i += RP_RUN, to += 16) {
        unsigned words[4];
        RP_UNROLL
        for (unsigned k = 0; k < 4; k++)
            words[k] = samples[i + 2 * k] + (samples[i + 2 * k + 1] << 16);
        rp_store_pairs(to, words);
    }
}

RP_MATHS void rp_jpeg_pixel_run(const rp_codec_job *job, unsigned x, unsigned y) {
    const rp_jpeg_frame *frame = rp_jpeg_frame_of(job);
    const unsigned count = frame->width - x;
    char *row = job->pixels + (rp_u64)y * job->pitch;
    int runs[3][RP_RUN];
    rp_jpeg_load_run(rp_jpeg_row(job, frame->planes, y) + x, runs[0]);
    if (frame->channels == 1) {
        rp_jpeg_store(row + (rp_u64)x * 2, (const unsigned *)runs[0], RP_RUN, count);
        return;
    }
    RP_UNROLL
    for (int plane = 1; plane < 3; plane++)
        rp_jpeg_upsample(job, frame->planes + (frame->plane_count == 1 ? 0 : plane), x, y, runs[plane]);
    unsigned samples[3 * RP_RUN];
    RP_UNROLL
    for (unsigned i = 0; i < 3 * RP_RUN; i++)
        samples[i] = (unsigned)runs[i % 3][i / 3];
    if (frame->is_ycbcr) {
        RP_UNROLL
        for (unsigned i = 0; i < 3 * RP_RUN; i += 3) {
            const int luma = runs[0][i / 3] * 65536 + 32768, blue = runs[1][i / 3] - 128,
                      red = runs[2][i / 3] - 128;
            samples[i] = rp_jpeg_to_byte((luma + 91881 * red) >> 16);
            samples[i + 1] = rp_jpeg_to_byte((luma - 22554 * blue - 46802 * red) >> 16);
            samples[i + 2] = rp_jpeg_to_byte((luma + 116130 * blue) >> 16);
        }
    }
    rp_jpeg_store(row + (rp_u64)x * 6, samples, 3 * RP_RUN, 3 * count);
}

RP_MATHS void rp_jpeg_pixels(const rp_codec_job *job, unsigned block) {
    const rp_jpeg_frame *frame = rp_jpeg_frame_of(job);
    const unsigned across = (frame->width + RP_RUN - 1) / RP_RUN, first = block * RP_JPEG_PIXEL_RUNS;
    if (job->verdict->doubts)
        return;
    RP_BLOCK_FOR(i, rp_least(RP_JPEG_PIXEL_RUNS, across * frame->height - first))
    rp_jpeg_pixel_run(job, (first + i) % across * RP_RUN, (first + i) / across);
}

#endif
