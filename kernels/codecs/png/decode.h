/* Decodes a PNG's image data. The filtered samples are first put in their places in the frame, and then
 * unfiltered there. No filter mixes channels, or a sample's two bytes, so alpha can be dropped before. */
#ifndef RP_KERNELS_PNG_DECODE_H
#define RP_KERNELS_PNG_DECODE_H

#include "kernels/codecs/deflate/inflate.h"
#include "kernels/codecs/png/unfilter.h"

RP_MATHS unsigned rp_png_filtered_sample(const rp_png_plan *plan, const unsigned short *cells,
                                         unsigned index) {
    if (index >= plan->width * plan->channels)
        return 0;
    if (plan->has_alpha)
        index += plan->channels == 1 ? index : index / 3;
    cells += (rp_u64)index * plan->sample_bytes;
    return plan->sample_bytes == 2 ? (unsigned)cells[0] << 8 | cells[1] : cells[0];
}

RP_MATHS void rp_png_place_rows(const rp_codec_job *job, unsigned block) {
    if (rp_is_job_doubted(job))
        return;
    const rp_png_plan plan = *(const rp_png_plan *)job->packet;
    const unsigned first = block * plan.placed_rows, groups = rp_png_runs(&plan) * plan.channels;
    RP_BLOCK_FOR(i, rp_least(plan.placed_rows, plan.height - first) * groups) {
        const unsigned y = first + i / groups, sample = i % groups * RP_RUN;
        const unsigned short *cells = rp_png_row_cells(job, y);
        if (sample == 0 && cells[0] > RP_PNG_PAETH)
            rp_doubt_job(job);
        unsigned words[4] = {0, 0, 0, 0};
        RP_UNROLL
        for (unsigned k = 0; k < RP_RUN; k++)
            words[k / 2] |= rp_png_filtered_sample(&plan, cells + 1, sample + k) << k % 2 * 16;
        rp_store_pairs(job->pixels + (rp_u64)y * job->pitch + 2ull * sample, words);
    }
}

#endif
