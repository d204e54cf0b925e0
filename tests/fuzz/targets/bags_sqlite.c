/* rosbag2's databases, with plain and with compressed messages. */
#include "bag_files.h"

#include <sqlite3.h>

static void add_database(rp_bag_codec codec) {
    static const char tables[] =
        "PRAGMA page_size = 512;"
        "CREATE TABLE topics(id INTEGER PRIMARY KEY, name, type, serialization_format);"
        "CREATE TABLE messages(id INTEGER PRIMARY KEY, topic_id, timestamp, data);"
        "INSERT INTO topics VALUES (1, '/image', 'sensor_msgs/msg/Image', 'cdr'),"
        "                          (2, '/camera_info', 'sensor_msgs/msg/CameraInfo', 'cdr')";
    sqlite3 *database;
    sqlite3_stmt *insert = NULL;
    require(
        !sqlite3_open(":memory:", &database) && !sqlite3_exec(database, tables, NULL, NULL, NULL) &&
            !sqlite3_prepare_v2(database, "INSERT INTO messages VALUES (?1, ?2, ?1, ?3)", -1, &insert, NULL),
        "%s", sqlite3_errmsg(database));
    for (int row = 1; row <= 4; row++) {
        rp_text message = row == 1 ? info_message(true) : image_message(true, row, "mono8");
        if (row == 3)
            rp_text_add_zeros(&message, 600); /* beyond its page */
        compress_part(&message, codec);
        sqlite3_bind_int(insert, 1, row);
        sqlite3_bind_int(insert, 2, row == 1 ? 2 : 1);
        sqlite3_bind_blob(insert, 3, message.data, (int)message.length, free);
        require(sqlite3_step(insert) == SQLITE_DONE && !sqlite3_reset(insert), "%s",
                sqlite3_errmsg(database));
    }
    sqlite3_finalize(insert);
    sqlite3_int64 size;
    unsigned char *bytes = sqlite3_serialize(database, "main", &size, 0);
    add_seed(bytes, size);
    sqlite3_free(bytes);
    sqlite3_close(database);
}

void make_seeds(void) {
    add_database(RP_UNCOMPRESSED);
    add_database(RP_ZSTD);
}

bool try_input(const char *bytes, size_t size) {
    return try_bag(bytes, size);
}
