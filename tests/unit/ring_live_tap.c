/* The tap, on cameras with two buffers: `a` gives its buffers away as a zero-copy driver does, and `b` is
 * held and must be loaded. Each frame is filled with its number. */
#include "capture_rig.h"

#include "capture/camera.h"
#include "capture/live/live.h"
#include "capture/live/tap.h"
#include "capture/publish.h"
#include "cpu/backend.h"

enum { BUFFERS = 2, SETS = 40, BROKEN = 30, INTERVAL_MS = 10 };

static rp_live *live;
static rp_backend *backend;
static rp_buffer buffers[2][BUFFERS];
static atomic_uint in_use[2];
static atomic_int sets_seen;
static int seen[SETS][2];

static int number_in(const void *samples) {
    return samples ? *(const uint16_t *)samples : -1;
}

static void give_back(rp_capture *source, int camera, int buffer) {
    (void)source;
    in_use[camera] &= ~(1U << buffer);
}

static int place(rp_capture *source, int camera, const rp_frame_ref *ref, rp_frameset *set, rp_error *error) {
    rp_buffer *buffer = &buffers[camera][ref->index];
    if (number_in(buffer->host) == BROKEN)
        return rp_fail(error, RP_ERROR_DATA, "it does not decode");
    return camera ? RP_AGAIN : rp_frameset_exchange(set, camera, &source->cameras->layout, buffer, error);
}

static int load(rp_capture *source, int camera, const rp_frame_ref *ref, const rp_frame_target *target,
                rp_error *error) {
    rp_image image;
    RP_TRY(target->reserve(target->owner, camera, &source->cameras[camera].layout, &image, error));
    memcpy(image.data, buffers[camera][ref->index].host, sizeof(uint16_t));
    return RP_OK;
}

static int start(rp_capture *source, rp_backend *given, rp_error *error) {
    for (int i = 0; i < 2 * BUFFERS; i++)
        RP_TRY(rp_buffer_reserve(given, &buffers[i / BUFFERS][i % BUFFERS], RP_MEMORY_HOST,
                                 rp_layout_bytes(&source->cameras->layout), error));
    for (int i = 0; i < 2; i++)
        rp_live_begin(live, i, (rp_stream_facts){BUFFERS, INTERVAL_MS * RP_MILLISECOND, !i});
    return RP_OK;
}

static void close_cameras(rp_capture *source) {
    rp_live_close((rp_live_source *)source);
    for (int i = 0; i < 2 * BUFFERS; i++)
        rp_buffer_release(backend, &buffers[i / BUFFERS][i % BUFFERS]);
}

static void open_cameras(void) {
    static const rp_live_ops live_ops = {start, rp_live_release, rp_live_finish, rp_live_abandon,
                                         rp_live_dropped_sets};
    static const rp_capture_ops ops = {.next = rp_live_next,
                                       .load = load,
                                       .close = close_cameras,
                                       .account = rp_live_account,
                                       .place = place,
                                       .live = &live_ops};
    assert_ok(rp_options_set(&rig.options, "hold", "b", &rig.error), &rig.error);
    rp_live_source *source = calloc(1, sizeof *source);
    rig.source = &source->base;
    rig.source->ops = &ops;
    for (int i = 0; i < 2; i++) {
        assert_ok(rp_capture_add_camera(rig.source, i ? "b" : "a", &rig.options, &rig.error), &rig.error);
        rig.source->cameras[i].layout = (rp_layout){.width = 1, .height = 1, .channels = 1, .type = RP_U16};
    }
    assert_ok(rp_live_open(source, &(rp_capture_request){.options = &rig.options}, give_back, &rig.error),
              &rig.error);
    live = source->live;
}

static void deliver(int camera, int number) {
    int buffer = __builtin_ctz(~in_use[camera]);
    assert_true(buffer < BUFFERS);
    in_use[camera] |= 1U << buffer;
    *(uint16_t *)buffers[camera][buffer].host = (uint16_t)number;
    rp_live_deliver(live, camera, (rp_delivery){buffer, .time = RP_MILLISECOND * INTERVAL_MS * (number + 2)});
}

static int deliver_too_early(void *user, rp_error *error) {
    (void)user, (void)error;
    deliver(0, -1);
    return RP_OK;
}

static bool note_set(void *user, const rp_tapped_set *set) {
    (void)user;
    for (int i = 0; i < 2; i++)
        seen[sets_seen][i] = number_in(set->images[i].data);
    sets_seen++;
    return true;
}

static void a_pipeline_that_takes_nothing_costs_the_client_and_the_cameras_nothing(void **state) {
    (void)state;
    rp_pool *pool;
    rp_frameset slot;
    assert_ok(rp_pool_open(1, &pool, &rig.error), &rig.error);
    assert_ok(rp_cpu_open(pool, &backend, &rig.error), &rig.error);
    assert_ok(rp_frameset_init(&slot, backend, 2, RP_MAPPED, &rig.error), &rig.error);
    open_cameras();
    rp_tap_client client = {deliver_too_early, note_set, NULL};
    rp_log log = {keep_message, &rig.log};
    atomic_bool is_stopping = false;
    rp_capture *tap = rp_tap_new(&(rp_tap_request){rig.source, &client, &rig.options, &log, &is_stopping});
    assert_ok(tap->ops->live->start(tap, backend, &rig.error), &rig.error);

    deliver(1, 0);
    for (int set = 0; set < SETS; set++) {
        deliver(0, set);
        while (sets_seen == set)
            rp_sleep_until(rp_now_ns() + RP_MILLISECOND);
        assert_int_equal(seen[set][0], set == BROKEN ? -1 : set);
        assert_int_equal(seen[set][1], 0);
    }
    is_stopping = true;

    int dropped = (int)tap->ops->live->dropped_sets(tap);
    assert_in_range(dropped, 1, BROKEN);
    for (int set = dropped; set < SETS; set++) {
        assert_int_equal(tap->ops->next(tap, rig.refs, &rig.error), RP_OK);
        assert_int_equal(strtol(rig.refs->key, NULL, 10), set);
        assert_int_equal(rig.refs[1].repeat, set > dropped);
        for (int i = 0; i < 2; i++) {
            if (rp_capture_place(tap, i, &rig.refs[i], &slot, &rig.error) == RP_OK)
                assert_int_equal(number_in(rp_frameset_image(&slot, i).data), i ? 0 : set);
            assert_int_equal(slot.frames[i].present, i || set != BROKEN);
            tap->ops->live->release(tap, i, &rig.refs[i]);
        }
    }
    assert_contains(rig.error.message, "it does not decode");
    rp_account a = tap->ops->account(tap, 0);
    assert_int_equal(a.frames, SETS + 1);
    assert_int_equal(a.unmatched, 1);
    assert_int_equal(a.dropped, dropped);
    assert_int_equal(tap->ops->account(tap, 1).dropped, 0);
    rp_tap_free(tap);
    assert_int_equal(in_use[0] | in_use[1], 0);
    rp_frameset_release(&slot);
    close_rig();
    rp_backend_close(backend);
    rp_pool_close(pool);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        rig_test(a_pipeline_that_takes_nothing_costs_the_client_and_the_cameras_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
