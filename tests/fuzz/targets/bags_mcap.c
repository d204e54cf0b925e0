/* MCAP files: with and without chunks, in each compression, with their index. */
#include "bag_files.h"

#include <zlib.h>

static void put_record(rp_text *into, int operation, rp_text *content) {
    put_number(into, operation, 1);
    put_part(into, content, 8);
}

static void put_channels(rp_text *into) {
    static const char *const channels[][2] = {{"/a/image", "sensor_msgs/msg/Image"},
                                              {"/b/image", "sensor_msgs/msg/Image"},
                                              {"/a/camera_info", "sensor_msgs/msg/CameraInfo"}};
    for (int id = 1; id <= RP_COUNT(channels); id++) {
        rp_text content = {0};
        put_number(&content, id, 2);
        put_string(&content, channels[id - 1][1]);
        rp_text_add_zeros(&content, 8);
        put_record(into, 3, &content);
        put_number(&content, id << 16 | id, 4);
        put_string(&content, channels[id - 1][0]);
        put_string(&content, "cdr");
        rp_text_add_zeros(&content, 4);
        put_record(into, 4, &content);
    }
}

static rp_text records_at(int second) {
    rp_text records = {0};
    if (second == 1)
        put_channels(&records);
    for (int id = 1; id <= 3; id++) {
        rp_text content = {0}, message = id == 3 ? info_message(true) : image_message(true, second, "mono16");
        put_number(&content, id, 6);
        put_number(&content, second, 8);
        put_number(&content, second, 8);
        put_part(&content, &message, 0);
        put_record(&records, 5, &content);
    }
    return records;
}

static void put_chunk(rp_text *into, rp_text *records, rp_bag_codec codec, bool has_crc) {
    rp_text content = {0};
    rp_text_add_zeros(&content, 16);
    put_number(&content, records->length, 8);
    put_number(&content, has_crc ? crc32(0, (const Bytef *)records->data, records->length) : 0, 4);
    put_string(&content, codec == RP_ZSTD ? "zstd" : codec == RP_LZ4 ? "lz4" : "");
    compress_part(records, codec);
    put_part(&content, records, 8);
    put_record(into, 6, &content);
}

static rp_text make_file(bool has_chunks, rp_bag_codec codec, bool has_crc) {
    enum { SECONDS = 3 };
    rp_text file = {0}, index = {0}, content = {0};
    rp_text_print(&file, "\x89MCAP0\r\n");
    put_channels(&index);
    for (int second = 1; second <= SECONDS; second++) {
        rp_text records = records_at(second);
        if (!has_chunks) {
            put_part(&file, &records, 0);
            continue;
        }
        rp_text_add_zeros(&content, 16);
        put_number(&content, file.length, 8);
        put_record(&index, 8, &content);
        put_chunk(&file, &records, codec, has_crc);
    }
    rp_text_add_zeros(&content, 42);
    put_number(&content, 10, 4);
    put_number(&content, 1, 2);
    put_number(&content, SECONDS, 8);
    put_record(&index, 11, &content);
    put_number(&content, 0, 4);
    put_record(&file, 15, &content);
    put_number(&content, file.length, 8);
    rp_text_add_zeros(&content, 12);
    put_part(&file, &index, 0);
    put_record(&file, 2, &content);
    rp_text_print(&file, "\x89MCAP0\r\n");
    return file;
}

void make_seeds(void) {
    rp_text files[] = {make_file(false, RP_UNCOMPRESSED, false), make_file(true, RP_UNCOMPRESSED, false),
                       make_file(true, RP_UNCOMPRESSED, true),   make_file(true, RP_ZSTD, true),
                       make_file(true, RP_LZ4, false),           make_file(false, RP_UNCOMPRESSED, false)};
    compress_part(&files[RP_COUNT(files) - 1], RP_ZSTD);
    for (int i = 0; i < RP_COUNT(files); i++)
        take_seed(&files[i]);
}

bool try_input(const char *bytes, size_t size) {
    return try_bag(bytes, size);
}
