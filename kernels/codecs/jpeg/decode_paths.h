/* Finds where the first unit of each stretch starts. A decoder that starts at a wrong place soon falls into
 * step with the right one. So each stretch starts at a guess, and then where its neighbour ended, until none
 * moves. What that leaves unsettled is for decode_walk.h. */
#ifndef RP_KERNELS_CODECS_JPEG_DECODE_PATHS_H
#define RP_KERNELS_CODECS_JPEG_DECODE_PATHS_H

#include "kernels/codecs/jpeg/decode_frame.h"

enum {
    RP_JPEG_GROUP = 128,       /* stretches of a block */
    RP_JPEG_SPARSE_ROUNDS = 8, /* after which sparse stretches are left to the survey */
    RP_JPEG_NO_LIMIT = 1 << 15,
};

/* The work memory starts with this: the inverse of the first stretch that may be unsettled, or 0. */
RP_MATHS unsigned *rp_jpeg_trouble(const rp_codec_job *job) {
    return (unsigned *)job->work;
}

/* Passes over units until one ends at or after `end`; or, with exit 0, until they prove longer than `limit`
 * bits on average. It takes one symbol a turn, so that a warp's threads stay together. */
RP_MATHS rp_jpeg_path rp_jpeg_follow(const rp_codec_job *job, const rp_jpeg_table *tables, unsigned entry,
                                     unsigned end, unsigned limit) {
    const rp_jpeg_frame *frame = rp_jpeg_frame_of(job);
    const unsigned order = frame->pairs_in_mcu, unit_squares = frame->unit_squares;
    rp_jpeg_path path = {entry, entry, 0, 0};
    if (entry >= end)
        return path;
    rp_jpeg_bits bits = rp_jpeg_bits_at(job, entry);
    unsigned square = 0, coefficient = 0, allowed = entry + 2 * limit;
    do {
        const unsigned table = 2 * (order >> 2 * square & 3) + (coefficient != 0);
        unsigned symbol = rp_jpeg_look_up(tables + table, rp_jpeg_peek(&bits));
        rp_jpeg_skip(&bits, RP_JPEG_BITS(symbol));
        coefficient += RP_JPEG_STEP(symbol);
        square += coefficient >= 64;
        coefficient = coefficient >= 64 ? 0 : coefficient;
        bool ends_unit = square == unit_squares;
        square = ends_unit ? 0 : square;
        path.squares += ends_unit ? unit_squares : 0;
        path.exit = ends_unit ? bits.position : path.exit;
        allowed += ends_unit ? limit : 0;
    } while ((path.exit < end) & (limit == RP_JPEG_NO_LIMIT || bits.position <= allowed));
    path.exit = path.exit < end ? 0 : path.exit;
    return path;
}

/* Where the stretch's first unit starts, by what is known so far. Another block may be changing that. */
RP_MATHS unsigned rp_jpeg_entry(const rp_jpeg_stretch *stretches, const rp_jpeg_path *paths, unsigned index) {
    unsigned exit = rp_jpeg_starts_interval(stretches, index) ? 0 : rp_atomic_read(&paths[index - 1].exit);
    return exit ? exit : stretches[index].start;
}

/* Nothing depends on the end of an interval's last stretch. */
RP_MATHS bool rp_jpeg_is_unsettled(const rp_jpeg_stretch *stretches, const rp_jpeg_path *paths,
                                   unsigned index) {
    return !rp_jpeg_starts_interval(stretches, index + 1) &&
           rp_jpeg_entry(stretches, paths, index) != paths[index].entry;
}

RP_MATHS void rp_jpeg_settle_group(const rp_codec_job *job, unsigned first, unsigned count) {
    RP_SHARED rp_jpeg_table tables[6];
    RP_SHARED unsigned moved[RP_JPEG_GROUP], moved_count;
    const rp_jpeg_frame *frame = rp_jpeg_frame_of(job);
    const rp_jpeg_stretch *stretches = rp_jpeg_stretches(job);
    rp_jpeg_path *paths = rp_jpeg_paths(job);
    for (unsigned round = 0; round < RP_JPEG_GROUP; round++) {
        if (RP_THREAD == 0)
            moved_count = 0;
        rp_block_sync();
        RP_BLOCK_FOR(i, count) {
            rp_jpeg_path *path = paths + first + i;
            if (rp_jpeg_is_unsettled(stretches, paths, first + i) &&
                (round < RP_JPEG_SPARSE_ROUNDS || !path->is_sparse)) {
                path->entry = rp_jpeg_entry(stretches, paths, first + i);
                moved[rp_atomic_add(&moved_count, 1u)] = first + i;
            }
        }
        rp_block_sync();
        if (!moved_count)
            return;
        if (round == 0)
            rp_jpeg_load_tables(job, 0, frame->table_count, tables);
        RP_BLOCK_FOR(i, moved_count) {
            /* NOLINTNEXTLINE(clang-analyzer-core.UndefinedBinaryOperatorResult): it is set above */
            rp_jpeg_path *path = paths + moved[i];
            rp_jpeg_path found =
                rp_jpeg_follow(job, tables, path->entry, stretches[moved[i] + 1].start, RP_JPEG_NO_LIMIT);
            path->exit = found.exit;
            path->squares = found.squares;
            path->is_sparse |=
                (found.exit - found.entry) * frame->unit_squares < found.squares * frame->short_unit;
        }
        rp_block_sync();
    }
}

RP_MATHS unsigned rp_jpeg_group_size(const rp_codec_job *job, unsigned block) {
    return rp_least(RP_JPEG_GROUP, rp_jpeg_frame_of(job)->stretch_count - block * RP_JPEG_GROUP);
}

RP_MATHS void rp_jpeg_guess(const rp_codec_job *job, unsigned block) {
    rp_jpeg_settle_group(job, block * RP_JPEG_GROUP, rp_jpeg_group_size(job, block));
}

/* Each group now starts where the one before it ended. That holds unless this moves a group's end. */
RP_MATHS void rp_jpeg_join(const rp_codec_job *job, unsigned block) {
    const unsigned first = block * RP_JPEG_GROUP, count = rp_jpeg_group_size(job, block);
    const rp_jpeg_path *paths = rp_jpeg_paths(job), *last = paths + first + count - 1;
    const unsigned old_exit = last->exit;
    rp_jpeg_settle_group(job, first, count);
    RP_BLOCK_FOR(i, count) {
        if (rp_jpeg_is_unsettled(rp_jpeg_stretches(job), paths, first + i) ||
            (i == count - 1 && old_exit && last->exit != old_exit))
            rp_atomic_max(rp_jpeg_trouble(job), ~(first + i));
    }
}

#endif
