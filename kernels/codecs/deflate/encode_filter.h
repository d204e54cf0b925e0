/* Takes from each sample the one a pixel before, and sums the bytes for Adler-32. PNG's Sub filter does it
 * byte by byte, after a byte that names it; TIFF's predictor takes whole samples. */
#ifndef RP_KERNELS_DEFLATE_ENCODE_FILTER_H
#define RP_KERNELS_DEFLATE_ENCODE_FILTER_H

#include "kernels/codecs/deflate/encode_job.h"

RP_MATHS unsigned rp_filtered_byte(const rp_deflate_task *task, const unsigned char *row, unsigned column) {
    enum { SUB = 1 };
    unsigned step = task->pixel_bytes;
    if (task->is_png) {
        if (column == 0)
            return SUB;
        column = (column - 1) ^ (task->sample_bytes - 1); /* the high byte comes first */
    } else if (task->sample_bytes == 2) {
        const unsigned char *sample = row + (column & ~1u);
        unsigned left = column < step ? 0 : *(const unsigned short *)(sample - step);
        return (*(const unsigned short *)sample - left) >> column % 2 * 8 & 255;
    }
    return (row[column] - (column < step ? 0 : row[column - step])) & 255;
}

RP_MATHS void rp_deflate_filter(const rp_codec_job *job, unsigned block) {
    const rp_segment_view at = rp_view_segment(job, block);
    const rp_deflate_task task = *at.task;
    const unsigned pitch = job->pitch;
    const unsigned char *first_row =
        (const unsigned char *)job->pixels + (rp_u64)at.strip * task.strip_rows * pitch;
    unsigned sum = 0;
    rp_u64 weighted = 0;
    RP_BLOCK_FOR(i, (at.end - at.start + 3) / 4) {
        unsigned place = at.start + 4 * i, y = place / task.row_bytes, column = place - y * task.row_bytes;
        const unsigned char *row = first_row + (rp_u64)y * pitch;
        unsigned word = 0, own_sum = 0, late = 0;
        RP_UNROLL
        for (unsigned k = 0; k < 4; k++) {
            unsigned byte = place + k < at.end ? rp_filtered_byte(&task, row, column) : 0;
            word |= byte << 8 * k;
            own_sum += byte;
            late += k * byte;
            if (++column == task.row_bytes)
                column = 0, row += pitch;
        }
        *(unsigned *)(at.filtered + place) = word;
        sum += own_sum;
        weighted += (rp_u64)own_sum * (at.strip_bytes - place) - late;
    }
    rp_u64 all = rp_block_sum(sum), all_weighted = rp_block_sum(weighted);
    if (RP_THREAD == 0) {
        rp_atomic_add(&at.sums->bytes, all);
        rp_atomic_add(&at.sums->weighted_bytes, all_weighted % RP_ADLER_MODULUS);
    }
}

RP_MATHS unsigned rp_adler_of_strip(const rp_segment_view *at) {
    return (unsigned)((at->sums->weighted_bytes + at->strip_bytes) % RP_ADLER_MODULUS << 16 |
                      (at->sums->bytes + 1) % RP_ADLER_MODULUS);
}

#endif
