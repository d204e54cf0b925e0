#include "codecs/png_in.h"

#include "codecs/deflate_in.h"
#include "formats/image/png/chunks.h"
#include "formats/image/png/png.h"
#include "kernels/codecs/png/decode_plan.h"

#include <sys/param.h>

const rp_device_codec rp_png_decoder = {"kernels/codecs/png/decode.h",
                                        {RP_PNG_DECODE_KERNELS(RP_CODEC_KERNEL)}};

enum { PLACED_SAMPLES = 8192 }; /* by each block, at least */

/* Appends the image data, and leaves the end of the last chunk in `data`. */
static bool read_chunks(rp_png_data *data, rp_packet *packet) {
#ifdef RP_HAVE_ISAL
    rp_png_chunks chunks = {.descriptor = data->descriptor, .offset = data->offset};
    for (size_t size; chunks.place != RP_PNG_AT_END; packet->length += size)
        if (!rp_png_chunks_read(&chunks, packet->bytes + packet->length,
                                MIN(packet->room - packet->length, RP_PNG_BLOCK_BYTES), &size))
            return false;
    data->end = chunks.offset;
    return true;
#else
    (void)data, (void)packet;
    return false;
#endif
}

bool rp_pack_png(rp_reader *reader, rp_packet *packet) {
    rp_png_plan *plan = (rp_png_plan *)packet->bytes;
    rp_png_data data;
    packet->length = sizeof *plan;
    if (packet->room < packet->length || !rp_png_is_usual(reader, &data))
        return false;
    const rp_layout *layout = &reader->info.layout;
    const uint64_t row_bytes = (uint64_t)layout->width * data.channels * data.sample_bytes + 1;
    if (row_bytes * layout->height > INT32_MAX || !read_chunks(&data, packet))
        return false;
    *plan = (rp_png_plan){
        .inflate_offset = offsetof(rp_png_plan, inflate),
        .stream = {sizeof *plan, packet->length - sizeof *plan, .length = row_bytes * layout->height},
        .width = layout->width,
        .height = layout->height,
        .sample_bytes = data.sample_bytes,
        .channels = layout->channels,
        .has_alpha = data.channels > layout->channels,
        .row_bytes = row_bytes,
        .placed_rows = howmany(PLACED_SAMPLES, layout->width * layout->channels),
    };
    const unsigned bands = howmany(plan->height, RP_PNG_BAND_ROWS);
    packet->work_bytes = (1 + (size_t)bands) * sizeof(unsigned);
    if (!rp_plan_inflating(packet, &plan->inflate, &plan->stream, 1))
        return false;
    packet->codec = &rp_png_decoder;
    packet->blocks[RP_INFLATE_KERNEL_COUNT] = howmany(plan->height, plan->placed_rows);
    packet->blocks[RP_INFLATE_KERNEL_COUNT + 1] = bands;
    rp_png_note_end(reader, data.end);
    return true;
}
