/* With each stretch's entry known, checks its codes and marks where each square lies. */
#ifndef RP_KERNELS_CODECS_JPEG_DECODE_MARKS_H
#define RP_KERNELS_CODECS_JPEG_DECODE_MARKS_H

#include "kernels/codecs/jpeg/decode_paths.h"
#include "kernels/codecs/jpeg/sums.h"

RP_MATHS void rp_jpeg_sum_squares(const rp_codec_job *job, unsigned block) {
    (void)block;
    const rp_jpeg_frame *frame = rp_jpeg_frame_of(job);
    rp_jpeg_sum_before(&rp_jpeg_paths(job)->squares, sizeof(rp_jpeg_path) / sizeof(unsigned),
                       frame->stretch_count, (unsigned *)(job->work + frame->squares_before));
}

/* Marks the squares from `square` until `last`. False if a code is bad, or the data ends before they do. */
RP_MATHS bool rp_jpeg_mark_squares(const rp_codec_job *job, const rp_jpeg_table *tables, unsigned stretch,
                                   unsigned square, unsigned last, unsigned end) {
    const rp_jpeg_frame *frame = rp_jpeg_frame_of(job);
    const rp_jpeg_stretch *stretches = rp_jpeg_stretches(job);
    const unsigned order = frame->pairs_in_mcu, planes = frame->planes_in_mcu,
                   mcu_squares = frame->mcu_squares;
    const unsigned start = stretches[stretch].start;
    rp_jpeg_mark *marks = (rp_jpeg_mark *)(job->work + frame->marks);
    rp_jpeg_bits bits = rp_jpeg_bits_at(job, rp_jpeg_entry(stretches, rp_jpeg_paths(job), stretch));
    unsigned in_mcu = square % mcu_squares, coefficient = 0, longest_step = 0, sums[3] = {0, 0, 0};
    while ((square < last) & (bits.position <= end)) {
        const unsigned table = 2 * (order >> 2 * in_mcu & 3) + (coefficient != 0);
        const unsigned window = rp_jpeg_peek(&bits);
        const unsigned symbol = rp_jpeg_look_up(tables + table, window);
        rp_jpeg_skip(&bits, RP_JPEG_BITS(symbol));
        if (!coefficient) {
            const unsigned plane = planes >> 2 * in_mcu & 3;
            const unsigned dc = (plane == 0   ? sums[0]
                                 : plane == 1 ? sums[1]
                                              : sums[2]) +
                                rp_jpeg_value(symbol, window);
            RP_UNROLL
            for (unsigned i = 0; i < 3; i++)
                sums[i] = plane == i ? dc : sums[i];
            rp_jpeg_mark mark = {stretch, (unsigned short)(bits.position - start), (unsigned short)dc};
            marks[square] = mark;
        }
        longest_step = rp_most(longest_step, RP_JPEG_STEP(symbol));
        coefficient += RP_JPEG_STEP(symbol);
        square += coefficient >= 64;
        in_mcu += coefficient >= 64;
        in_mcu = in_mcu == mcu_squares ? 0 : in_mcu;
        coefficient = coefficient >= 64 ? 0 : coefficient;
    }
    RP_UNROLL
    for (unsigned i = 0; i < 3; i++)
        rp_jpeg_dc_sums(job, i)[stretch] = sums[i];
    return bits.position <= end && longest_step != RP_JPEG_BAD_STEP;
}

/* What follows an interval's last square is passed over, as libjpeg does. */
RP_MATHS bool rp_jpeg_mark_stretch(const rp_codec_job *job, const rp_jpeg_table *tables, unsigned index) {
    const rp_jpeg_frame *frame = rp_jpeg_frame_of(job);
    const rp_jpeg_stretch *stretches = rp_jpeg_stretches(job);
    const rp_jpeg_path *paths = rp_jpeg_paths(job);
    const unsigned *before = (const unsigned *)(job->work + frame->squares_before);
    const unsigned interval = stretches[index].interval, first = interval * frame->interval_squares;
    const unsigned square = first + before[index] - before[rp_jpeg_first_stretch(job, interval)];
    const unsigned interval_last = rp_least(first + frame->interval_squares, frame->squares);
    const unsigned last = rp_jpeg_starts_interval(stretches, index + 1)
                              ? interval_last
                              : rp_least(interval_last, square + paths[index].squares);
    const unsigned end = stretches[rp_jpeg_first_stretch(job, interval + 1)].start;
    const bool is_sound = rp_jpeg_mark_squares(job, tables, index, square, last, end);
    return square >= interval_last || (is_sound && !rp_jpeg_is_unsettled(stretches, paths, index));
}

RP_MATHS void rp_jpeg_mark_group(const rp_codec_job *job, unsigned block) {
    RP_SHARED rp_jpeg_table tables[6];
    rp_jpeg_load_tables(job, 0, rp_jpeg_frame_of(job)->table_count, tables);
    RP_BLOCK_FOR(i, rp_jpeg_group_size(job, block)) {
        if (!rp_jpeg_mark_stretch(job, tables, block * RP_JPEG_GROUP + i))
            rp_jpeg_doubt(job);
    }
}

/* A block for each plane. */
RP_MATHS void rp_jpeg_sum_dc(const rp_codec_job *job, unsigned block) {
    unsigned *sums = rp_jpeg_dc_sums(job, block);
    rp_jpeg_sum_before(sums, 1, rp_jpeg_frame_of(job)->stretch_count, sums);
}

#endif
