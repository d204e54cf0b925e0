/* Runs codecs on the device. A thread takes a lane, adds a job for each frame of its batch, runs them, reads
 * the outcomes, and gives the lane back. Nothing here is an error: a job that fails is the library's. */
#ifndef RP_CODECS_LANES_H
#define RP_CODECS_LANES_H

#include "core/backend.h"
#include "core/image.h"
#include "core/packing.h"

struct rp_device_codec;
struct rp_packet;
typedef struct rp_lanes rp_lanes;
typedef struct rp_lane rp_lane;

enum { RP_MOST_LANES = 16, RP_MOST_JOBS = 32, RP_NO_JOB = -1 };

typedef struct rp_lanes_request {
    rp_backend *backend; /* with streams; it and the log must outlive the lanes */
    const rp_log *log;
    int count;
    size_t device_bytes; /* the most that they take together */
    bool shares;         /* rp_lanes_offer may leave work to the caller */
} rp_lanes_request;

typedef struct rp_lane_counts {
    int64_t decoded, encoded; /* jobs that succeeded */
} rp_lane_counts;

/* They allocate as they are used. NULL if they cannot be made. */
rp_lanes *rp_lanes_open(const rp_lanes_request *request);
void rp_lanes_close(rp_lanes *lanes); /* NULL is allowed, here and below */
rp_lane_counts rp_lanes_counts(rp_lanes *lanes);
/* Compiles the codec now, and not when a frame waits for it. */
void rp_lanes_load(rp_lanes *lanes, const struct rp_device_codec *codec);

typedef struct rp_lane_batch {
    int jobs;       /* at most */
    double seconds; /* that the library would take, as catalogue.h has them */
    double samples;
    bool encodes;
} rp_lane_batch;

/* Adds a frame, unless the batch is better off without it: only small frames gain by sharing launches. An
 * empty batch takes any. */
bool rp_join_batch(rp_lane_batch *batch, double samples, double seconds);

/* Waits for a lane. */
rp_lane *rp_lanes_take(rp_lanes *lanes, rp_lane_batch batch);
/* The same, or NULL if the library would be the better choice. The caller then notes the time that it took.
 */
rp_lane *rp_lanes_offer(rp_lanes *lanes, rp_lane_batch batch);
void rp_lanes_note_library(rp_lanes *lanes, rp_lane_batch batch, double seconds);
void rp_lane_give(rp_lane *lane);

/* Gives the next job's packet its room, in pinned memory. The bytes may move at the next call. */
bool rp_lane_begin(rp_lane *lane, size_t room, struct rp_packet *packet);
/* Returns the job's number, or RP_NO_JOB. `pixels` is an address for the device, and no queued work may still
 * be using them. */
int rp_lane_add(rp_lane *lane, const struct rp_packet *packet, void *pixels, size_t pitch);
/* For an encoder whose pixels are on the host. They are copied into what the packet has left of its room. */
int rp_lane_add_from_host(rp_lane *lane, const struct rp_packet *packet, const rp_image *image);
/* Has the layout's --shift applied to a decoder's pixels, if there is one. False if that cannot be done. */
bool rp_lane_shift(rp_lane *lane, int job, const rp_layout *layout);
/* Once for a batch. Returns when the jobs are done. */
void rp_lane_run(rp_lane *lane);
bool rp_lane_succeeded(const rp_lane *lane, int job);
/* An encoder's, until the lane is given back. Empty unless the job succeeded. */
rp_bytes rp_lane_result(const rp_lane *lane, int job);
/* Copies to any host memory, for the library after all. */
int rp_lane_fetch(rp_lane *lane, void *to, const void *on_device, size_t size, rp_error *error);

#endif
