#include "core/system.h"

#include "core/cgroup.h"

#include <errno.h>
#include <math.h>
#include <sched.h>
#include <signal.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/uio.h>
#include <time.h>
#include <unistd.h>

int rp_usable_cores(void) {
    cpu_set_t allowed;
    double cores = sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed)
                                                                       : (int)sysconf(_SC_NPROCESSORS_ONLN);
    return (int)fmax(fmin(cores, ceil(rp_read_cgroup_limits("").cores)), 1);
}

size_t rp_usable_memory(void) {
    double bytes = 1024 * rp_read_kernel_number("/proc", "meminfo", "MemAvailable:", 0);
    if (bytes <= 0)
        bytes = (double)sysconf(_SC_PHYS_PAGES) * (double)sysconf(_SC_PAGESIZE);
    return (size_t)fmax(fmin(bytes, rp_read_cgroup_limits("").free_bytes), 0);
}

void *rp_allocate_samples(size_t size) {
    bool large = size >= (size_t)4 * RP_HUGE_PAGE;
    void *samples;
    if (posix_memalign(&samples, large ? RP_HUGE_PAGE : 64, size) != 0)
        return NULL;
    /* A tile touches a page for each row, which is more small pages than the TLB holds. */
    if (large)
        madvise(samples, size, MADV_HUGEPAGE);
    return samples;
}

int rp_start_thread(pthread_t *thread, void *(*run)(void *), void *argument, rp_error *error) {
    sigset_t blocked, before;
    sigfillset(&blocked);
    /* Faults must still reach crash handlers and sanitizers. */
    sigdelset(&blocked, SIGSEGV);
    sigdelset(&blocked, SIGBUS);
    pthread_sigmask(SIG_SETMASK, &blocked, &before);
    int failure = pthread_create(thread, NULL, run, argument);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (failure)
        return rp_fail(error, RP_ERROR_MEMORY, "cannot start a thread (%s); lower --threads",
                       strerror(failure));
    return RP_OK;
}

int rp_check_readable(const void *first, size_t size, rp_error *error) {
    char ends[2];
    struct iovec to = {ends, 2}, from[] = {{(void *)first, 1}, {(char *)first + size - 1, 1}};
    ssize_t got = process_vm_readv(getpid(), &to, 1, from, 2, 0);
    /* A sandbox may forbid the call, and then nothing is known. */
    if (got == 1 || (got < 0 && errno == EFAULT))
        return rp_fail(error, RP_ERROR_INVALID,
                       "it is not all in the host's memory; check its size and strides, and mark a GPU's "
                       "memory as RP_IN_DEVICE");
    return RP_OK;
}

double rp_now(void) {
    return 1e-9 * (double)rp_now_ns();
}

int64_t rp_now_ns(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * RP_SECOND + now.tv_nsec;
}

void rp_sleep_until(int64_t time) {
    struct timespec until = {time / RP_SECOND, time % RP_SECOND};
    while (clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &until, NULL) == EINTR)
        continue;
}

bool rp_wait_until(pthread_cond_t *condition, pthread_mutex_t *lock, int64_t time) {
    struct timespec until = {time / RP_SECOND, time % RP_SECOND};
    return pthread_cond_clockwait(condition, lock, CLOCK_MONOTONIC, &until) == 0;
}

typedef struct callback_run {
    rp_callback *callback;
    void *user;
    rp_error error;
    int status;
} callback_run;

static void *run_callback(void *argument) {
    callback_run *run = argument;
    run->status = run->callback(run->user, &run->error);
    return NULL;
}

int rp_do_both(rp_callback *first, rp_callback *second, void *user, bool at_once, rp_error *error) {
    callback_run aside = {.callback = first, .user = user};
    pthread_t thread;
    if (!at_once || rp_start_thread(&thread, run_callback, &aside, error) != RP_OK) {
        RP_TRY(first(user, error));
        return second(user, error);
    }
    int status = second(user, error);
    pthread_join(thread, NULL);
    if (aside.status != RP_OK)
        *error = aside.error;
    return aside.status != RP_OK ? aside.status : status;
}
