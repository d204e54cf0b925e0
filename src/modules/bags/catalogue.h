/* What one pass over a bag's files finds: its topics, where their frames lie, and the damage. */
#ifndef RP_MODULES_BAGS_CATALOGUE_H
#define RP_MODULES_BAGS_CATALOGUE_H

#include "modules/bags/camera_info.h"
#include "modules/bags/chunks.h"

typedef enum rp_topic_kind {
    RP_TOPIC_OTHER,
    RP_TOPIC_IMAGE,
    RP_TOPIC_COMPRESSED,
    RP_TOPIC_FOREIGN, /* images of a type or a serialisation that cannot be read */
    RP_TOPIC_CAMERA_INFO,
} rp_topic_kind;

/* Later than any real time, with room for sums. */
#define RP_LATEST_TIME (INT64_MAX / 2)

typedef struct rp_bag_frame {
    int64_t stamp, logged; /* its header's time, and the recorder's */
    int64_t at;            /* in its chunk; in a database, its row */
    uint32_t chunk, size;
} rp_bag_frame;

typedef struct rp_topic {
    char *path;
    char type[96]; /* with its serialisation, for messages */
    rp_topic_kind kind;
    bool is_cdr;
    rp_bag_frame *frames; /* in the files' order */
    size_t frame_count, capacity;
    int64_t messages, lost;
    rp_camera_infos infos;
} rp_topic;

/* A file's number for a topic. */
typedef struct rp_channel {
    bool is_known;
    int topic;            /* its index plus 1, or 0 if it is of no interest */
    int64_t seen, listed; /* its messages: as found, and by the file's index */
} rp_channel;

/* Starts zeroed but for the log. */
typedef struct rp_catalogue {
    const rp_log *log;
    rp_topic *topics; /* of all kinds but the first */
    size_t topic_count, topic_capacity;
    rp_chunk *chunks; /* those that hold frames */
    size_t chunk_count, chunk_capacity;
    int64_t damages;

    /* Of the file that is being read. */
    const char *path;
    int file;
    rp_channel *channels;
    size_t channel_count;
    rp_message_storage storage;
} rp_catalogue;

void rp_catalogue_free(rp_catalogue *catalogue);

/* A channel may be declared again, and the later one counts. */
int rp_catalogue_add_channel(rp_catalogue *catalogue, int64_t id, rp_span topic, rp_span type,
                             rp_span encoding, rp_error *error);
/* Counts a message. `*topic` is NULL unless its bytes are wanted. */
int rp_catalogue_count(rp_catalogue *catalogue, int64_t id, rp_topic **topic, rp_error *error);
/* Needs only the message's head. `frame` has its `logged`, `at` and `size`. */
int rp_catalogue_add_message(rp_catalogue *catalogue, rp_topic *topic, rp_message message, rp_bag_frame frame,
                             const rp_chunk *chunk, rp_error *error);
/* Counts what the index lists and the file did not hold as lost, and forgets the channels. */
void rp_catalogue_end_file(rp_catalogue *catalogue);

/* Logs it after the file's path, and makes the run incomplete. */
RP_PRINTF(2) void rp_name_damage(rp_catalogue *catalogue, const char *format, ...);

#endif
