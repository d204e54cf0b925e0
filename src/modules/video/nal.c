#include "modules/video/nal.h"

#include <string.h>

/* Of the number before each unit; 0 if start codes part them. */
static int length_size(const AVCodecParameters *parameters) {
    int place = parameters->codec_id == AV_CODEC_ID_H264 ? 4 : 21;
    const uint8_t *header = parameters->extradata;
    return parameters->extradata_size > place && *header == 1 ? (header[place] & 3) + 1 : 0;
}

/* Where the first unit from `at` on begins; `end` if none does. */
static const uint8_t *after_start_code(const uint8_t *at, const uint8_t *end) {
    const uint8_t *code = memmem(at, end - at, "\0\0\1", 3);
    return code ? code + 3 : end;
}

bool rp_is_monochrome_h264(const AVCodecParameters *parameters) {
    enum { AVCC_HEADER = 8, SEQUENCE_PARAMETERS = 7, HIGH_PROFILE = 100 };
    if (parameters->codec_id != AV_CODEC_ID_H264 || parameters->extradata_size <= AVCC_HEADER)
        return false;
    const uint8_t *end = parameters->extradata + parameters->extradata_size;
    const uint8_t *unit = length_size(parameters) ? parameters->extradata + AVCC_HEADER
                                                  : after_start_code(parameters->extradata, end);
    while (unit < end && (*unit & 31) != SEQUENCE_PARAMETERS)
        unit = after_start_code(unit, end);
    /* Only the high profiles state a chroma format. Two set bits are the set's id 0, and the format 0. */
    return end - unit > 4 && unit[1] >= HIGH_PROFILE && unit[4] >> 6 == 3;
}

static const uint8_t *find_zeros(const uint8_t *at, const uint8_t *end) {
    static const uint8_t zeros[8];
    return memmem(at, end - at, zeros, sizeof zeros);
}

static bool is_blank_slice(enum AVCodecID codec, const uint8_t *unit, const uint8_t *end) {
    while (end > unit && !end[-1]) /* some encoders pad */
        end--;
    return end > unit && (codec == AV_CODEC_ID_H264 ? (*unit & 31) <= 5 : *unit >> 1 < 32) &&
           find_zeros(unit, end);
}

bool rp_has_blank_stretch(const AVCodecParameters *parameters, const AVPacket *packet) {
    const uint8_t *at = packet->data, *end = at + packet->size;
    if (!find_zeros(at, end))
        return false;
    int size = length_size(parameters);
    for (at = size ? at : after_start_code(at, end); end - at > size;) {
        uint32_t length = 0;
        for (int i = 0; i < size; i++)
            length = length << 8 | *at++;
        const uint8_t *next = size ? at + FFMIN(length, end - at) : after_start_code(at, end);
        if (is_blank_slice(parameters->codec_id, at, size || next == end ? next : next - 3))
            return true;
        at = next;
    }
    return false;
}
