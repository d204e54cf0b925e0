/* TIFF's LZW. A stream is divided into *pieces* of equal length, and a block decodes the segments that begin
 * in its piece. Most streams are one piece. For the others, lzw_cut first finds each piece's first segment,
 * and lzw_measure the size of its output. */
#ifndef RP_KERNELS_TIFF_LZW_H
#define RP_KERNELS_TIFF_LZW_H

#include "kernels/codecs/tiff/lzw_segment.h"
#include "kernels/codecs/tiff/place.h"

#define RP_LZW_KERNELS(KERNEL)                                                                               \
    KERNEL(lzw_cut, 1024) KERNEL(lzw_measure, 256) KERNEL(lzw_decode, 256) RP_TIFF_PLACE_KERNELS(KERNEL)

enum {
    RP_LZW_SHORTEST_PIECE = 8192, /* bytes; longer than any segment */
    RP_LZW_FULL_SEGMENT = 3800,   /* codes; with more, the writer's table was full */
    RP_LZW_GUESSES = 1024,
};

typedef struct rp_lzw_piece {
    unsigned stream, index; /* within the stream */
} rp_lzw_piece;

/* The packet's appendix. The pieces follow it, and those of streams with several come first. */
typedef struct rp_lzw_pieces {
    unsigned bits; /* of each */
} rp_lzw_pieces;

/* The work memory starts with one for each piece of a stream that has several, zeroed. */
typedef struct rp_lzw_findings {
    unsigned start; /* the bit at which its first segment begins; 0 if it has none */
    unsigned size;
} rp_lzw_findings;

/* What a block works on. */
typedef struct rp_lzw_task {
    rp_tiff_stream stream;
    rp_lzw_input input;
    unsigned index, piece_bits;
    bool is_last;
    rp_lzw_findings *findings; /* of the stream's pieces, if it has several */
} rp_lzw_task;

RP_MATHS rp_lzw_task rp_lzw_task_of(const rp_codec_job *job, unsigned block) {
    const rp_tiff_frame *frame = (const rp_tiff_frame *)job->packet;
    const rp_lzw_pieces *pieces = (const rp_lzw_pieces *)(job->packet + frame->appendix);
    rp_lzw_piece piece = ((const rp_lzw_piece *)(pieces + 1))[block];
    rp_tiff_stream stream = rp_tiff_streams(frame)[piece.stream];
    unsigned bits = stream.length * 8;
    rp_lzw_task task = {stream,
                        {job->packet + stream.offset, bits},
                        piece.index,
                        pieces->bits,
                        (piece.index + 1) * pieces->bits >= bits,
                        (rp_lzw_findings *)job->work + (bits > pieces->bits ? block - piece.index : 0)};
    return task;
}

/* A short segment takes as long as a full one, so a stream with very many is left to the library. */
RP_MATHS unsigned rp_lzw_most_segments(unsigned bits) {
    return 16 + bits / 1024;
}

RP_MATHS void rp_lzw_note_segment(const rp_lzw_task *task, unsigned start, unsigned next) {
    if (next < task->input.bits && next / task->piece_bits != start / task->piece_bits)
        task->findings[next / task->piece_bits].start = next;
}

/* A writer's full segments are equally long, so look for clear codes where more of them would end. Chance can
 * put one there, so the last two found do not count, and lzw_decode checks the outcome. Returns the bit after
 * the segments that were passed. */
RP_MATHS unsigned rp_lzw_skip_full_segments(const rp_lzw_task *task, rp_lzw_segment model) {
    unsigned length = rp_lzw_bits_before(model.count + 1), start = model.next, missed = 0;
    unsigned most = rp_least((task->input.bits - start) / length, RP_LZW_GUESSES);
    RP_BLOCK_FOR(i, most) {
        if (rp_lzw_code(task->input, start + i * length, model.count) != RP_LZW_CLEAR)
            missed = rp_most(missed, most - i);
    }
    unsigned count = rp_most(most - rp_block_max(missed), 2) - 2;
    RP_BLOCK_FOR(i, count) {
        rp_lzw_note_segment(task, start + i * length, start + (i + 1) * length);
    }
    return start + count * length;
}

/* The block of a stream's first piece walks the whole stream. */
RP_MATHS void rp_lzw_cut(const rp_codec_job *job, unsigned block) {
    RP_SHARED unsigned short codes[RP_LZW_MOST_CODES];
    rp_lzw_task task = rp_lzw_task_of(job, block);
    unsigned start = RP_LZW_FIRST_WIDTH;
    for (unsigned left = task.index ? 0 : rp_lzw_most_segments(task.input.bits); left && start; left--) {
        rp_lzw_segment segment = rp_lzw_read(task.input, start, codes);
        if (segment.next && RP_THREAD == 0)
            rp_lzw_note_segment(&task, start, segment.next);
        start = segment.next && segment.count > RP_LZW_FULL_SEGMENT
                    ? rp_lzw_skip_full_segments(&task, segment)
                    : segment.next;
    }
}

/* Where the piece's first segment begins; 0 if it has none. A stream must start with a clear code. */
RP_MATHS unsigned rp_lzw_start_of(const rp_lzw_task *task) {
    if (task->index)
        return task->findings[task->index].start;
    bool is_cleared =
        task->input.bits >= RP_LZW_FIRST_WIDTH && rp_lzw_code(task->input, 0, 0) == RP_LZW_CLEAR;
    return is_cleared ? RP_LZW_FIRST_WIDTH : 0;
}

/* Goes through the piece's segments until `room` is full, and writes them unless `to` is null. Returns their
 * size. `*start` becomes the start of the segment after them, or 0. */
RP_MATHS unsigned rp_lzw_follow(const rp_lzw_task *task, unsigned *start, unsigned char *to, unsigned room) {
    RP_SHARED rp_lzw_strings strings;
    unsigned size = 0, end = (task->index + 1) * task->piece_bits;
    for (unsigned left = rp_lzw_most_segments(task->piece_bits);
         left && *start && *start < end && size < room; left--) {
        rp_lzw_segment segment = rp_lzw_read(task->input, *start, strings.codes);
        unsigned more = rp_lzw_measure_strings(&strings, segment.count);
        if (to)
            rp_lzw_write_strings(&strings, segment.count, to + size, room - size);
        rp_block_sync();
        size += more;
        *start = segment.next;
    }
    return size;
}

RP_MATHS void rp_lzw_measure(const rp_codec_job *job, unsigned block) {
    rp_lzw_task task = rp_lzw_task_of(job, block);
    if (task.is_last)
        return;
    unsigned start = rp_lzw_start_of(&task), size = rp_lzw_follow(&task, &start, 0, task.stream.size);
    if (RP_THREAD == 0)
        task.findings[task.index].size = size;
}

/* As libtiff does, this stops when the stream's size is reached, whatever follows. */
RP_MATHS void rp_lzw_decode(const rp_codec_job *job, unsigned block) {
    rp_lzw_task task = rp_lzw_task_of(job, block);
    rp_u64 before = 0;
    RP_BLOCK_FOR(i, task.index) {
        before += task.findings[i].size;
    }
    if (task.index)
        before = rp_block_sum(before);
    if (before >= task.stream.size)
        return;
    unsigned char *to =
        job->work + ((const rp_tiff_frame *)job->packet)->decompressed + task.stream.place + before;
    unsigned start = rp_lzw_start_of(&task), room = task.stream.size - (unsigned)before;
    bool is_full = rp_lzw_follow(&task, &start, to, room) >= room;
    bool is_continued = !task.is_last && start && start == task.findings[task.index + 1].start;
    if (!is_full && !is_continued && RP_THREAD == 0)
        rp_atomic_max(&job->verdict->doubts, 1u);
}

#endif
