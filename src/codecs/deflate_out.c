#include "codecs/deflate_out.h"

#include "formats/image/rows.h"
#include "kernels/codecs/png/encode.h"

#include <string.h>

const rp_device_codec rp_png_encoder = {"kernels/codecs/png/encode.h", {RP_PNG_OUT_KERNELS(RP_CODEC_KERNEL)}};
const rp_device_codec rp_tiff_encoder = {"kernels/codecs/deflate/encode.h",
                                         {RP_TIFF_OUT_KERNELS(RP_CODEC_KERNEL)}};

enum { MOST_FRAME_BYTES = 1 << 30 }; /* so that places fit in 32 bits */

static bool suits(const rp_layout *layout, const rp_packet *packet) {
    size_t bytes = rp_layout_row_bytes(layout) * layout->height;
    return (layout->type == RP_U8 || layout->type == RP_U16) && bytes >= RP_FEWEST_DEFLATED_BYTES &&
           bytes <= MOST_FRAME_BYTES && packet->room >= sizeof(rp_deflate_task);
}

static size_t padded(size_t bytes) {
    return rp_divide_up((int64_t)bytes, 64) * 64;
}

static rp_deflate_task divide(const rp_layout *layout, bool is_png, int strip_rows) {
    rp_deflate_task task = {.sample_bytes = RP_TYPE_SIZE(layout->type),
                            .pixel_bytes = RP_TYPE_SIZE(layout->type) * layout->channels,
                            .is_png = is_png,
                            .row_bytes = rp_layout_row_bytes(layout) + is_png,
                            .strip_rows = strip_rows,
                            .strip_count = rp_divide_up(layout->height, strip_rows)};
    unsigned whole_strips = task.strip_count - 1, bytes = layout->height * task.row_bytes;
    task.strip_bytes = strip_rows * task.row_bytes;
    task.strip_pitch = padded(task.strip_bytes);
    task.strip_segments = rp_divide_up(task.strip_bytes, RP_SEGMENT_BYTES);
    task.last_strip_bytes = bytes - whole_strips * task.strip_bytes;
    task.segment_count =
        whole_strips * task.strip_segments + (unsigned)rp_divide_up(task.last_strip_bytes, RP_SEGMENT_BYTES);
    task.most_bytes = bytes + bytes / 64; /* the library stores what grows more */
    return task;
}

static void fill_packet(rp_deflate_task *task, const rp_device_codec *codec, rp_packet *packet) {
    /* Kernels read a little past a strip's end. */
    size_t filtered =
        (size_t)(task->strip_count - 1) * task->strip_pitch + padded(task->last_strip_bytes) + 64;
    size_t result = sizeof(unsigned) * (rp_place_of_word(task, task->most_bytes / 4) + 2);
    rp_reserve_work(packet, task->strip_count * sizeof(rp_strip_sums));
    packet->zeroed_bytes = packet->work_bytes;
    task->segments = rp_reserve_work(packet, task->segment_count * sizeof(rp_segment_record));
    task->marks = rp_reserve_work(packet, filtered / RP_STRETCH_BYTES * sizeof(rp_token_marks));
    task->tokens = rp_reserve_work(packet, filtered);
    task->filtered = packet->result_offset = rp_reserve_work(packet, filtered > result ? filtered : result);
    packet->codec = codec;
    packet->length = sizeof *task;
    memcpy(packet->bytes, task, sizeof *task);
    for (int i = 0; i < RP_DEFLATE_KERNEL_COUNT; i++)
        packet->blocks[i] = i == RP_DEFLATE_PLACE_KERNEL ? 1 : task->segment_count;
}

bool rp_prepare_png(const rp_layout *layout, const rp_write_options *options, rp_packet *packet) {
    bool is_usual = options->compression == RP_COMPRESSION_AUTO ||
                    options->compression == RP_COMPRESSION_FAST ||
                    options->compression == RP_COMPRESSION_DEFLATE;
    if (!is_usual || !suits(layout, packet))
        return false;
    rp_deflate_task task = divide(layout, true, layout->height);
    task.first_word = 2;
    task.chunk_shift = RP_IDAT_SHIFT;
    task.tail_bytes = 4;
    fill_packet(&task, &rp_png_encoder, packet);
    packet->blocks[RP_DEFLATE_KERNEL_COUNT] = rp_divide_up(task.most_bytes, RP_IDAT_BYTES);
    return true;
}

bool rp_prepare_tiff(const rp_layout *layout, const rp_write_options *options, rp_packet *packet) {
    if (options->compression != RP_COMPRESSION_FAST || !suits(layout, packet))
        return false;
    rp_deflate_task task =
        divide(layout, false, rp_rows_per_block(rp_layout_row_bytes(layout), layout->height));
    task.first_word = task.strip_count;
    task.chunk_shift = 31;
    fill_packet(&task, &rp_tiff_encoder, packet);
    return true;
}
