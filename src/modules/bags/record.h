/* MCAP files and ROS 1 bags are both rows of records, of which some are chunks of further records, and end
 * with an index. Each format says how to read one record. */
#ifndef RP_MODULES_BAGS_RECORD_H
#define RP_MODULES_BAGS_RECORD_H

#include "modules/bags/chunks.h"

typedef enum rp_record_kind {
    RP_RECORD_OTHER,
    RP_RECORD_SCHEMA,  /* id, type */
    RP_RECORD_CHANNEL, /* id, topic, encoding, and either type or schema */
    RP_RECORD_MESSAGE, /* its channel's id, logged, at */
    RP_RECORD_CHUNK,
    RP_RECORD_INDEX,    /* `at` is a chunk's record, or 0; `counts` */
    RP_RECORD_DATA_END, /* no message follows */
} rp_record_kind;

/* Its spans last until the stretch is read again. */
typedef struct rp_record {
    rp_record_kind kind;
    int64_t end; /* only a chunk's may lie beyond the stretch */
    uint32_t id, schema;
    rp_span type, topic, encoding;
    int64_t logged; /* when it was recorded, in nanoseconds */
    int64_t at;     /* of a message's bytes, which last until `end` */
    rp_chunk chunk;
    rp_span counts; /* pairs of a channel's id and a number of messages */
} rp_record;

typedef struct rp_record_format {
    const char *signature;
    size_t id_bytes, count_bytes; /* in a record's `counts` */
    bool marks_data_end;          /* else only the index's place shows where the messages end */
    /* Finds the first record, and the index: 0 if there is none, and beyond the file if that is cut. */
    int (*read_start)(rp_stretch *file, int64_t *first, int64_t *index, rp_error *error);
    /* RP_END if the record does not end by `end`, unless it is a chunk. */
    int (*read_record)(rp_stretch *from, int64_t at, int64_t end, rp_record *record, rp_error *error);
} rp_record_format;

extern const rp_record_format rp_mcap_format, rp_ros1_format;

#endif
