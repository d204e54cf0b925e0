/* The compressions of chunks, messages and whole files. */
#ifndef RP_MODULES_BAGS_DECOMPRESS_H
#define RP_MODULES_BAGS_DECOMPRESS_H

#include "modules/bags/stretch.h"

/* Of a chunk or a message, once it is decompressed. */
enum { RP_MAX_BAG_BYTES = INT32_MAX };

typedef enum rp_bag_codec { RP_UNCOMPRESSED, RP_ZSTD, RP_LZ4, RP_BZ2 } rp_bag_codec;

typedef struct rp_compressed {
    rp_bag_codec codec;
    rp_stretch *from;
    int64_t at, size;
} rp_compressed;

/* Starts zeroed, and may serve again. Free `bytes`. */
typedef struct rp_decompressed {
    uint8_t *bytes;
    size_t size, capacity;
} rp_decompressed;

/* By the names that MCAP and ROS 1 use. */
int rp_find_bag_codec(rp_span name, rp_bag_codec *codec, rp_error *error);
bool rp_starts_like_zstd(const rp_fields *start);

/* Stops at `limit` bytes, with RP_AGAIN. After a failure `into` holds what came before it. Memory follows
 * what the data yields, and not the limit. */
int rp_decompress(const rp_compressed *data, size_t limit, rp_decompressed *into, rp_error *error);
/* Damage is RP_ERROR_DATA, and leaves what came before it in the file. `name` is for messages. */
int rp_decompress_to_file(const rp_compressed *data, int descriptor, const char *name, rp_error *error);

#endif
