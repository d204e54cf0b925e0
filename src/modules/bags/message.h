/* One serialised ROS message that starts with a std_msgs/Header. */
#ifndef RP_MODULES_BAGS_MESSAGE_H
#define RP_MODULES_BAGS_MESSAGE_H

#include "modules/bags/decompress.h"

typedef struct rp_message {
    rp_stretch *from;
    int64_t at, size;
    bool is_cdr; /* as in ROS 2; else as in ROS 1 */
} rp_message;

/* All but a message's pixels must lie within so many bytes of its start. */
enum { RP_MESSAGE_HEAD_BYTES = 4096 };

/* Starts zeroed. Free `bytes.bytes`. */
typedef struct rp_message_storage {
    rp_decompressed bytes;
    rp_stretch stretch;
} rp_message_storage;

/* If rosbag2 has compressed the message, makes it stand for the first `limit` bytes of its content. */
int rp_message_decompress(rp_message *message, size_t limit, rp_message_storage *storage, rp_error *error);

/* Reads the header, and gives the fields after it. The stamp is in nanoseconds; a negative one becomes 0. */
int rp_message_begin(const rp_message *message, rp_fields *fields, int64_t *stamp, rp_error *error);
/* Takes the length of an array of bytes, which may go on beyond the fields, and gives it as a message. */
int rp_message_take_array(const rp_message *message, rp_fields *fields, rp_message *array, rp_error *error);

#endif
