#include "modules/bags/database.h"

#include "modules/bags/sqlite_file.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

enum {
    ZSTD_BLOCK_BYTES = 132 << 10, /* enough of a compressed message for its head */
    ROWS_TRIED = 192,             /* after damage, before the rest is given up */
};

/* Each read has a connection of its own, so that threads share nothing, and a bag of many files holds none
 * open. */
struct rp_database {
    /* If a killed recorder left its last messages in a write-ahead log, only SQLite's own file layer reads
     * them. The listing's connection then stays open, so that the log is indexed once. */
    char *logged_path;
    sqlite3 *listing;
    uint8_t *head;
};

int rp_database_open(const char *path, rp_database **database, rp_error *error) {
    char *log = NULL;
    rp_database *opened = *database = calloc(1, sizeof *opened);
    if (!opened || (path && asprintf(&log, "%s-wal", path) < 0))
        return rp_fail_memory(error);
    struct stat facts;
    bool has_log = log && stat(log, &facts) == 0 && facts.st_size > 0;
    free(log);
    /* An absolute path, as SQLite takes some others for addresses. */
    return !has_log || (opened->logged_path = realpath(path, NULL)) ? RP_OK : rp_fail_memory(error);
}

void rp_database_close(rp_database *database) {
    if (!database)
        return;
    sqlite3_close(database->listing);
    free(database->logged_path);
    free(database);
}

static int judge(int result, sqlite3 *connection, rp_error *error) {
    if (result == SQLITE_OK || result == SQLITE_DONE)
        return RP_OK;
    if (result == SQLITE_CANTOPEN || result == SQLITE_READONLY)
        return rp_fail(
            error, RP_ERROR_IO,
            "its last messages are in its -wal file, which SQLite reads only in a folder where it can "
            "write; copy the bag to one");
    return rp_fail(error, RP_ERROR_DATA, "%s",
                   sqlite3_errcode(connection) == result ? sqlite3_errmsg(connection)
                                                         : sqlite3_errstr(result));
}

static int open_connection(const rp_database *database, int descriptor, sqlite3 **connection,
                           rp_error *error) {
    int result = database->logged_path
                     ? sqlite3_open_v2(database->logged_path, connection, SQLITE_OPEN_READONLY, NULL)
                     : rp_sqlite_open_descriptor(descriptor, connection);
    RP_TRY(judge(result, *connection, error));
    /* A file's own views and functions could run without end. The last setting lets a cut file open. */
    sqlite3_db_config(*connection, SQLITE_DBCONFIG_ENABLE_VIEW, 0, NULL);
    sqlite3_db_config(*connection, SQLITE_DBCONFIG_TRUSTED_SCHEMA, 0, NULL);
    sqlite3_db_config(*connection, SQLITE_DBCONFIG_WRITABLE_SCHEMA, 1, NULL);
    return RP_OK;
}

static rp_span text_at(sqlite3_stmt *row, int column) {
    const char *text = (const char *)sqlite3_column_text(row, column);
    return rp_span_of(text ? text : "");
}

static int list_topics(sqlite3 *connection, rp_catalogue *catalogue, rp_error *error) {
    sqlite3_stmt *row;
    int status = RP_OK,
        result = sqlite3_prepare_v2(connection, "SELECT id, name, type, serialization_format FROM topics", -1,
                                    &row, NULL);
    while (row && status == RP_OK && (result = sqlite3_step(row)) == SQLITE_ROW)
        status = rp_catalogue_add_channel(catalogue, sqlite3_column_int64(row, 0), text_at(row, 1),
                                          text_at(row, 2), text_at(row, 3), error);
    if (status == RP_OK)
        status = judge(result, connection, error);
    sqlite3_finalize(row);
    return status;
}

static int read_head(sqlite3_blob *blob, uint8_t *head, int64_t *size) {
    *size = rp_least(sqlite3_blob_bytes(blob), 1024);
    int result = sqlite3_blob_read(blob, head, (int)*size, 0);
    bool is_compressed = result == SQLITE_OK && rp_starts_like_zstd(&(rp_fields){head, .size = *size});
    *size = rp_least(sqlite3_blob_bytes(blob), is_compressed ? ZSTD_BLOCK_BYTES : RP_MESSAGE_HEAD_BYTES);
    return result == SQLITE_OK ? sqlite3_blob_read(blob, head, (int)*size, 0) : result;
}

static int list_message(rp_database *database, sqlite3_stmt *row, rp_catalogue *catalogue, rp_error *error) {
    rp_topic *topic;
    RP_TRY(rp_catalogue_count(catalogue, sqlite3_column_int64(row, 1), &topic, error));
    if (!topic)
        return RP_OK;
    rp_bag_frame frame = {.at = sqlite3_column_int64(row, 0), .logged = sqlite3_column_int64(row, 2)};
    rp_stretch head = {.memory = database->head};
    sqlite3_blob *blob;
    int result = sqlite3_blob_open(database->listing, "main", "messages", "data", frame.at, 0, &blob);
    if (result == SQLITE_OK) {
        frame.size = sqlite3_blob_bytes(blob);
        result = read_head(blob, database->head, &head.size);
    }
    int status = judge(result, database->listing, error);
    sqlite3_blob_close(blob);
    RP_TRY(status);
    return rp_catalogue_add_message(catalogue, topic, (rp_message){&head, .size = head.size}, frame,
                                    &(rp_chunk){0}, error);
}

/* After damage it asks for later and later rows, until one can be read. */
static int list_messages(rp_database *database, sqlite3_stmt *row, rp_catalogue *catalogue, rp_error *error) {
    int64_t last = INT64_MIN;
    for (int failures = 0; failures < ROWS_TRIED;) {
        int result = sqlite3_step(row);
        if (result == SQLITE_DONE)
            break;
        bool is_later = result == SQLITE_ROW && sqlite3_column_int64(row, 0) > last;
        int status = is_later
                         ? list_message(database, row, catalogue, error)
                         : judge(result == SQLITE_ROW ? SQLITE_CORRUPT : result, database->listing, error);
        if (status != RP_OK && status != RP_ERROR_DATA)
            return status;
        if (status != RP_OK && !failures)
            rp_name_damage(catalogue, "damaged after its message %" PRId64 ": %s; messages there are lost",
                           last < 0 ? 0 : last, error->message);
        failures = status == RP_OK ? 0 : is_later ? 1 : failures + 1;
        if (is_later) {
            last = sqlite3_column_int64(row, 0);
            continue;
        }
        last = rp_least(last < 0 ? 0 : last, INT64_MAX / 2) + (INT64_C(1) << failures / 8);
        sqlite3_reset(row);
        sqlite3_bind_int64(row, 1, last + 1);
    }
    return RP_OK;
}

static void name_cut_end(int descriptor, rp_catalogue *catalogue) {
    struct stat facts;
    rp_fields header;
    rp_error unused;
    rp_stretch file = {fstat(descriptor, &facts) == 0 ? facts.st_size : 0, .descriptor = descriptor};
    if (rp_stretch_view(&file, 16, 16, &header, &unused) == RP_OK) {
        header.big_endian = true;
        int64_t page = rp_take_unsigned(&header, 2);
        rp_take_bytes(&header, 10);
        int64_t stated = (page == 1 ? 65536 : page) * (int64_t)rp_take_unsigned(&header, 4);
        if (file.size < stated)
            rp_name_damage(catalogue,
                           "the file is cut short, at %" PRId64 " of %" PRId64
                           " bytes; its whole messages are read",
                           file.size, stated);
    }
    rp_stretch_free(&file);
}

static int list_all(rp_database *database, int descriptor, rp_catalogue *catalogue, rp_error *error) {
    if (!database->logged_path)
        name_cut_end(descriptor, catalogue);
    RP_TRY(open_connection(database, descriptor, &database->listing, error));
    RP_TRY(list_topics(database->listing, catalogue, error));
    sqlite3_stmt *row;
    static const char query[] =
        "SELECT rowid, topic_id, timestamp FROM messages WHERE rowid >= ? ORDER BY rowid";
    RP_TRY(judge(sqlite3_prepare_v2(database->listing, query, -1, &row, NULL), database->listing, error));
    sqlite3_bind_int64(row, 1, INT64_MIN);
    int status = list_messages(database, row, catalogue, error);
    sqlite3_finalize(row);
    return status;
}

int rp_database_list(rp_database *database, int descriptor, rp_catalogue *catalogue, rp_error *error) {
    database->head = malloc(ZSTD_BLOCK_BYTES);
    int status = database->head ? list_all(database, descriptor, catalogue, error) : rp_fail_memory(error);
    free(database->head);
    if (!database->logged_path) {
        sqlite3_close(database->listing);
        database->listing = NULL;
    }
    if (status != RP_ERROR_DATA)
        return status;
    rp_name_damage(catalogue, "the database is damaged, or is not rosbag2's: %s", error->message);
    return RP_OK;
}

int rp_database_read(const rp_database *database, int descriptor, const rp_bag_frame *frame, void *to,
                     rp_error *error) {
    sqlite3 *connection;
    sqlite3_blob *blob = NULL;
    int status = open_connection(database, descriptor, &connection, error);
    if (status == RP_OK) {
        int result = sqlite3_blob_open(connection, "main", "messages", "data", frame->at, 0, &blob);
        status = judge(result ? result : sqlite3_blob_read(blob, to, (int)frame->size, 0), connection, error);
    }
    sqlite3_blob_close(blob);
    sqlite3_close(connection);
    return status;
}
