/* What the operating system grants this process: cores, memory, threads and a clock. */
#ifndef RP_CORE_SYSTEM_H
#define RP_CORE_SYSTEM_H

#include "core/error.h"

#include <pthread.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Both respect the limits of a container, a Slurm job or a systemd unit. */
int rp_usable_cores(void);
size_t rp_usable_memory(void);

enum { RP_HUGE_PAGE = 2 << 20 };

/* Aligned to 64 bytes, and in huge pages if it is large. Release it with free; NULL if there is none. */
void *rp_allocate_samples(size_t size);

/* The thread takes no signals, so the program's handlers run on the program's own threads. */
int rp_start_thread(pthread_t *thread, void *(*run)(void *), void *argument, rp_error *error);

/* Refuses memory whose first or last byte this process cannot read, such as a GPU's. */
int rp_check_readable(const void *first, size_t size, rp_error *error);

/* Seconds on CLOCK_MONOTONIC. */
double rp_now(void);

#define RP_MILLISECOND INT64_C(1000000)
#define RP_SECOND INT64_C(1000000000)

/* The same clock in nanoseconds, as V4L2 stamps its frames. */
int64_t rp_now_ns(void);
void rp_sleep_until(int64_t time);
/* pthread_cond_wait, which also ends at `time`; false if it did. */
bool rp_wait_until(pthread_cond_t *condition, pthread_mutex_t *lock, int64_t time);

typedef int rp_callback(void *user, rp_error *error);
/* Runs `first` and, unless that fails, `second`; or with `at_once` both in any case, the first on a thread of
 * its own. If both fail, the first is reported. */
int rp_do_both(rp_callback *first, rp_callback *second, void *user, bool at_once, rp_error *error);

#endif
