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

typedef struct walk {
    const uint8_t *next, *end;
    int length_size;
    const uint8_t *unit, *unit_end;
} walk;

static walk begin_walk(const AVCodecParameters *parameters, const AVPacket *packet) {
    walk self = {packet->data, packet->data + packet->size, .length_size = length_size(parameters)};
    self.next = self.length_size ? self.next : after_start_code(self.next, self.end);
    return self;
}

/* The unit is given without the zeros that some encoders pad it with, and may be empty. */
static bool next_unit(walk *self) {
    if (self->end - self->next <= self->length_size)
        return false;
    uint32_t length = 0;
    for (int i = 0; i < self->length_size; i++)
        length = length << 8 | *self->next++;
    self->unit = self->next;
    self->next = self->length_size ? self->unit + FFMIN(length, self->end - self->unit)
                                   : after_start_code(self->unit, self->end);
    self->unit_end = self->length_size || self->next == self->end ? self->next : self->next - 3;
    while (self->unit_end > self->unit && !self->unit_end[-1])
        self->unit_end--;
    return true;
}

static int type_of(const AVCodecParameters *parameters, const walk *self) {
    return self->unit == self->unit_end               ? 0
           : parameters->codec_id == AV_CODEC_ID_H264 ? *self->unit & 0x9f
                                                      : *self->unit >> 1;
}

/* The types below it are slices. */
static int first_header_type(const AVCodecParameters *parameters) {
    return parameters->codec_id == AV_CODEC_ID_H264 ? 6 : 32;
}

bool rp_has_blank_stretch(const AVCodecParameters *parameters, const AVPacket *packet) {
    if (!find_zeros(packet->data, packet->data + packet->size))
        return false;
    for (walk self = begin_walk(parameters, packet); next_unit(&self);)
        if (type_of(parameters, &self) < first_header_type(parameters) &&
            find_zeros(self.unit, self.unit_end))
            return true;
    return false;
}

bool rp_has_only_headers(const AVCodecParameters *parameters, const AVPacket *packet) {
    enum { LARGEST = 4096 };
    if (packet->size > LARGEST)
        return false;
    int first = first_header_type(parameters), last = parameters->codec_id == AV_CODEC_ID_H264 ? 12 : 40;
    bool has_parameters = false;
    for (walk self = begin_walk(parameters, packet); next_unit(&self);) {
        int type = type_of(parameters, &self);
        if (type < first || type > last)
            return false;
        has_parameters |= type == first + 2; /* of pictures */
    }
    return has_parameters;
}
