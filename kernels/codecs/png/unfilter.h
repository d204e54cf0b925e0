/* Undoes PNG's filters in place, as a wavefront. A block takes a band of rows, a thread for each. In a step,
 * each thread does a run of 8 pixels, one run behind the row above. A band whose first row is predicted from
 * above follows the band before it in the same way, some runs at a time. */
#ifndef RP_KERNELS_PNG_UNFILTER_H
#define RP_KERNELS_PNG_UNFILTER_H

#include "kernels/codecs/deflate/inflate_threads.h"
#include "kernels/codecs/png/decode_plan.h"
#include "kernels/codecs/png/unfilter_run.h"

enum {
    RP_PNG_RUN_WORDS = 3 * RP_RUN / 2, /* at most */
    RP_PNG_HANDED_RUNS = 16,           /* from one band to the next, at a time */
};

#ifdef __CUDACC__
#define rp_png_fence __threadfence
#define rp_png_pause() __nanosleep(100)
#else
#define rp_png_fence() ((void)0)
#define rp_png_pause() ((void)0)
#endif

/* In shared memory. */
typedef struct rp_png_front {
    unsigned made[2][RP_PNG_BAND_ROWS][RP_PNG_RUN_WORDS]; /* each row's run, in even and odd steps */
    unsigned handed[RP_PNG_HANDED_RUNS][RP_PNG_RUN_WORDS];
} rp_png_front;

typedef struct rp_png_row_state {
    rp_png_filtering filtering;
    unsigned upcoming[2][RP_PNG_RUN_WORDS]; /* the next runs, loaded early */
} rp_png_row_state;

RP_MATHS unsigned rp_png_runs(const rp_png_plan *plan) {
    return (plan->width + RP_RUN - 1) / RP_RUN;
}

RP_MATHS const unsigned short *rp_png_row_cells(const rp_codec_job *job, unsigned y) {
    const rp_png_plan *plan = (const rp_png_plan *)job->packet;
    return rp_stream_cells(job, &plan->stream) + (rp_u64)y * plan->row_bytes;
}

RP_MATHS void rp_png_load_run(const void *from, unsigned *words, unsigned channels) {
    RP_UNROLL
    for (unsigned i = 0; i < 4 * channels; i += 4)
        rp_load_words((const unsigned *)from + i, words + i);
}

RP_MATHS void rp_png_store_run(void *to, const unsigned *words, unsigned channels) {
    RP_UNROLL
    for (unsigned i = 0; i < 4 * channels; i += 4)
        rp_store_pairs((char *)((unsigned *)to + i), words + i);
}

/* Waits until the band before has done the runs of `row` from `first` to before `end`, and fetches them. */
RP_MATHS void rp_png_take_over(rp_png_front *front, const unsigned *progress, const unsigned *row,
                               unsigned first, unsigned end, unsigned run_words) {
    if (RP_THREAD == 0) {
        while (rp_atomic_read(progress) < end)
            rp_png_pause();
        rp_png_fence();
    }
    rp_block_sync();
    RP_BLOCK_FOR(i, (end - first) * run_words)
    front->handed[i / run_words][i % run_words] = rp_atomic_read(&row[first * run_words + i]);
    rp_block_sync();
}

RP_MATHS void rp_png_unfilter_band(const rp_codec_job *job, rp_png_front *front, unsigned band,
                                   unsigned channels, unsigned sample_bytes) {
    const rp_png_plan *plan = (const rp_png_plan *)job->packet;
    const unsigned top = band * RP_PNG_BAND_ROWS, rows = rp_least(plan->height - top, RP_PNG_BAND_ROWS);
    const unsigned runs = rp_png_runs(plan), last_samples = (plan->width - (runs - 1) * RP_RUN) * channels;
    const bool follows = band > 0 && *rp_png_row_cells(job, top) >= RP_PNG_UP;
    const bool leads = top + rows < plan->height && *rp_png_row_cells(job, top + rows) >= RP_PNG_UP;
    const rp_u64 pitch = job->pitch, run_bytes = 16ull * channels;
    char *pixels = job->pixels + top * pitch;
    unsigned *progress = (unsigned *)job->work + 1 + band;

    rp_png_row_state states[RP_OWNED(RP_PNG_BAND_ROWS)] = RP_ZEROED;
    RP_EACH_THREAD(y, rows) {
        states[RP_OWN(y)].filtering.filter = *rp_png_row_cells(job, top + y);
        rp_png_load_run(pixels + y * pitch, states[RP_OWN(y)].upcoming[0], channels);
        if (runs > 1)
            rp_png_load_run(pixels + y * pitch + run_bytes, states[RP_OWN(y)].upcoming[1], channels);
    }
    RP_BLOCK_FOR(i, RP_PNG_HANDED_RUNS * RP_PNG_RUN_WORDS)
    front->handed[i / RP_PNG_RUN_WORDS][i % RP_PNG_RUN_WORDS] = 0;
    for (unsigned step = 0; step < runs + rows - 1; step++) {
        rp_block_sync();
        if (follows && step % RP_PNG_HANDED_RUNS == 0 && step < runs)
            rp_png_take_over(front, progress - 1, (const unsigned *)(pixels - pitch), step,
                             rp_least(step + RP_PNG_HANDED_RUNS, runs), 4 * channels);
        RP_EACH_THREAD(y, rp_least(rows, step + 1)) if (step - y < runs) {
            const unsigned run = step - y;
            rp_png_row_state *row = &states[RP_OWN(y)];
            char *place = pixels + y * pitch + run * run_bytes;
            unsigned words[RP_PNG_RUN_WORDS], above[RP_PNG_RUN_WORDS];
            RP_UNROLL
            for (unsigned i = 0; i < 4 * channels; i++) {
                words[i] = row->upcoming[0][i];
                row->upcoming[0][i] = row->upcoming[1][i];
            }
            rp_png_load_run(y ? front->made[~step & 1][y - 1] : front->handed[step % RP_PNG_HANDED_RUNS],
                            above, channels);
            if (run + 2 < runs)
                rp_png_load_run(place + 2 * run_bytes, row->upcoming[1], channels);
            rp_png_unfilter_run(&row->filtering, words, above, channels, sample_bytes);
            if (run + 1 == runs) { /* the padding stays zero */
                RP_UNROLL
                for (unsigned i = 0; i < 4 * channels; i++)
                    words[i] &= 2 * i + 1 < last_samples ? ~0u : 2 * i < last_samples ? 0xffff : 0;
            }
            rp_png_store_run(front->made[step & 1][y], words, channels);
            rp_png_store_run(place, words, channels);
            if (leads && y == rows - 1 && (run + 1 == runs || (run + 1) % RP_PNG_HANDED_RUNS == 0)) {
                rp_png_fence();
                rp_atomic_max(progress, run + 1);
            }
        }
    }
}

/* Bands are taken by ticket, so the one that a block waits for has begun. No block doubts here. */
RP_MATHS void rp_png_unfilter(const rp_codec_job *job, unsigned block) {
    (void)block;
    RP_SHARED RP_ALIGNED_16 rp_png_front front;
    if (rp_is_job_doubted(job))
        return;
    const rp_png_plan *plan = (const rp_png_plan *)job->packet;
    const unsigned band = rp_block_max(RP_THREAD == 0 ? rp_atomic_add((unsigned *)job->work, 1u) : 0);
    if (plan->channels == 1 && plan->sample_bytes == 1)
        rp_png_unfilter_band(job, &front, band, 1, 1);
    else if (plan->channels == 1)
        rp_png_unfilter_band(job, &front, band, 1, 2);
    else if (plan->sample_bytes == 1)
        rp_png_unfilter_band(job, &front, band, 3, 1);
    else
        rp_png_unfilter_band(job, &front, band, 3, 2);
}

#endif
