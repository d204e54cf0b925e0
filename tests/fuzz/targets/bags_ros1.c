/* ROS 1 bags in each compression, with their index. */
#include "bag_files.h"

static void put_field(rp_text *header, const char *name, const void *value, size_t size) {
    rp_text pair = {0};
    rp_text_print(&pair, "%s=", name);
    rp_text_add(&pair, value, size);
    put_part(header, &pair, 4);
}

static void put_record(rp_text *into, char operation, rp_text *header, rp_text *data) {
    put_field(header, "op", &operation, 1);
    put_part(into, header, 4);
    put_part(into, data, 4);
}

static void put_connections(rp_text *into) {
    static const char *const connections[][2] = {{"/image", "sensor_msgs/Image"},
                                                 {"/camera_info", "sensor_msgs/CameraInfo"}};
    for (int id = 0; id < RP_COUNT(connections); id++) {
        rp_text header = {0}, data = {0};
        put_field(&header, "conn", &id, 4);
        put_field(&header, "topic", connections[id][0], strlen(connections[id][0]));
        put_field(&data, "type", connections[id][1], strlen(connections[id][1]));
        put_record(into, 7, &header, &data);
    }
}

static void put_chunk(rp_text *into, int second, rp_bag_codec codec) {
    rp_text header = {0}, records = {0};
    if (second == 1)
        put_connections(&records);
    for (int id = 0; id < 2; id++) {
        rp_text message = id ? info_message(false) : image_message(false, second, "bgr8");
        put_field(&header, "conn", &id, 4);
        put_field(&header, "time", &(int64_t){second}, 8);
        put_record(&records, 2, &header, &message);
    }
    const char *name = codec == RP_BZ2 ? "bz2" : codec == RP_LZ4 ? "lz4" : "none";
    put_field(&header, "compression", name, strlen(name));
    put_field(&header, "size", &records.length, 4);
    compress_part(&records, codec);
    put_record(into, 5, &header, &records);
}

static void add_bag(rp_bag_codec codec, bool has_index) {
    rp_text file = {0}, index = {0}, header = {0}, data = {0};
    rp_text_print(&file, "#ROSBAG V2.0\n");
    put_field(&header, "index_pos", &(int64_t){0}, 8);
    size_t index_field = file.length + 4 + header.length - 8;
    put_record(&file, 3, &header, &data);
    put_connections(&index);
    for (int second = 1; second <= 4; second++) {
        put_field(&header, "chunk_pos", &(uint64_t){file.length}, 8);
        put_number(&data, UINT64_C(1) << 32, 8);
        put_record(&index, 6, &header, &data);
        put_chunk(&file, second, codec);
    }
    if (has_index)
        memcpy(file.data + index_field, &(uint64_t){file.length}, 8);
    put_part(&file, &index, 0);
    take_seed(&file);
}

void make_seeds(void) {
    add_bag(RP_UNCOMPRESSED, true);
    add_bag(RP_UNCOMPRESSED, false);
    add_bag(RP_BZ2, true);
    add_bag(RP_LZ4, false);
}

bool try_input(const char *bytes, size_t size) {
    return try_bag(bytes, size);
}
