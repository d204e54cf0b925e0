#include "codecs/jpeg_in.h"

#include "codecs/jpeg_data.h"
#include "codecs/jpeg_tables.h"
#include "formats/image/codec.h"
#include "formats/image/jpeg.h"
#include "kernels/codecs/jpeg/decode.h"

#include <string.h>

enum {
    LARGEST_PACKET = 1 << 28,                     /* so that a position fits 32 bits */
    OVERRUN_BYTES = RP_JPEG_LONGEST_MCU / 8 + 64, /* that a guess may read after the scan */
    SHORTEST_STRETCH = 1024,
    STRETCH_MCUS = 4,
    SHORT_SQUARE_BITS = 32,
    LONGEST_SHORT_UNIT = 192,
};

#define KERNEL_INDEX(name, threads) KERNEL_##name,
enum { RP_JPEG_DECODE_KERNELS(KERNEL_INDEX) };

const rp_device_codec rp_jpeg_decoder = {"kernels/codecs/jpeg/decode.h",
                                         {RP_JPEG_DECODE_KERNELS(RP_CODEC_KERNEL)}};

/* -1 unless one factor is 1, 2 or 4 times the other. */
static int shift_between(int full, int reduced) {
    return full == reduced ? 0 : full == 2 * reduced ? 1 : full == 4 * reduced ? 2 : -1;
}

/* libjpeg interpolates only by 2, and across only in planes of more than two columns. */
static bool describe_chroma(const rp_jpeg_component components[3], rp_jpeg_frame *frame) {
    int shift_x = shift_between(components[0].across, components[1].across);
    int shift_y = shift_between(components[0].down, components[1].down);
    frame->shift_x = shift_x;
    frame->shift_y = shift_y;
    frame->smooth_x = shift_x == 1 && shift_y <= 1 && frame->width > 4;
    frame->smooth_y = shift_y == 1 && (shift_x == 0 || frame->smooth_x);
    return shift_x >= 0 && shift_y >= 0 && components[1].across == components[2].across &&
           components[1].down == components[2].down;
}

static bool describe_plane(const rp_jpeg_component *component, unsigned index, rp_jpeg_frame *frame) {
    static const uint8_t places[64] = RP_JPEG_ZIGZAG;
    rp_jpeg_plane *plane = &frame->planes[index];
    plane->across = frame->plane_count == 1 ? 1 : component->across; /* a lone plane's factors mean nothing */
    plane->down = frame->plane_count == 1 ? 1 : component->down;
    plane->width = rp_divide_up(frame->width, index ? 1 << frame->shift_x : 1);
    plane->height = rp_divide_up(frame->height, index ? 1 << frame->shift_y : 1);
    frame->mcus_across = rp_divide_up(frame->width, (int64_t)8 * frame->planes[0].across);
    frame->mcus_down = rp_divide_up(frame->height, (int64_t)8 * frame->planes[0].down);
    plane->pitch = frame->mcus_across * plane->across * 8;
    plane->first_square = frame->mcu_squares;
    frame->mcu_squares += plane->across * plane->down;
    if (frame->mcu_squares > RP_JPEG_MOST_SQUARES)
        return false;
    for (unsigned i = plane->first_square; i < frame->mcu_squares; i++) {
        frame->planes_in_mcu |= index << 2 * i;
        frame->pairs_in_mcu |= plane->pair << 2 * i;
    }
    for (int i = 0; i < 64; i++) {
        plane->steps[i] = component->steps[places[i]];
        if (plane->steps[i] > INT16_MAX) /* libjpeg may hold it as a short */
            return false;
    }
    return true;
}

/* Planes with the same codes share their tables. */
static bool add_tables(const rp_jpeg_component *components, unsigned index, rp_jpeg_frame *frame,
                       rp_packet *packet) {
    const rp_jpeg_codes *codes = components[index].codes;
    for (unsigned i = 0; i < index; i++) {
        frame->planes[index].pair = frame->planes[i].pair;
        if (memcmp(components[i].codes, codes, 2 * sizeof *codes) == 0)
            return true;
    }
    rp_jpeg_table *tables = (rp_jpeg_table *)(packet->bytes + packet->length);
    frame->planes[index].pair = frame->table_count / 2;
    frame->table_count += 2;
    packet->length += 2 * sizeof *tables;
    return packet->length <= packet->room && rp_jpeg_make_table(&codes[0], false, &tables[0]) &&
           rp_jpeg_make_table(&codes[1], true, &tables[1]);
}

static bool describe(const rp_jpeg_scan *scan, rp_jpeg_frame *frame, rp_packet *packet) {
    frame->width = scan->width;
    frame->height = scan->height;
    frame->plane_count = scan->component_count;
    frame->is_ycbcr = scan->is_ycbcr;
    if (frame->plane_count == 3 && !describe_chroma(scan->components, frame))
        return false;
    packet->length = RP_JPEG_TABLES;
    for (unsigned i = 0; i < frame->plane_count; i++)
        if (!add_tables(scan->components, i, frame, packet) ||
            !describe_plane(&scan->components[i], i, frame))
            return false;
    frame->squares = frame->mcus_across * frame->mcus_down * frame->mcu_squares;
    frame->interval_squares =
        scan->restart_interval ? scan->restart_interval * frame->mcu_squares : frame->squares;
    frame->unit_squares = frame->table_count == 2 ? 1 : frame->mcu_squares;
    frame->short_unit = rp_least(frame->unit_squares * SHORT_SQUARE_BITS, LONGEST_SHORT_UNIT);
    return frame->squares && frame->interval_squares;
}

/* Appends the stretches, and turns the intervals' starts into their first stretches. */
static bool cut_stretches(rp_jpeg_frame *frame, unsigned *starts, unsigned interval_count,
                          rp_packet *packet) {
    uint64_t mcu_bits = (uint64_t)(packet->length - starts[0]) * 8 * frame->mcu_squares / frame->squares;
    uint64_t wanted = STRETCH_MCUS * mcu_bits;
    wanted = wanted < SHORTEST_STRETCH          ? SHORTEST_STRETCH
             : wanted < RP_JPEG_LONGEST_STRETCH ? wanted
                                                : RP_JPEG_LONGEST_STRETCH;
    frame->stretches = (packet->length + OVERRUN_BYTES) / 16 * 16;
    memset(packet->bytes + packet->length, 0, frame->stretches - packet->length);
    rp_jpeg_stretch *stretches = (rp_jpeg_stretch *)(packet->bytes + frame->stretches);
    size_t room = (packet->room - frame->stretches) / sizeof *stretches, count = 0;
    for (unsigned interval = 0; interval < interval_count; interval++) {
        unsigned start = 8 * starts[interval], bits = 8 * starts[interval + 1] - start;
        unsigned parts = rp_divide_up(bits, (int64_t)wanted);
        if (!parts || count + parts >= room)
            return false;
        starts[interval] = count;
        for (unsigned length = rp_divide_up(bits, parts), i = 0; i < bits; i += length)
            stretches[count++] = (rp_jpeg_stretch){start + i, interval};
    }
    stretches[count] = (rp_jpeg_stretch){8 * starts[interval_count], interval_count};
    frame->stretch_count = starts[interval_count] = count;
    packet->length = frame->stretches + (count + 1) * sizeof *stretches;
    return true;
}

static bool lay_out_work(rp_jpeg_frame *frame, rp_packet *packet) {
    rp_reserve_work(packet, sizeof(unsigned)); /* rp_jpeg_trouble */
    frame->paths = rp_reserve_work(packet, frame->stretch_count * sizeof(rp_jpeg_path));
    packet->zeroed_bytes = packet->work_bytes;
    frame->squares_before = rp_reserve_work(packet, frame->stretch_count * sizeof(unsigned));
    frame->dc_sums = rp_reserve_work(packet, frame->stretch_count * sizeof(unsigned) * 3);
    frame->marks = rp_reserve_work(packet, frame->squares * sizeof(rp_jpeg_mark));
    frame->survey = packet->work_bytes; /* is over before the planes are written */
    for (unsigned i = 0; i < frame->plane_count; i++)
        frame->planes[i].offset = rp_reserve_work(packet, (size_t)rp_jpeg_plane_squares(frame, i) * 64);
    size_t survey_end = frame->survey + (size_t)frame->stretch_count * frame->short_unit;
    packet->work_bytes = survey_end > packet->work_bytes ? survey_end : packet->work_bytes;
    return packet->work_bytes <= UINT32_MAX;
}

static void count_blocks(const rp_jpeg_frame *frame, unsigned interval_count, unsigned *blocks) {
    unsigned groups = rp_divide_up(frame->stretch_count, RP_JPEG_GROUP);
    if (frame->stretch_count > interval_count) { /* else every stretch's entry is known */
        blocks[KERNEL_jpeg_guess] = blocks[KERNEL_jpeg_join] = blocks[KERNEL_jpeg_recount] = groups;
        blocks[KERNEL_jpeg_survey] = rp_divide_up(frame->stretch_count, RP_JPEG_SURVEY_GROUP);
        blocks[KERNEL_jpeg_walk] = 1;
    }
    blocks[KERNEL_jpeg_sum_squares] = 1;
    blocks[KERNEL_jpeg_mark_group] = groups;
    blocks[KERNEL_jpeg_sum_dc] = frame->plane_count;
    for (unsigned i = 0; i < frame->plane_count; i++)
        blocks[KERNEL_jpeg_squares] += rp_jpeg_plane_tiles(frame, i);
    blocks[KERNEL_jpeg_pixels] =
        rp_divide_up(rp_divide_up(frame->width, RP_RUN) * frame->height, RP_JPEG_PIXEL_RUNS);
}

static bool pack(const rp_jpeg_scan *scan, int channels, rp_jpeg_input *input, rp_packet *packet) {
    rp_jpeg_frame frame = {.channels = channels};
    if (!describe(scan, &frame, packet))
        return false;
    unsigned interval_count = rp_divide_up(frame.squares, frame.interval_squares);
    unsigned *starts = (unsigned *)(packet->bytes + packet->length);
    frame.first_stretches = packet->length;
    packet->length += (interval_count + (size_t)1) * sizeof *starts;
    size_t room = packet->room < LARGEST_PACKET ? packet->room : LARGEST_PACKET;
    if (packet->length + OVERRUN_BYTES > room ||
        !rp_jpeg_append_data(input, starts, interval_count, room - OVERRUN_BYTES, packet) ||
        !cut_stretches(&frame, starts, interval_count, packet) || !lay_out_work(&frame, packet))
        return false;
    count_blocks(&frame, interval_count, packet->blocks);
    memcpy(packet->bytes, &frame, sizeof frame);
    packet->codec = &rp_jpeg_decoder;
    return true;
}

bool rp_pack_jpeg(rp_reader *reader, rp_packet *packet) {
    rp_jpeg_scan scan;
    if (!rp_jpeg_scan_of_page(reader, &scan))
        return false;
    rp_jpeg_input input = {fileno(reader->stream), NULL, scan.offset, reader->file.st_size};
    if (!pack(&scan, scan.component_count, &input, packet))
        return false;
    reader->is_single = reader->page == 0 && input.offset == input.size;
    return true;
}

bool rp_pack_mjpeg(const uint8_t *bytes, size_t size, const rp_layout *layout, rp_packet *packet) {
    rp_jpeg_scan scan;
    return rp_jpeg_scan_of_frame(bytes, size, &scan) && scan.width == layout->width &&
           scan.height == layout->height &&
           pack(&scan, 3, &(rp_jpeg_input){-1, bytes, scan.offset, (int64_t)size}, packet);
}
