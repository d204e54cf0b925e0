#include "preview_support.h"

#include "core/system.h"
#include "preview/board.h"

#include <string.h>

enum { CAMERAS = 8, WIDTH = 2000, HEIGHT = 600 };

static rp_board board;
static rp_image frame;

static int set_up(void **state) {
    (void)state;
    const char *const names[CAMERAS] = {"a", "b", "c", "d", "e", "f", "g", "h"};
    frame = blank(WIDTH, HEIGHT, 1, RP_U8, 255);
    return rp_board_init(&board, names, CAMERAS, &(rp_error){0});
}

static int tear_down(void **state) {
    (void)state;
    rp_image_free(&frame);
    rp_board_release(&board);
    return board.detail_bytes != 0;
}

static int64_t serial(int camera) {
    return rp_board_latest(&board, camera)->serial;
}

static rp_rect detail(int camera) {
    return rp_board_latest(&board, camera)->detail.source;
}

static void offer_watched(int camera, double now) {
    board.visited_at = now;
    rp_board_offer(&board, camera, &frame, false, now);
}

static void unwatched_frames_are_mostly_passed_over(void **state) {
    (void)state;
    assert_null(rp_board_latest(&board, 0));
    for (int i = 0; i < 1000; i++)
        rp_board_offer(&board, 0, &frame, false, i * 0.01);
    assert_in_range(serial(0), 2, 10);
    assert_window(detail(0), 0, 0, 0, 0);
}

static void the_last_frame_of_a_burst_stays_whole(void **state) {
    (void)state;
    for (int i = 1; i <= 5; i++) {
        memset(frame.data, i, rp_layout_bytes(&frame.layout));
        rp_board_offer(&board, 0, &frame, i == 5, i * 1e-4);
    }
    assert_int_equal(serial(0), 2);
    assert_int_equal(rp_board_latest(&board, 0)->overview.samples[0], 5);
    assert_window(detail(0), 0, 0, WIDTH, HEIGHT);
}

static void every_frame_of_a_slow_camera_is_kept(void **state) {
    (void)state;
    for (int i = 0; i < 3 * CAMERAS; i++) {
        int set = i / CAMERAS;
        rp_board_offer(&board, i % CAMERAS, &frame, false, set * 1.5);
        assert_int_equal(serial(i % CAMERAS), set + 1);
    }
    assert_window(detail(0), 0, 0, 0, 0);
    offer_watched(0, 60);
    assert_window(detail(0), 0, 0, WIDTH, HEIGHT);
}

static void watched_cameras_take_turns(void **state) {
    (void)state;
    frame.layout.width = frame.layout.height = 400;
    for (int set = 0; set == 0 || serial(0) < 8; set++) {
        int taken = 0;
        for (int camera = 0; camera < CAMERAS; camera++) {
            offer_watched(camera, set * 5e-5);
            taken += board.panels[camera].taken_at == set * 5e-5;
        }
        assert_in_range(taken, 0, set == 0 ? CAMERAS : 1);
    }
    for (int camera = 1; camera < CAMERAS; camera++)
        assert_true(serial(camera) >= 3);
}

static void costly_snapshots_are_taken_less_often(void **state) {
    (void)state;
    for (int camera = 0; camera < CAMERAS; camera++)
        offer_watched(camera, 0);
    /* Eight of these are 15 % of 1.6 s. */
    board.panels[0].cost = 0.03;
    for (int tenths = 1; tenths <= 15; tenths++)
        offer_watched(0, tenths * 0.1);
    assert_int_equal(serial(0), 1);
    offer_watched(0, 1.7);
    assert_int_equal(serial(0), 2);
}

static void only_windows_that_someone_looks_at_are_copied(void **state) {
    (void)state;
    put(&frame, 1501, 403, 0, 99);
    rp_board_ask_window(&board, 0, (rp_rect){1500, 400, 900, 100}, 0);
    offer_watched(0, 0);
    offer_watched(1, 0);
    assert_window(detail(0), 1500, 400, 500, 100);
    assert_int_equal(rp_board_latest(&board, 0)->detail.samples[3 * 500 + 1], 99);
    assert_window(detail(1), 0, 0, 0, 0);

    rp_board_ask_window(&board, 0, (rp_rect){1000, 300, 10, 10}, 0.1);
    offer_watched(0, 0.5);
    assert_window(detail(0), 1000, 300, 1000, 200);
    for (int i = 2; i < 20; i++)
        offer_watched(0, i * 0.5);
    assert_window(detail(0), 0, 0, 0, 0);
}

static void whole_frames_stop_at_the_memory_limit(void **state) {
    (void)state;
    size_t held = ((size_t)192 << 20) - (size_t)WIDTH * HEIGHT * 4;
    board.detail_bytes += held;
    rp_board_ask_window(&board, 2, (rp_rect){0, 0, 64, 48}, 0);
    for (int camera = 0; camera < 3; camera++)
        rp_board_offer(&board, camera, &frame, true, 0);
    assert_window(detail(0), 0, 0, WIDTH, HEIGHT);
    assert_window(detail(1), 0, 0, 0, 0);
    assert_window(detail(2), 0, 0, 64, 48);
    board.detail_bytes -= held;
}

static void *offer_many(void *running) {
    for (int i = 0; i < 40; i++) {
        rp_board_offer(&board, i % 2, &frame, i % 3 == 0, i * 0.1);
        rp_board_update(&board, i % 2, &(rp_preview_figures){.frames = i});
    }
    --*(atomic_int *)running;
    return NULL;
}

static void threads_hand_over_whole_snapshots(void **state) {
    (void)state;
    frame.layout.height = 64;
    memset(frame.data, 7, rp_layout_bytes(&frame.layout));
    pthread_t threads[2];
    atomic_int running = RP_COUNT(threads);
    rp_error error;
    for (int i = 0; i < RP_COUNT(threads); i++)
        assert_ok(rp_start_thread(&threads[i], offer_many, &running, &error), &error);
    int64_t seen = 0;
    for (bool more = true; more;) {
        more = running;
        rp_board_ask_window(&board, 0, (rp_rect){5, 5, 50, 50}, 2);
        const rp_snapshot *snapshot = rp_board_latest(&board, 0);
        if (!snapshot)
            continue;
        const rp_rendition *overview = &snapshot->overview;
        assert_int_equal(overview->samples[overview->width * overview->height - 1], 7);
        assert_true(snapshot->serial >= seen);
        seen = snapshot->serial;
    }
    for (int i = 0; i < RP_COUNT(threads); i++)
        pthread_join(threads[i], NULL);
    assert_true(seen > 1);
}

#define board_test(function) cmocka_unit_test_setup_teardown(function, set_up, tear_down)

int main(void) {
    const struct CMUnitTest tests[] = {
        board_test(unwatched_frames_are_mostly_passed_over),
        board_test(the_last_frame_of_a_burst_stays_whole),
        board_test(every_frame_of_a_slow_camera_is_kept),
        board_test(watched_cameras_take_turns),
        board_test(costly_snapshots_are_taken_less_often),
        board_test(only_windows_that_someone_looks_at_are_copied),
        board_test(whole_frames_stop_at_the_memory_limit),
        board_test(threads_hand_over_whole_snapshots),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
