/* Undoes PNG's filters in place, as a wavefront. A block takes a band of rows, a thread for each. In a step,
 * each thread does a run of 8 pixels, one run behind the row above. A band whose first row is predicted from
 * above follows the band before it in the same way, some runs at a time. */
#ifndef RP_KERNELS_PNG_UNFILTER_H
#define RP_KERNELS_PNG_UNFILTER_H

#include "kernels/codecs/deflate/inflate_threads.h"
#include "kernels/codecs/png/decode_plan.h"

enum { RP_PNG_NONE, RP_PNG_SUB, RP_PNG_UP, RP_PNG_AVERAGE, RP_PNG_PAETH };

enum {
    RP_PNG_RUN_WORDS = 3 * RP_RUN / 2, /* at most */
    RP_PNG_HANDED_RUNS = 16,           /* from one band to the next, at a time */
};

#ifdef __CUDACC__
#define rp_png_distance(a, b) (int)__sad(a, b, 0)
#define rp_png_fence __threadfence
#define rp_png_pause() __nanosleep(100)
#else
#define rp_png_distance(a, b) __builtin_abs((a) - (b))
#define rp_png_fence() ((void)0)
#define rp_png_pause() ((void)0)
#endif

/* In shared memory. */
typedef struct rp_png_front {
    unsigned made[2][RP_PNG_BAND_ROWS][RP_PNG_RUN_WORDS]; /* each row's run, in even and odd steps */
    unsigned handed[RP_PNG_HANDED_RUNS][RP_PNG_RUN_WORDS];
} rp_png_front;

typedef struct rp_png_row_state {
    unsigned filter;
    unsigned left[3], corner[3];         /* the samples before the next run, and those above them */
    unsigned upcoming[RP_PNG_RUN_WORDS]; /* that run, loaded a step early */
} rp_png_row_state;

RP_MATHS unsigned rp_png_runs(const rp_png_plan *plan) {
    return (plan->width + RP_RUN - 1) / RP_RUN;
}

RP_MATHS const unsigned short *rp_png_row_cells(const rp_codec_job *job, unsigned y) {
    const rp_png_plan *plan = (const rp_png_plan *)job->packet;
    return rp_stream_cells(job, &plan->stream) + (rp_u64)y * plan->row_bytes;
}

/* With zeros for the neighbours that they do not use, None, Sub and Up are Paeth too. */
RP_MATHS int rp_png_predict(int left, int above, int corner, bool is_average) {
    const int sum = left + above, from_left = rp_png_distance(above, corner);
    const int from_above = rp_png_distance(left, corner), from_corner = rp_png_distance(sum, 2 * corner);
    const int other = from_above <= from_corner ? above : corner;
    const int nearest = from_left <= from_above && from_left <= from_corner ? left : other;
    return is_average ? sum >> 1 : nearest;
}

RP_MATHS void rp_png_unfilter_run(rp_png_row_state *row, unsigned *words, const unsigned *above,
                                  unsigned channels, unsigned sample_bytes) {
    const unsigned of_left = row->filter == RP_PNG_NONE || row->filter == RP_PNG_UP ? 0 : 255;
    const unsigned of_above = row->filter >= RP_PNG_UP ? 255 : 0;
    unsigned made[RP_PNG_RUN_WORDS] = RP_ZEROED;
    RP_UNROLL
    for (unsigned byte = 0; byte < sample_bytes; byte++) {
        RP_UNROLL
        for (unsigned channel = 0; channel < channels; channel++) {
            unsigned left = row->left[channel] >> 8 * byte, corner = row->corner[channel] >> 8 * byte;
            RP_UNROLL
            for (unsigned x = 0; x < RP_RUN; x++) {
                const unsigned i = x * channels + channel, shift = i % 2 * 16 + 8 * byte;
                const unsigned over = above[i / 2] >> shift & of_above;
                left = (words[i / 2] >> shift) + rp_png_predict((int)(left & of_left), (int)over,
                                                                (int)(corner & of_left),
                                                                row->filter == RP_PNG_AVERAGE);
                made[i / 2] |= (left & 255) << shift;
                corner = over;
            }
        }
    }
    RP_UNROLL
    for (unsigned i = 0; i < 4 * channels; i++)
        words[i] = made[i];
    RP_UNROLL
    for (unsigned channel = 0; channel < channels; channel++) {
        row->left[channel] = rp_half_word(made, (RP_RUN - 1) * channels + channel);
        row->corner[channel] = of_above ? rp_half_word(above, (RP_RUN - 1) * channels + channel) : 0;
    }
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
    RP_BLOCK_FOR(y, rows) {
        states[RP_OWN(y)].filter = *rp_png_row_cells(job, top + y);
        rp_png_load_run(pixels + y * pitch, states[RP_OWN(y)].upcoming, channels);
    }
    RP_BLOCK_FOR(i, RP_PNG_HANDED_RUNS * RP_PNG_RUN_WORDS)
    front->handed[i / RP_PNG_RUN_WORDS][i % RP_PNG_RUN_WORDS] = 0;
    for (unsigned step = 0; step < runs + rows - 1; step++) {
        rp_block_sync();
        if (follows && step % RP_PNG_HANDED_RUNS == 0 && step < runs)
            rp_png_take_over(front, progress - 1, (const unsigned *)(pixels - pitch), step,
                             rp_least(step + RP_PNG_HANDED_RUNS, runs), 4 * channels);
        RP_BLOCK_FOR(y, rp_least(rows, step + 1)) {
            const unsigned run = step - y;
            if (run >= runs)
                continue;
            rp_png_row_state *row = &states[RP_OWN(y)];
            char *place = pixels + y * pitch + run * run_bytes;
            unsigned words[RP_PNG_RUN_WORDS], above[RP_PNG_RUN_WORDS];
            RP_UNROLL
            for (unsigned i = 0; i < 4 * channels; i++)
                words[i] = row->upcoming[i];
            if (run + 1 < runs)
                rp_png_load_run(place + run_bytes, row->upcoming, channels);
            rp_png_load_run(y ? front->made[~step & 1][y - 1] : front->handed[step % RP_PNG_HANDED_RUNS],
                            above, channels);
            rp_png_unfilter_run(row, words, above, channels, sample_bytes);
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
