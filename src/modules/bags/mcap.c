/* The records of MCAP: an operation's byte, a 64-bit length, and little-endian fields. */
#include "modules/bags/record.h"

#define SIGNATURE "\x89MCAP0\r\n"

enum { FOOTER = 2, SCHEMA, CHANNEL, MESSAGE, CHUNK, CHUNK_INDEX = 8, STATISTICS = 11, DATA_END = 15 };
enum {
    SIGNATURE_BYTES = 8,
    HEAD_BYTES = 9,
    FOOTER_BYTES = 20,
    NAMES_BYTES = 4096,
    STATISTICS_BYTES = 1 << 20
};

/* Keeps sums of offsets from overflowing. */
static int64_t take_offset(rp_fields *fields) {
    uint64_t number = rp_take_unsigned(fields, 8);
    fields->failed |= number >> 60 != 0;
    return fields->failed ? 0 : (int64_t)number;
}

static int read_start(rp_stretch *file, int64_t *first, int64_t *index, rp_error *error) {
    enum { TAIL_BYTES = HEAD_BYTES + FOOTER_BYTES + SIGNATURE_BYTES };
    *first = SIGNATURE_BYTES;
    *index = 0;
    if (file->size < SIGNATURE_BYTES + TAIL_BYTES)
        return RP_OK;
    rp_fields tail;
    int64_t footer = file->size - TAIL_BYTES;
    RP_TRY(rp_stretch_view(file, footer, TAIL_BYTES, &tail, error));
    if (*tail.bytes != FOOTER ||
        memcmp(tail.bytes + TAIL_BYTES - SIGNATURE_BYTES, SIGNATURE, SIGNATURE_BYTES) != 0)
        return RP_OK;
    rp_take_bytes(&tail, HEAD_BYTES);
    int64_t summary = take_offset(&tail);
    *index = summary > SIGNATURE_BYTES && summary < footer ? summary : footer;
    return RP_OK;
}

static int read_chunk(rp_fields *fields, int64_t content, rp_record *record, rp_error *error) {
    rp_chunk *chunk = &record->chunk;
    rp_take_bytes(fields, 16); /* its first and last time */
    chunk->plain_size = take_offset(fields);
    chunk->crc = rp_take_unsigned(fields, 4);
    rp_span compression = rp_take_string(fields);
    chunk->size = take_offset(fields);
    chunk->at = content + fields->at;
    rp_bag_codec codec;
    RP_TRY(rp_find_bag_codec(compression, &codec, error));
    chunk->codec = codec;
    fields->failed |= chunk->at + chunk->size > record->end || (!codec && chunk->size != chunk->plain_size);
    return RP_OK;
}

static rp_record_kind read_fields(int operation, rp_fields *fields, int64_t content, rp_record *record) {
    switch (operation) {
    case SCHEMA:
        record->id = rp_take_unsigned(fields, 2);
        record->type = rp_take_string(fields);
        return RP_RECORD_SCHEMA;
    case CHANNEL:
        record->id = rp_take_unsigned(fields, 2);
        record->schema = rp_take_unsigned(fields, 2);
        record->topic = rp_take_string(fields);
        record->encoding = rp_take_string(fields);
        return RP_RECORD_CHANNEL;
    case MESSAGE:
        record->id = rp_take_unsigned(fields, 2);
        rp_take_bytes(fields, 4); /* its sequence number */
        record->logged = (int64_t)rp_take_unsigned(fields, 8);
        rp_take_bytes(fields, 8); /* when it was published */
        record->at = content + fields->at;
        return RP_RECORD_MESSAGE;
    case CHUNK_INDEX:
        rp_take_bytes(fields, 16); /* its first and last time */
        record->at = take_offset(fields);
        return RP_RECORD_INDEX;
    case STATISTICS:
        rp_take_bytes(fields, 42); /* totals and times */
        record->counts = rp_take_counted(fields);
        return RP_RECORD_INDEX;
    case DATA_END:
    case FOOTER:
        fields->failed |= fields->size != (operation == FOOTER ? FOOTER_BYTES : 4);
        return RP_RECORD_DATA_END;
    default:
        fields->failed |= operation == 0;
        return RP_RECORD_OTHER;
    }
}

static int read_record(rp_stretch *from, int64_t at, int64_t end, rp_record *record, rp_error *error) {
    int64_t content = at + HEAD_BYTES;
    if (content > end)
        return RP_END;
    rp_fields head, fields;
    RP_TRY(rp_stretch_view(from, at, HEAD_BYTES, &head, error));
    int operation = (int)rp_take_unsigned(&head, 1);
    *record = (rp_record){RP_RECORD_CHUNK, .end = content + take_offset(&head)};
    if (record->end > end && operation != CHUNK)
        return RP_END;
    int64_t wanted = operation == STATISTICS                       ? STATISTICS_BYTES
                     : operation == SCHEMA || operation == CHANNEL ? NAMES_BYTES
                                                                   : 128;
    RP_TRY(rp_stretch_view(from, content, rp_least(wanted, rp_least(record->end, end) - content), &fields,
                           error));
    if (operation == CHUNK)
        RP_TRY(read_chunk(&fields, content, record, error));
    else
        record->kind = read_fields(operation, &fields, content, record);
    if (!head.failed && !fields.failed)
        return RP_OK;
    return record->end > end ? RP_END : rp_fail(error, RP_ERROR_DATA, "a record is malformed");
}

const rp_record_format rp_mcap_format = {SIGNATURE, 2, 8, true, read_start, read_record};
