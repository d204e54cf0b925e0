#include "codecs/jpeg_data.h"

#include "formats/image/rows.h"

#include <string.h>

/* A piece stays in the cache while it is closed up, and little is read of a file's next frame. */
enum { PIECE_BYTES = 64 * 1024, FIRST_RESTART = 0xd0, END_OF_IMAGE = 0xd9 };

typedef struct progress {
    unsigned *starts;
    unsigned intervals, interval_count;
    bool is_padding; /* 0xff has come twice, which only a marker may follow */
    int last_marker; /* that ends the data; -1 until then */
} progress;

static bool read_piece(const rp_jpeg_input *input, uint8_t *to, size_t size) {
    if (!input->bytes)
        return rp_read_exactly(input->descriptor, input->offset, to, size, &(rp_error){0}) == RP_OK;
    memcpy(to, input->bytes + input->offset, size);
    return true;
}

/* Closes up the `size` bytes after the packet's length. Returns how many it used: not a last 0xff. */
static size_t close_up(progress *state, size_t size, rp_packet *packet) {
    uint8_t *const first = packet->bytes + packet->length, *const end = first + size;
    uint8_t *from = first, *to = first;
    while (state->last_marker < 0) {
        const uint8_t *found = memchr(from, 0xff, end - from);
        size_t plain = (found ? found : end) - from;
        memmove(to, from, plain);
        to += plain;
        from += plain;
        if (end - from < 2)
            break;
        int code = from[1];
        if (code == 0 && !state->is_padding)
            *to++ = 0xff;
        else if (code == FIRST_RESTART + (int)((state->intervals - 1) % 8) &&
                 state->intervals <= state->interval_count)
            state->starts[state->intervals++] = (unsigned)(to - packet->bytes);
        else if (code != 0xff)
            state->last_marker = code;
        state->is_padding = code == 0xff;
        from += state->is_padding ? 1 : 2;
    }
    packet->length += to - first;
    return from - first;
}

bool rp_jpeg_append_data(rp_jpeg_input *input, unsigned *starts, unsigned interval_count, size_t room,
                         rp_packet *packet) {
    progress state = {starts, 1, interval_count, .last_marker = -1};
    starts[0] = (unsigned)packet->length;
    while (state.last_marker < 0 && input->offset < input->size) {
        size_t size = input->size - input->offset < PIECE_BYTES ? input->size - input->offset : PIECE_BYTES;
        size = size < room - packet->length ? size : room - packet->length;
        size_t used =
            read_piece(input, packet->bytes + packet->length, size) ? close_up(&state, size, packet) : 0;
        if (!used)
            return false;
        input->offset += (int64_t)used;
    }
    if (state.intervals > interval_count) /* some cameras end the last interval with a marker too */
        packet->length = starts[interval_count];
    starts[interval_count] = (unsigned)packet->length;
    return state.intervals >= interval_count &&
           (state.last_marker == END_OF_IMAGE || (state.last_marker < 0 && input->bytes));
}
