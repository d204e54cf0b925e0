#include "modules/bags/message.h"

#include "core/system.h"

enum { CDR_PREFIX_BYTES = 4 };

int rp_message_decompress(rp_message *message, size_t limit, rp_message_storage *storage, rp_error *error) {
    rp_fields start;
    RP_TRY(rp_stretch_view(message->from, message->at, rp_least(message->size, 4), &start, error));
    if (!message->is_cdr || !rp_starts_like_zstd(&start)) /* CDR starts with a zero */
        return RP_OK;
    int status = rp_decompress(&(rp_compressed){RP_ZSTD, message->from, message->at, message->size}, limit,
                               &storage->bytes, error);
    storage->stretch = (rp_stretch){storage->bytes.size, .memory = storage->bytes.bytes};
    *message = (rp_message){&storage->stretch, 0, storage->stretch.size, true};
    return status == RP_AGAIN ? RP_OK : status;
}

/* The prefix gives the byte order, and whether this is CDR's first version or its second. */
static int read_cdr_prefix(rp_fields *fields, rp_error *error) {
    enum { FIRST = 0, SECOND = 6, LITTLE_ENDIAN_BIT = 1 };
    fields->big_endian = true;
    unsigned kind = rp_take_unsigned(fields, CDR_PREFIX_BYTES) >> 16, version = kind & ~LITTLE_ENDIAN_BIT;
    if (fields->failed || (version != FIRST && version != SECOND))
        return rp_fail(error, RP_ERROR_DATA, "the message is damaged, or is not plain CDR");
    *fields = (rp_fields){fields->bytes + CDR_PREFIX_BYTES, fields->size - CDR_PREFIX_BYTES,
                          .widest_alignment = version == FIRST ? 8 : 4, .big_endian = kind == version};
    return RP_OK;
}

int rp_message_begin(const rp_message *message, rp_fields *fields, int64_t *stamp, rp_error *error) {
    RP_TRY(rp_stretch_view(message->from, message->at, rp_least(message->size, RP_MESSAGE_HEAD_BYTES), fields,
                           error));
    if (message->is_cdr)
        RP_TRY(read_cdr_prefix(fields, error));
    else
        rp_take_bytes(fields, 4); /* its sequence number */
    int64_t seconds = rp_take_unsigned(fields, 4), nanoseconds = rp_take_unsigned(fields, 4);
    *stamp = message->is_cdr && seconds > INT32_MAX ? 0 : seconds * RP_SECOND + nanoseconds;
    rp_take_string(fields); /* its frame of reference */
    return RP_OK;
}

int rp_message_take_array(const rp_message *message, rp_fields *fields, rp_message *array, rp_error *error) {
    int64_t size = rp_take_unsigned(fields, 4),
            before = fields->at + (message->is_cdr ? CDR_PREFIX_BYTES : 0);
    if (fields->failed || size > message->size - before)
        return rp_fail(error, RP_ERROR_DATA, "the message is damaged: it is shorter than its fields say");
    *array = (rp_message){message->from, message->at + before, .size = size};
    return RP_OK;
}
