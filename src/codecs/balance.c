#include "codecs/balance.h"

#define MEMORY 0.97 /* of a pace, which is left after each batch */

static void add(rp_pace *pace, double work, double seconds) {
    *pace = (rp_pace){MEMORY * pace->work + work, MEMORY * pace->seconds + seconds};
}

bool rp_balance_favours_device(rp_balance *balance, double work) {
    /* The first batches are slow, and end together. */
    if (balance->device.work == 0)
        add(&balance->device, work / (1 - MEMORY), work / (1 - MEMORY) / balance->expected_speed);
    const rp_pace *device = &balance->device, *library = &balance->library;
    const double on_core = work * (library->work > 0 ? library->seconds / library->work : 1);
    const double rate = device->work > 0 ? device->seconds / device->work : 0;
    /* A short queue keeps the device busy, and a longer one only idles cores. But a frame on a core holds up
     * the ring, so a device that is far faster takes all. */
    if (rate * balance->promised < on_core / 3 && rate * (balance->promised + work) < on_core)
        return true;
    /* So that an idle device is tried again after a while. */
    if (!balance->batches)
        balance->device.seconds *= MEMORY;
    return false;
}

void rp_balance_note_library(rp_balance *balance, double work, double seconds) {
    add(&balance->library, work, seconds);
}

void rp_balance_promise(rp_balance *balance, double work) {
    balance->promised += work;
    balance->batches++;
}

void rp_balance_start(rp_balance *balance, double now) {
    if (!balance->running++)
        balance->counted_until = now;
}

void rp_balance_stop(rp_balance *balance, double work, double now) {
    add(&balance->device, work, now - balance->counted_until);
    rp_balance_stop_unmeasured(balance, now);
}

void rp_balance_stop_unmeasured(rp_balance *balance, double now) {
    balance->counted_until = now;
    balance->running--;
}

void rp_balance_settle(rp_balance *balance, double work) {
    balance->promised = --balance->batches ? balance->promised - work : 0;
}
