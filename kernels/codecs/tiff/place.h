/* Undoes TIFF's predictor, and moves decompressed samples into the frame. A block takes one row of a tile. */
#ifndef RP_KERNELS_TIFF_PLACE_H
#define RP_KERNELS_TIFF_PLACE_H

#include "kernels/codecs/tiff/frame.h"

#define RP_TIFF_PLACE_KERNELS(KERNEL) KERNEL(tiff_place, 64)

enum { RP_TIFF_STAGED = 2048, RP_TIFF_MOST_CHANNELS = 16 }; /* samples */

RP_MATHS unsigned rp_tiff_place_blocks(const rp_tiff_frame *frame) {
    return frame->planes * frame->height * frame->across;
}

RP_MATHS void rp_tiff_stage(const rp_tiff_frame *frame, const unsigned char *from, unsigned count,
                            unsigned short *staged) {
    if (frame->sample_bytes == 1) {
        RP_BLOCK_FOR(i, count) {
            staged[i] = from[i << frame->is_in_cells];
        }
        return;
    }
    unsigned shift = frame->is_big_endian ? 8 : 0;
    if (frame->is_in_cells) {
        RP_BLOCK_FOR(i, count) {
            const unsigned short *cells = (const unsigned short *)from + 2ull * i;
            staged[i] = cells[0] << shift | cells[1] << (8 - shift);
        }
        return;
    }
    RP_BLOCK_FOR(i, count) {
        staged[i] = ((const unsigned short *)from)[i] * 0x10001u >> shift;
    }
}

/* Turns differences that lie `step` apart into running sums. */
RP_MATHS void rp_tiff_accumulate(unsigned short *samples, unsigned count, unsigned step, unsigned start) {
    unsigned each = (count / RP_THREADS + 1) | 1; /* odd, to spread over the banks of shared memory */
    unsigned first = RP_THREAD * each, end = rp_least(first + each, count), sum = 0;
    for (unsigned i = first; i < end; i++)
        sum += samples[(rp_u64)i * step];
    sum = start + (unsigned)rp_block_prefix_sum(sum);
    for (unsigned i = first; i < end; i++)
        samples[(rp_u64)i * step] = sum += samples[(rp_u64)i * step];
}

RP_MATHS void rp_tiff_place(const rp_codec_job *job, unsigned block) {
    RP_SHARED unsigned short staged[RP_TIFF_STAGED], last_pixel[RP_TIFF_MOST_CHANNELS];
    const rp_tiff_frame frame = *(const rp_tiff_frame *)job->packet;
    unsigned column = block % frame.across, y = block / frame.across % frame.height;
    unsigned plane = block / frame.across / frame.height, interleaved = frame.channels / frame.planes;
    unsigned stream = (plane * frame.down + y / frame.tile_height) * frame.across + column;
    unsigned pixel_bytes = interleaved * frame.sample_bytes << frame.is_in_cells,
             left = column * frame.tile_width;
    const unsigned char *from =
        job->work + frame.decompressed +
        (rp_tiff_streams((const rp_tiff_frame *)job->packet)[stream].place << frame.is_in_cells) +
        (rp_u64)(y % frame.tile_height) * frame.tile_width * pixel_bytes;
    unsigned short *to =
        (unsigned short *)(job->pixels + (rp_u64)y * job->pitch) + (rp_u64)left * frame.channels + plane;
    unsigned width = rp_least(frame.tile_width, frame.width - left), most = RP_TIFF_STAGED / interleaved;
    unsigned largest = (1u << 8 * frame.sample_bytes) - 1;

    for (unsigned x = 0; x < width; x += most) {
        unsigned pixels = rp_least(most, width - x), count = pixels * interleaved;
        rp_tiff_stage(&frame, from + (rp_u64)x * pixel_bytes, count, staged);
        rp_block_sync();
        for (unsigned channel = 0; frame.has_predictor && channel < interleaved; channel++)
            rp_tiff_accumulate(staged + channel, pixels, interleaved, x ? last_pixel[channel] : 0);
        rp_block_sync();
        RP_BLOCK_FOR(i, count) {
            to[x * frame.channels + i * frame.planes] = (staged[i] & largest) ^ frame.inversion;
        }
        RP_BLOCK_FOR(channel, interleaved) {
            last_pixel[channel] = staged[count - interleaved + channel];
        }
        rp_block_sync();
    }
}

#endif
