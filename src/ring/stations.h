/* Private to ring.c, which moves the slots from station to station, stations.c, which works on them, and
 * ring_books.c, which counts. */
#ifndef RP_RING_STATIONS_H
#define RP_RING_STATIONS_H

#include "exec/clip_meter.h"
#include "exec/slot.h"
#include "ring/ring.h"

#include <pthread.h>

typedef enum station { FEED, SUBMIT, COLLECT, RETIRE, STATION_COUNT } station;

typedef struct flight flight;

typedef struct chore {
    rp_task task;
    flight *flight;
    int index; /* of the camera to load, the sink to write, the camera to record or the listing to render */
    bool refused;
    const char *extension; /* of the file that it wrote, if a receipt is wanted; */
    int64_t size;          /* and its size */
} chore;

/* A slot, with the set that is in it. */
struct flight {
    rp_ring *ring;
    rp_slot slot;
    rp_frame_ref *refs;
    chore *chores; /* one for each sink, camera and listing */
    rp_text *rows; /* by listing */
    bool submitted;
    bool is_lead_in;       /* it only gives the stages their history, and counts for nothing */
    rp_clip_meter clipped; /* on a course */
    rp_receipt receipt;    /* chores add to it under the ring's lock */
    /* Under the ring's lock. The slot moves on when nothing holds it any more. */
    station at;
    int holds;
};

typedef struct attendant {
    rp_ring *ring;
    station station;
    pthread_t thread;
} attendant;

struct rp_ring {
    rp_capture *source;
    rp_engine *engine;
    const rp_sinks *sinks;
    rp_listings *listings;
    rp_outlet *outlet;
    rp_recorder *recorder;
    rp_viewer *viewer;
    rp_stacking *stacking;
    rp_tally *tally;
    rp_course *course; /* NULL if it takes every set, and nobody wants receipts */
    flight *flights;
    int count;
    attendant attendants[STATION_COUNT];
    int attendant_count;
    bool started;
    atomic_bool stopping, failed;
    int64_t interval, next_due; /* the feeder's, for files */
    int64_t incomplete_sets;    /* the submitter's */
    int64_t clipped;            /* the collector's */
    rp_text images, rows;       /* the retirer's, for a receipt */
    atomic_int_fast64_t failed_loads[RP_MAX_CAMERAS];

    pthread_mutex_t plan_lock; /* for whoever uses or changes the engine's plan */
    pthread_mutex_t lock;
    pthread_cond_t changed;
    int64_t end; /* how many sets entered in all; INT64_MAX until that is known */
    atomic_int_fast64_t retired;
    double started_at, seconds;
    int status;
    rp_error error;
};

/* Does the work of the station that the slot is at. From FEED, anything but RP_OK means that no set entered.
 */
int rp_station_work(flight *held, station at, rp_error *error);

/* Adds to the set's counts. */
void rp_ring_count(flight *held, rp_counts more);
/* The last thing that is done to a set: it goes into the tally, and its receipt to the course. */
int rp_ring_sign_off(flight *held, rp_error *error);

static inline bool rp_has_image(const flight *held, const rp_sink *sink, bool streamed) {
    return held->submitted && (sink->destination->kind == RP_TO_STREAM) == streamed &&
           held->slot.ports[sink->port].frames[sink->index].present;
}

static inline bool rp_has_list(const flight *held, const rp_listing *listing) {
    return held->submitted && held->slot.ports[listing->port].frames[listing->index].present;
}

static inline bool rp_wants_receipts(const rp_ring *ring) {
    return ring->course && ring->course->hand_in;
}

/* The chore holds the slot at its station, until `run` lets go of it. */
void rp_ring_hand_to_pool(flight *held, chore *work, int index, void (*run)(rp_task *));
void rp_ring_let_go(flight *held);

#endif
