#include "codecs/shift.h"

#include "kernels/codecs/samples/shift.h"

#include <limits.h>

const rp_device_codec rp_shifter = {"kernels/codecs/samples/shift.h", {RP_SHIFT_KERNELS(RP_CODEC_KERNEL)}};

bool rp_prepare_shift(const rp_layout *layout, rp_packet *packet) {
    const int64_t pairs = (int64_t)(rp_layout_bytes(layout) / (2 * sizeof(uint16_t)));
    *(rp_shifting *)packet->bytes = (rp_shifting){(unsigned)pairs, layout->shift};
    packet->length = sizeof(rp_shifting);
    packet->codec = &rp_shifter;
    packet->blocks[0] = (unsigned)rp_divide_up(pairs, RP_SHIFTED_PAIRS);
    return pairs <= INT_MAX;
}
