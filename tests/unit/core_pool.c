#include "core/pool.h"
#include "core/system.h"
#include "support.h"

#include <sched.h>
#include <stdatomic.h>

enum { THREADS = 4, INDICES = 200 };

typedef struct relay {
    rp_task task;
    rp_pool *pool;
    atomic_int done, arrived, faults;
    atomic_bool taken[THREADS + 1];
} relay;

/* Gives up in the end, so that a fault fails the test instead of hanging it. */
static void await(relay *self, const atomic_int *value, int wanted) {
    for (double start = rp_now(); *value < wanted && !self->faults; sched_yield())
        self->faults += rp_now() - start > 60;
}

static void run_leg(void *user, int64_t index, int seat) {
    relay *self = user;
    self->faults += atomic_exchange(&self->taken[seat], true);
    await(self, &self->done, (int)index);
    self->taken[seat] = false;
    self->done++;
}

static void run_relay(rp_task *task) {
    rp_pool_share(((relay *)task)->pool, INDICES, run_leg, task);
}

static void do_nothing(void *user, int64_t index, int worker) {
    (void)user, (void)index, (void)worker;
}

static void tasks_share_work_in_order_beside_a_loop(void **state) {
    (void)state;
    rp_error error;
    rp_pool *pool;
    assert_ok(rp_pool_open(THREADS, &pool, &error), &error);
    relay relays[2 * THREADS + 1] = {0};
    for (int i = 0; i < RP_COUNT(relays); i++) {
        relays[i].task.run = run_relay;
        relays[i].pool = pool;
        rp_pool_submit(pool, &relays[i].task);
        rp_pool_loop(pool, INDICES, do_nothing, NULL);
    }
    rp_pool_close(pool);
    for (int i = 0; i < RP_COUNT(relays); i++) {
        assert_int_equal(relays[i].done, INDICES);
        assert_int_equal(relays[i].faults, 0);
    }
}

static void meet(void *user, int64_t index, int seat) {
    (void)index, (void)seat;
    relay *self = user;
    self->arrived++;
    await(self, &self->arrived, THREADS + 1);
}

static void all_idle_workers_join_in(void **state) {
    (void)state;
    rp_error error;
    relay meeting = {0};
    assert_ok(rp_pool_open(THREADS, &meeting.pool, &error), &error);
    rp_pool_share(meeting.pool, THREADS + 1, meet, &meeting);
    rp_pool_close(meeting.pool);
    assert_int_equal(meeting.arrived, THREADS + 1);
    assert_int_equal(meeting.faults, 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(tasks_share_work_in_order_beside_a_loop),
        cmocka_unit_test(all_idle_workers_join_in),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
