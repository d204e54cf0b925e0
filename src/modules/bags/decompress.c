#include "modules/bags/decompress.h"

#include "core/file.h"

#include <bzlib.h>
#include <lz4frame.h>
#include <stdlib.h>
#include <zstd.h>

enum { SMALL_PIECE = 256 << 10, LARGE_PIECE = 64 << 20, USUAL_RATIO = 16 };

int rp_find_bag_codec(rp_span name, rp_bag_codec *codec, rp_error *error) {
    static const char *const names[] = {"none", "zstd", "lz4", "bz2"};
    for (int i = 0; i < RP_COUNT(names); i++) {
        *codec = (rp_bag_codec)i;
        if (!name.length || rp_spells(name, names[i]))
            return RP_OK;
    }
    return rp_fail(error, RP_ERROR_DATA, "a chunk is compressed by '%.*s', and not by zstd, lz4 or bz2",
                   (int)rp_least(name.length, 16), name.text);
}

bool rp_starts_like_zstd(const rp_fields *start) {
    rp_fields fields = *start;
    return rp_take_unsigned(&fields, 4) == ZSTD_MAGICNUMBER;
}

typedef struct decoder {
    rp_compressed rest;
    int64_t piece; /* how much input to take at once */
    rp_fields input;
    bool is_whole; /* the output so far ends where a stream does */
    ZSTD_DCtx *zstd;
    LZ4F_dctx *lz4;
    bz_stream bz2;
} decoder;

static int open_decoder(decoder *self, rp_error *error) {
    bool is_open = self->rest.codec == RP_ZSTD  ? (self->zstd = ZSTD_createDCtx()) != NULL
                   : self->rest.codec == RP_LZ4 ? !LZ4F_createDecompressionContext(&self->lz4, LZ4F_VERSION)
                                                : BZ2_bzDecompressInit(&self->bz2, 0, 0) == BZ_OK;
    return is_open ? RP_OK : rp_fail_memory(error);
}

static void close_decoder(decoder *self) {
    ZSTD_freeDCtx(self->zstd);
    LZ4F_freeDecompressionContext(self->lz4);
    BZ2_bzDecompressEnd(&self->bz2);
}

/* Both sizes become what was used. Gives 0 at a stream's end, and -1 for damage. */
static int step(decoder *self, const uint8_t *from, size_t *taken, uint8_t *to, size_t *given) {
    if (self->rest.codec == RP_ZSTD) {
        ZSTD_inBuffer input = {from, *taken, 0};
        ZSTD_outBuffer output = {to, *given, 0};
        size_t result = ZSTD_decompressStream(self->zstd, &output, &input);
        *taken = input.pos;
        *given = output.pos;
        return ZSTD_isError(result) ? -1 : result != 0;
    }
    if (self->rest.codec == RP_LZ4) {
        size_t result = LZ4F_decompress(self->lz4, to, given, from, taken, NULL);
        return LZ4F_isError(result) ? -1 : result != 0;
    }
    self->bz2.next_in = (char *)from;
    self->bz2.avail_in = *taken;
    self->bz2.next_out = (char *)to;
    self->bz2.avail_out = *given;
    int result = BZ2_bzDecompress(&self->bz2);
    *taken -= self->bz2.avail_in;
    *given -= self->bz2.avail_out;
    return result < 0 ? -1 : result != BZ_STREAM_END;
}

/* RP_AGAIN once `into` holds `room` bytes. */
static int fill(decoder *self, rp_decompressed *into, size_t room, rp_error *error) {
    rp_compressed *rest = &self->rest;
    rp_fields *input = &self->input;
    while (!self->is_whole || input->at < input->size || rest->size) {
        if (into->size == room)
            return RP_AGAIN;
        if (input->at == input->size) {
            RP_TRY(rp_stretch_view(rest->from, rest->at, rp_least(rest->size, self->piece), input, error));
            rest->at += input->size;
            rest->size -= input->size;
        }
        size_t taken = input->size - input->at, given = room - into->size;
        int result = step(self, input->bytes + input->at, &taken, into->bytes + into->size, &given);
        if (result < 0 || (!taken && !given))
            return rp_fail(error, RP_ERROR_DATA, "compressed data is %s",
                           result < 0 ? "corrupt" : "cut short");
        input->at += taken;
        into->size += given;
        self->is_whole = result == 0;
    }
    return RP_OK;
}

static int make_room(rp_decompressed *into, size_t room, rp_error *error) {
    if (room <= into->capacity)
        return RP_OK;
    uint8_t *grown = realloc(into->bytes, room);
    if (!grown)
        return rp_fail_memory(error);
    into->bytes = grown;
    into->capacity = room;
    return RP_OK;
}

static int fill_growing(decoder *self, size_t limit, rp_decompressed *into, rp_error *error) {
    RP_TRY(open_decoder(self, error));
    size_t room = USUAL_RATIO * rp_least(self->rest.size, limit) + SMALL_PIECE;
    for (room = room > into->capacity ? room : into->capacity;; room *= 2) {
        room = rp_least(room, limit);
        RP_TRY(make_room(into, room, error));
        int status = fill(self, into, room, error);
        if (status != RP_AGAIN || room == limit)
            return status;
    }
}

int rp_decompress(const rp_compressed *data, size_t limit, rp_decompressed *into, rp_error *error) {
    /* With all of a stream and room for its result, the libraries copy nothing. */
    decoder self = {*data, .piece = rp_least(limit + SMALL_PIECE, LARGE_PIECE)};
    into->size = 0;
    int status = fill_growing(&self, limit, into, error);
    close_decoder(&self);
    return status;
}

int rp_decompress_to_file(const rp_compressed *data, int descriptor, const char *name, rp_error *error) {
    decoder self = {*data, .piece = SMALL_PIECE};
    rp_decompressed piece = {0};
    int status = open_decoder(&self, error);
    if (status == RP_OK)
        status = make_room(&piece, SMALL_PIECE, error);
    for (bool goes_on = status == RP_OK; goes_on; goes_on = status == RP_AGAIN) {
        piece.size = 0;
        status = fill(&self, &piece, SMALL_PIECE, error);
        if (rp_write_all(descriptor, name, piece.bytes, piece.size, error) != RP_OK)
            status = RP_ERROR_IO;
    }
    close_decoder(&self);
    free(piece.bytes);
    return status;
}
