/* Where a picture repeats itself, as a flat one does, a wrong start may stay wrong. One block then walks the
 * stretches in order, and seldom has to decode one. Where units are short, a survey has tried every start.
 * Where they are long, it looks for copies of one. */
#ifndef RP_KERNELS_CODECS_JPEG_DECODE_WALK_H
#define RP_KERNELS_CODECS_JPEG_DECODE_WALK_H

#include "kernels/codecs/jpeg/decode_paths.h"

enum {
    RP_JPEG_SURVEY_GROUP = 8, /* stretches of a block */
    RP_JPEG_UNSURVEYED = 255,
    RP_JPEG_DECODING_EFFORT = 4, /* for a stretch, where a look for copies takes 1 */
};

/* For each offset of an entry from its stretch's start, the exit's from the next stretch's. */
RP_MATHS unsigned char *rp_jpeg_survey_of(const rp_codec_job *job, unsigned stretch) {
    const rp_jpeg_frame *frame = rp_jpeg_frame_of(job);
    return job->work + frame->survey + (rp_u64)stretch * frame->short_unit;
}

RP_MATHS void rp_jpeg_survey(const rp_codec_job *job, unsigned block) {
    RP_SHARED rp_jpeg_table tables[6];
    const rp_jpeg_frame *frame = rp_jpeg_frame_of(job);
    const unsigned first = block * RP_JPEG_SURVEY_GROUP, reach = frame->short_unit;
    const unsigned count = rp_least(RP_JPEG_SURVEY_GROUP, frame->stretch_count - first);
    if (first + count <= ~*rp_jpeg_trouble(job))
        return;
    const rp_jpeg_stretch *stretches = rp_jpeg_stretches(job);
    const rp_jpeg_path *paths = rp_jpeg_paths(job);
    rp_jpeg_load_tables(job, 0, frame->table_count, tables);
    RP_BLOCK_FOR(i, count * reach) {
        unsigned index = first + i / reach, end = stretches[index + 1].start;
        unsigned exit = 0;
        if (paths[index].is_sparse)
            exit = rp_jpeg_follow(job, tables, stretches[index].start + i % reach, end, reach).exit;
        rp_jpeg_survey_of(job, first)[i] = (unsigned char)rp_least(exit - end, RP_JPEG_UNSURVEYED);
    }
}

/* The first unsettled stretch from `first` on; their count if there is none. */
RP_MATHS unsigned rp_jpeg_next_unsettled(const rp_codec_job *job, unsigned first) {
    const unsigned count = rp_jpeg_frame_of(job)->stretch_count;
    for (; first < count; first += RP_JPEG_GROUP) {
        unsigned inverse = 0;
        RP_BLOCK_FOR(i, rp_least(RP_JPEG_GROUP, count - first)) {
            if (rp_jpeg_is_unsettled(rp_jpeg_stretches(job), rp_jpeg_paths(job), first + i))
                inverse = rp_most(inverse, ~(first + i));
        }
        inverse = rp_block_max(inverse);
        if (inverse)
            return ~inverse;
    }
    return count;
}

/* Whether the bits from `start` to `end`, and up to 31 more, come again `period` later. */
RP_MATHS bool rp_jpeg_repeats(const rp_codec_job *job, unsigned start, unsigned end, unsigned period) {
    for (; start < end; start += 32) {
        const rp_jpeg_bits now = rp_jpeg_bits_at(job, start), later = rp_jpeg_bits_at(job, start + period);
        if (rp_jpeg_peek(&now) != rp_jpeg_peek(&later))
            return false;
    }
    return true;
}

/* Sets the exits of the stretches from `first` on that hold only copies of the unit at `entry`. Returns how
 * many those are, up to a group. */
RP_MATHS unsigned rp_jpeg_pass_copies(const rp_codec_job *job, const rp_jpeg_table *tables, unsigned first,
                                      unsigned entry) {
    const rp_jpeg_stretch *stretches = rp_jpeg_stretches(job) + first;
    if (entry >= stretches[1].start)
        return 0;
    const unsigned period = rp_jpeg_follow(job, tables, entry, entry + 1, RP_JPEG_NO_LIMIT).exit - entry;
    const unsigned most = rp_least(RP_JPEG_GROUP, rp_jpeg_frame_of(job)->stretch_count - first);
    unsigned inverse = ~most;
    RP_BLOCK_FOR(i, most) {
        if (i < ~inverse &&
            (rp_jpeg_starts_interval(stretches, i + 1) ||
             !rp_jpeg_repeats(job, rp_most(stretches[i].start, entry), stretches[i + 1].start, period)))
            inverse = ~i;
    }
    const unsigned count = ~rp_block_max(inverse);
    RP_BLOCK_FOR(i, count) {
        rp_jpeg_paths(job)[first + i].exit =
            entry + (stretches[i + 1].start - entry + period - 1) / period * period;
    }
    rp_block_sync();
    return count;
}

/* Sets the true exits. All threads take the same steps. It gives up where the library would be quicker. */
RP_MATHS void rp_jpeg_walk(const rp_codec_job *job, unsigned block) {
    RP_SHARED rp_jpeg_table tables[6];
    (void)block;
    const rp_jpeg_frame *frame = rp_jpeg_frame_of(job);
    const unsigned count = frame->stretch_count, reach = frame->short_unit;
    if (!*rp_jpeg_trouble(job))
        return;
    rp_jpeg_load_tables(job, 0, frame->table_count, tables);
    const rp_jpeg_stretch *stretches = rp_jpeg_stretches(job);
    const unsigned char *survey = rp_jpeg_survey_of(job, 0);
    rp_jpeg_path *paths = rp_jpeg_paths(job);
    unsigned effort = 0;
    for (unsigned i = ~*rp_jpeg_trouble(job); (i = rp_jpeg_next_unsettled(job, i)) < count; i++) {
        unsigned at = rp_jpeg_entry(stretches, paths, i), copies;
        while (at != paths[i].entry && !rp_jpeg_starts_interval(stretches, i + 1)) {
            const unsigned offset = at - stretches[i].start, end = stretches[i + 1].start;
            const unsigned surveyed =
                offset < reach ? survey[(rp_u64)i * reach + offset] : (unsigned)RP_JPEG_UNSURVEYED;
            if (surveyed != RP_JPEG_UNSURVEYED) {
                paths[i++].exit = at = end + surveyed;
            } else if (effort++ > RP_JPEG_DECODING_EFFORT * (RP_JPEG_GROUP + i / 12)) {
                rp_jpeg_doubt(job);
                return;
            } else if ((copies = rp_jpeg_pass_copies(job, tables, i, at))) {
                i += copies;
                at = paths[i - 1].exit;
            } else {
                paths[i++].exit = at = rp_jpeg_follow(job, tables, at, end, RP_JPEG_NO_LIMIT).exit;
                effort += RP_JPEG_DECODING_EFFORT - 1;
            }
        }
    }
}

/* Counts the squares of the stretches whose entries the walk has moved. */
RP_MATHS void rp_jpeg_recount(const rp_codec_job *job, unsigned block) {
    if (*rp_jpeg_trouble(job) && !job->verdict->doubts)
        rp_jpeg_guess(job, block);
}

#endif
