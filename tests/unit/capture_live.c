/* How live frames become sets, with times in milliseconds that the tests make up. */
#include "capture_rig.h"

#include "capture/camera.h"
#include "capture/live/live.h"
#include "core/system.h"

#include <inttypes.h>

enum { BUFFERS = 10, EPOCH = 1000000 };

static rp_live *live;
static uint32_t in_use[3];

static void give_back(rp_capture *source, int camera, int buffer) {
    (void)source;
    assert_true(in_use[camera] >> buffer & 1);
    in_use[camera] &= ~(1U << buffer);
}

static void close_live(rp_capture *source) {
    rp_live_abandon(source);
    rp_live_close((rp_live_source *)source);
    assert_int_equal(in_use[0] | in_use[1] | in_use[2], 0);
}

/* Cameras a, b, ... with these intervals, up to a 0. */
static void open_live(const char *option, const char *value, const int *intervals) {
    static const rp_capture_ops ops = {.next = rp_live_next, .close = close_live};
    if (option)
        assert_ok(rp_options_set(&rig.options, option, value, &rig.error), &rig.error);
    rp_live_source *source = calloc(1, sizeof *source);
    rig.source = &source->base;
    rig.source->ops = &ops;
    for (int i = 0; intervals[i]; i++)
        assert_ok(rp_capture_add_camera(rig.source, (char[]){'a' + i, 0}, &rig.options, &rig.error),
                  &rig.error);
    rp_capture_request request = {.options = &rig.options, .log = &(rp_log){keep_message, &rig.log}};
    assert_ok(rp_live_open(source, &request, give_back, &rig.error), &rig.error);
    live = source->live;
    for (int i = 0; intervals[i]; i++)
        rp_live_begin(live, i, (rp_stream_facts){BUFFERS, intervals[i] * RP_MILLISECOND, false});
}

static void deliver(int camera, int time) {
    int buffer = __builtin_ctz(~in_use[camera]);
    assert_true(buffer < BUFFERS);
    in_use[camera] |= 1U << buffer;
    rp_live_deliver(live, camera, (rp_delivery){buffer, .time = (EPOCH + time) * RP_MILLISECOND});
}

/* "a0 b3" delivers those frames. */
static void play(const char *frames) {
    for (char *rest; *frames; frames = rest + (*rest == ' '))
        deliver(*frames - 'a', (int)strtol(frames + 1, &rest, 10));
}

/* "0: 0 3, 1: 100 3*" gives the numbers and times of the next sets; * marks a repeat. */
static const char *take_sets(int count) {
    static rp_error text;
    *text.message = '\0';
    for (int set = 0; set < count; set++) {
        for (int tries = 0; next_set() != RP_OK; tries++)
            assert_true(tries < 100);
        const rp_frame_ref *first = rig.refs;
        while (!first->present)
            first++;
        rp_error_append(&text, "%s%ld:", set ? ", " : "", strtol(first->key, NULL, 10));
        for (int i = 0; i < rig.source->camera_count; i++) {
            const rp_frame_ref *ref = &rig.refs[i];
            if (!ref->present) {
                rp_error_append(&text, " -");
                continue;
            }
            rp_error_append(&text, " %" PRId64 "%s", ref->time / RP_MILLISECOND - EPOCH,
                            ref->repeat ? "*" : "");
            rp_live_release(rig.source, i, ref);
        }
    }
    return text.message;
}

static void free_running_cameras_form_whole_sets(void **state) {
    (void)state;
    open_live(NULL, NULL, (int[]){90, 90, 90, 0});
    play("a0 b30 c60 a90 b120 c150 a180 b210 c240 a270 b300");
    assert_string_equal(take_sets(3), "0: 90 120 60, 1: 180 210 150, 2: 270 300 240");
    assert_int_equal(rig.refs[2].skew, -30 * RP_MILLISECOND);
    assert_int_equal(rp_live_account(rig.source, 0).unmatched, 1);
}

/* The short first step also makes the intervals seem shorter than they are. */
static void cameras_half_an_interval_apart_stay_together(void **state) {
    (void)state;
    open_live(NULL, NULL, (int[]){200, 200, 0});
    play("a0 b20 a120 b218 a320 b422 a521 b619 a718 b818 a920");
    assert_string_equal(take_sets(5), "0: 0 20, 1: 120 218, 2: 320 422, 3: 521 619, 4: 718 818");
}

static void a_set_waits_for_a_late_frame_but_not_for_ever(void **state) {
    (void)state;
    open_live(NULL, NULL, (int[]){100, 100, 0});
    play("a0 b1 a100 a200 b101 b201 a300 a400 b401 a500");
    assert_string_equal(take_sets(6), "0: 0 1, 1: 100 101, 2: 200 201, 3: 300 -, 4: 400 401, 5: 500 -");
}

static void the_others_go_on_without_a_lost_camera(void **state) {
    (void)state;
    open_live(NULL, NULL, (int[]){100, 100, 100, 0});
    play("a0 b1 c2");
    rp_live_lose(live, 0, RP_CAMERA_LOST);
    play("b101 c102 b201 c202 a300 b301 c302");
    assert_string_equal(take_sets(4), "0: 0 1 2, 1: - 101 102, 2: - 201 202, 3: 300 301 302");
    assert_int_equal(rp_live_account(rig.source, 0).faults, 1);
    assert_int_equal(rp_live_account(rig.source, 0).health, RP_CAMERA_WELL);
}

static void irregular_triggers_give_whole_sets(void **state) {
    (void)state;
    open_live("tolerance", "1ms", (int[]){30, 30, 0});
    play("a0 b1");
    rp_live_lose(live, 0, RP_CAMERA_STALLED);
    rp_live_lose(live, 1, RP_CAMERA_STALLED);
    play("b5000 a5001 a5004 b5005");
    assert_string_equal(take_sets(3), "0: 0 1, 1: 5001 5000, 2: 5004 5005");
}

static void a_held_frame_serves_until_the_next_or_a_fault(void **state) {
    (void)state;
    open_live("hold", "a", (int[]){300, 100, 0});
    play("a5 b0 b100 b200 a305 b300");
    assert_string_equal(take_sets(4), "0: 5 0, 1: 5* 100, 2: 5* 200, 3: 305 300");
    rp_live_lose(live, 0, RP_CAMERA_LOST);
    play("b400");
    rp_live_lose(live, 1, RP_CAMERA_LOST);
    play("a905");
    assert_string_equal(take_sets(2), "4: - 400, 5: 905 -");
}

static void a_slow_taker_loses_the_oldest_whole_sets(void **state) {
    (void)state;
    open_live(NULL, NULL, (int[]){10, 10, 0});
    for (int i = 0; i < 2 * 1000; i++)
        deliver(i % 2, i / 2 * 10);
    assert_string_equal(take_sets(2), "992: 9920 9920, 993: 9930 9930");
    assert_int_equal(rp_live_dropped_sets(rig.source), 992);
    assert_int_equal(rp_live_account(rig.source, 1).dropped, 992);
    assert_contains(rig.log.message, "100 sets dropped so far");
}

static void skewed_cameras_are_told_of_the_tolerance(void **state) {
    (void)state;
    open_live("tolerance", "5ms", (int[]){200, 200, 0});
    play("a0 b110 a200 b310 a400 b510 a600 b710");
    assert_string_equal(take_sets(3), "0: - 310, 1: 400 -, 2: - 510");
    rp_live_finish(rig.source);
    assert_contains(rig.log.message, "within 5 ms, and the nearest miss was 90 ms; --tolerance");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        rig_test(free_running_cameras_form_whole_sets),
        rig_test(cameras_half_an_interval_apart_stay_together),
        rig_test(a_set_waits_for_a_late_frame_but_not_for_ever),
        rig_test(the_others_go_on_without_a_lost_camera),
        rig_test(irregular_triggers_give_whole_sets),
        rig_test(a_held_frame_serves_until_the_next_or_a_fault),
        rig_test(a_slow_taker_loses_the_oldest_whole_sets),
        rig_test(skewed_cameras_are_told_of_the_tolerance),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
