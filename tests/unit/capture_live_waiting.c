/* Cameras that can wait, and that end. They need no GLib, whose locks ThreadSanitizer cannot see. */
#include "capture/camera.h"
#include "capture/live/camera_thread.h"
#include "support.h"

#include <stdlib.h>
#include <sys/eventfd.h>
#include <unistd.h>

enum { CAMERAS = 6, BUFFERS = 8, FRAMES = 100 };
#define INTERVAL (10 * RP_MILLISECOND)

typedef struct file_camera {
    rp_device base;
    uint32_t lent;
    int64_t next, delay, numbers[BUFFERS];
    int ending;
} file_camera;

typedef struct file_rig {
    rp_live_rig rig;
    file_camera cameras[CAMERAS];
    rp_camera_thread threads[CAMERAS];
} file_rig;

static int start(rp_device *device, rp_backend *backend, rp_error *error) {
    (void)backend, (void)error;
    device->facts = (rp_stream_facts){BUFFERS, .interval = INTERVAL};
    return RP_OK;
}

static int take(rp_device *device, rp_delivery *delivery, rp_stamp *stamp, rp_error *error) {
    file_camera *self = (file_camera *)device;
    if (self->next == FRAMES - rp_device_index(device))
        return rp_fail(error, self->ending, "the file is cut short");
    if (self->lent == (1U << BUFFERS) - 1) {
        rp_device_wait(device, -1, INT64_MAX);
        return RP_AGAIN;
    }
    *stamp = RP_STAMPED_SOMEHOW;
    *delivery =
        (rp_delivery){__builtin_ctz(~self->lent), .time = RP_SECOND + self->next * INTERVAL + self->delay};
    self->lent |= 1U << delivery->buffer;
    self->numbers[delivery->buffer] = self->next++;
    return RP_OK;
}

static int queue(rp_device *device, int buffer, rp_error *error) {
    (void)error;
    ((file_camera *)device)->lent &= ~(1U << buffer);
    return RP_OK;
}

static void give_back(rp_capture *source, int camera, int buffer) {
    rp_camera_thread_give_back(&((file_rig *)source)->threads[camera], buffer);
}

/* With a spread no frames match, so there are more sets than the queue holds. Returns their number. */
static int play(int64_t spread) {
    static const rp_device_ops ops = {.start = start, .take = take, .queue = queue};
    static const rp_capture_ops source_ops = {.next = rp_live_next};
    rp_options options = {.tolerance_given = true, .tolerance = 1};
    rp_error error;
    file_rig *self = calloc(1, sizeof *self);
    assert_non_null(self);
    rp_capture *source = &self->rig.source.base;
    *source = (rp_capture){&source_ops, .can_wait = true};
    self->rig.options = &options;
    for (int i = 0; i < CAMERAS; i++)
        assert_ok(rp_capture_add_camera(source, (char[]){(char)('a' + i), 0}, &options, &error), &error);
    assert_ok(rp_live_open(&self->rig.source, &(rp_capture_request){.options = &options}, give_back, &error),
              &error);
    for (int i = 0; i < CAMERAS; i++) {
        self->cameras[i] = (file_camera){
            {&self->rig, &source->cameras[i], .wake_up = eventfd(0, EFD_NONBLOCK), .can_wait = true},
            .delay = i * spread,
            .ending = i == 1 ? RP_ERROR_IO : RP_END};
        self->threads[i] = (rp_camera_thread){&ops, .device = &self->cameras[i].base};
    }
    for (int i = 0; i < CAMERAS; i++)
        assert_ok(rp_camera_thread_start(&self->threads[i], NULL, &error), &error);
    rp_sleep_until(rp_now_ns() + 50 * RP_MILLISECOND);

    int sets = 0, seen[CAMERAS] = {0};
    rp_frame_ref refs[CAMERAS];
    for (int status; (status = rp_live_next(source, refs, &error)) != RP_END; sets += status == RP_OK) {
        for (int i = 0; status == RP_OK && i < CAMERAS; i++) {
            if (!refs[i].present)
                continue;
            assert_int_equal(self->cameras[i].numbers[refs[i].index], seen[i]++);
            rp_live_release(source, i, &refs[i]);
        }
    }
    assert_int_equal(rp_live_dropped_sets(source), 0);
    for (int i = 0; i < CAMERAS; i++) {
        rp_camera_thread_join(&self->threads[i]);
        close(self->cameras[i].base.wake_up);
        assert_int_equal(seen[i], FRAMES - i);
        assert_int_equal(rp_live_account(source, i).is_cut_short, i == 1);
    }
    rp_live_close(&self->rig.source);
    rp_capture_close(source);
    return sets;
}

static void every_frame_comes_in_order_until_the_last_camera_ends(void **state) {
    (void)state;
    assert_int_equal(play(0), FRAMES);
    assert_int_equal(play(RP_MILLISECOND), CAMERAS * FRAMES - CAMERAS * (CAMERAS - 1) / 2);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_frame_comes_in_order_until_the_last_camera_ends)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
