/* Shares the decoding between the device and the cores, by how fast each has been. Work is measured in the
 * library's seconds, as catalogue.h estimates them. The caller locks it. */
#ifndef RP_CODECS_BALANCE_H
#define RP_CODECS_BALANCE_H

#include <stdbool.h>

/* Recent work, and the time that it took. */
typedef struct rp_pace {
    double work, seconds;
} rp_pace;

/* It starts zeroed, but for the first. */
typedef struct rp_balance {
    double expected_speed;   /* of the device, in cores; it counts until measurements outweigh it */
    rp_pace device, library; /* the device's time is that in which it had any batch */
    double promised;         /* the work of the batches that have or await a lane, and have not run yet */
    int batches, running;
    double counted_until;
} rp_balance;

/* Whether a thread should rather wait for the device than decode by itself. */
bool rp_balance_favours_device(rp_balance *balance, double work);
void rp_balance_note_library(rp_balance *balance, double work, double seconds);

/* A batch's life. One that is not run only has the first and the last. */
void rp_balance_promise(rp_balance *balance, double work);
void rp_balance_start(rp_balance *balance, double now);
void rp_balance_stop(rp_balance *balance, double work, double now);
void rp_balance_stop_unmeasured(rp_balance *balance, double now);
void rp_balance_settle(rp_balance *balance, double work);

#endif
