/* The records of a ROS 1 bag of version 2.0: a header of NAME=VALUE fields, and data, each after its length.
 */
#include "core/system.h"
#include "modules/bags/record.h"

#define SIGNATURE "#ROSBAG V2.0\n"

enum { MESSAGE = 2, BAG_HEADER, MESSAGE_INDEX, CHUNK, CHUNK_INFO, CONNECTION };
enum { MAX_HEADER_BYTES = 64 << 10, MAX_DATA_BYTES = 16 << 20 };

/* A field that is missing is empty. */
static rp_span field(rp_span header, const char *name) {
    size_t length = strlen(name);
    for (rp_fields rest = rp_fields_of(header); rest.at < rest.size && !rest.failed;) {
        rp_span pair = rp_take_counted(&rest);
        if (pair.length > length && pair.text[length] == '=' && memcmp(pair.text, name, length) == 0)
            return rp_span_between(pair.text + length + 1, rp_span_end(pair));
    }
    return (rp_span){"", 0};
}

static uint64_t number(rp_span header, const char *name, size_t bytes, bool *failed) {
    rp_fields value = rp_fields_of(field(header, name));
    *failed |= value.size != bytes;
    return rp_take_unsigned(&value, bytes);
}

static int fail_malformed(rp_error *error) {
    return rp_fail(error, RP_ERROR_DATA, "a record is malformed");
}

static int read_header(rp_stretch *from, int64_t at, int64_t end, rp_span *header, rp_record *record,
                       rp_error *error) {
    rp_fields fields;
    if (at + 4 > end)
        return RP_END;
    RP_TRY(rp_stretch_view(from, at, 4, &fields, error));
    int64_t size = rp_take_unsigned(&fields, 4);
    if (size > MAX_HEADER_BYTES)
        return fail_malformed(error);
    *record = (rp_record){.at = at + size + 8};
    if (record->at > end)
        return RP_END;
    RP_TRY(rp_stretch_view(from, at, size + 8, &fields, error));
    *header = rp_take_counted(&fields);
    record->end = record->at + (int64_t)rp_take_unsigned(&fields, 4);
    return RP_OK;
}

static int read_start(rp_stretch *file, int64_t *first, int64_t *index, rp_error *error) {
    rp_span header;
    rp_record record;
    int status = read_header(file, strlen(SIGNATURE), file->size, &header, &record, error);
    if (status != RP_OK)
        return status == RP_END ? rp_fail(error, RP_ERROR_DATA, "the file ends within its header") : status;
    if (field(header, "encryptor").length && !rp_spells(field(header, "encryptor"), "rosbag/NoEncryptor"))
        return rp_fail(error, RP_ERROR_UNSUPPORTED, "the bag is encrypted; run `rosbag decrypt` on it first");
    bool failed = false;
    *first = record.end;
    *index = (int64_t)(number(header, "index_pos", 8, &failed) & INT64_MAX);
    return RP_OK;
}

static int read_chunk(rp_span header, rp_record *record, rp_error *error) {
    bool failed = false;
    rp_bag_codec codec;
    RP_TRY(rp_find_bag_codec(field(header, "compression"), &codec, error));
    /* The recorder fills in both sizes when it closes the chunk. If it never did, the chunk lasts to the end.
     */
    if (record->end == record->at && codec)
        record->end = INT64_MAX;
    record->kind = RP_RECORD_CHUNK;
    record->chunk = (rp_chunk){record->at, record->end - record->at,
                               (int64_t)number(header, "size", 4, &failed), .codec = codec};
    return failed || (!codec && record->chunk.size != record->chunk.plain_size) ? fail_malformed(error)
                                                                                : RP_OK;
}

/* A connection or a chunk's entry in the index, with its data. */
static int read_whole(rp_stretch *from, int64_t at, int operation, rp_record *record, rp_error *error) {
    rp_fields fields;
    if (record->end - at > MAX_DATA_BYTES)
        return fail_malformed(error);
    RP_TRY(rp_stretch_view(from, at, record->end - at, &fields, error));
    rp_span header = rp_take_counted(&fields), data = rp_take_counted(&fields);
    if (operation == CHUNK_INFO) {
        record->kind = RP_RECORD_INDEX;
        record->at = (int64_t)(number(header, "chunk_pos", 8, &fields.failed) & INT64_MAX);
        record->counts = data;
    } else {
        record->kind = RP_RECORD_CHANNEL;
        record->id = number(header, "conn", 4, &fields.failed);
        record->topic = field(header, "topic");
        record->type = field(data, "type");
        record->encoding = rp_span_of("ros1");
        fields.failed |= !record->topic.length || !record->type.length;
    }
    return fields.failed ? fail_malformed(error) : RP_OK;
}

static int read_record(rp_stretch *from, int64_t at, int64_t end, rp_record *record, rp_error *error) {
    rp_span header;
    RP_TRY(read_header(from, at, end, &header, record, error));
    bool failed = false;
    int operation = (int)number(header, "op", 1, &failed);
    if (operation < MESSAGE || operation > CONNECTION)
        return fail_malformed(error);
    if (operation == CHUNK)
        return read_chunk(header, record, error);
    if (record->end > end)
        return RP_END;
    if (operation == CHUNK_INFO || operation == CONNECTION)
        return read_whole(from, at, operation, record, error);
    if (operation == MESSAGE) {
        uint64_t time = number(header, "time", 8, &failed);
        record->kind = RP_RECORD_MESSAGE;
        record->id = number(header, "conn", 4, &failed);
        record->logged = (int64_t)(time & UINT32_MAX) * RP_SECOND + (int64_t)(time >> 32);
    }
    return failed ? fail_malformed(error) : RP_OK;
}

const rp_record_format rp_ros1_format = {SIGNATURE, 4, 4, false, read_start, read_record};
