/* Lanes on a back end that runs kernels on the CPU, and counts its memory. */
#include "codecs/lanes.h"

#include "codecs/balance.h"
#include "codecs/packet.h"
#include "core/pool.h"
#include "core/system.h"
#include "kernels/codecs/samples/shift.h"
#include "support.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { DAMAGED = 0xff, COUNTER_BYTES = 64 };

static struct device {
    atomic_size_t bytes, peak;
    size_t capacity;
    atomic_int launches, loads, warnings;
    bool cannot_compile, crashes;
} device;

/* A packet is a length, and as many bytes. Each block copies one, and counts itself in the work memory. */
static void decode(const rp_codec_job *job, unsigned block) {
    const unsigned length = *(const unsigned *)job->packet;
    const unsigned char *bytes = job->packet + sizeof length;
    job->pixels[block] = (char)bytes[block];
    job->verdict->doubts |= bytes[block] == DAMAGED || bytes[length] || (*(unsigned *)job->work)++ != block;
}

/* The result is the pixels before the first zero. */
static void encode(const rp_codec_job *job, unsigned block) {
    (void)block;
    job->verdict->length = (unsigned)strlen(job->pixels);
    memcpy(job->work + COUNTER_BYTES, job->pixels, job->verdict->length);
}

static const rp_device_codec decoder = {"decoder.h", {{"decode", 1}}},
                             encoder = {"encoder.h", {{"encode", 1}}};

struct rp_function {
    const char *name;
    void (*run)(const rp_codec_job *job, unsigned block);
};

static int allocate(rp_backend *backend, rp_buffer *buffer, rp_error *error) {
    (void)backend;
    if (buffer->memory == RP_MEMORY_DEVICE) {
        const size_t bytes = atomic_fetch_add(&device.bytes, buffer->size) + buffer->size;
        if (bytes > device.capacity) {
            device.bytes -= buffer->size;
            return rp_fail_memory(error);
        }
        device.peak = bytes > device.peak ? bytes : device.peak;
    }
    buffer->device = memset(rp_allocate_samples(buffer->size), 0xa5, buffer->size);
    buffer->host = buffer->memory == RP_MEMORY_HOST ? buffer->device : NULL;
    return RP_OK;
}

static void release(rp_backend *backend, const rp_buffer *buffer) {
    (void)backend;
    device.bytes -= buffer->memory == RP_MEMORY_DEVICE ? buffer->size : 0;
    free(buffer->device);
}

static int open_stream(rp_backend *backend, rp_stream **stream, rp_error *error) {
    (void)backend, (void)error;
    *stream = NULL;
    return RP_OK;
}

static void close_stream(rp_backend *backend, rp_stream *stream) {
    (void)backend, (void)stream;
}

static int copy(rp_backend *backend, rp_stream *stream, void *to, const void *from, size_t size,
                rp_error *error) {
    (void)backend, (void)stream, (void)error;
    memcpy(to, from, size);
    return RP_OK;
}

static int clear(rp_backend *backend, rp_stream *stream, void *to, size_t size, rp_error *error) {
    (void)backend, (void)stream, (void)error;
    memset(to, 0, size);
    return RP_OK;
}

static int launch(rp_backend *backend, rp_stream *stream, rp_function *kernel, rp_grid grid,
                  const void *argument, rp_error *error) {
    (void)backend, (void)stream, (void)error;
    const rp_codec_job *jobs = argument;
    device.launches++;
    for (const rp_codec_job *job = jobs; job < jobs + grid.rows; job++)
        for (unsigned block = 0; block < grid.columns && block < job->blocks[0]; block++)
            kernel->run(job, block);
    return RP_OK;
}

static int finish(rp_backend *backend, rp_stream *stream, rp_error *error) {
    (void)backend, (void)stream;
    return device.crashes ? rp_fail(error, RP_ERROR_DEVICE, "crashed") : RP_OK;
}

static int load(rp_backend *backend, const char *source, rp_kernels **kernels, rp_error *error) {
    (void)backend, (void)source, (void)kernels;
    device.loads++;
    return device.cannot_compile ? rp_fail(error, RP_ERROR_DEVICE, "no compiler") : RP_OK;
}

static int find_kernel(rp_backend *backend, rp_kernels *kernels, const char *name, rp_function **kernel,
                       rp_error *error) {
    (void)backend, (void)kernels, (void)error;
    static rp_function all[] = {
        {"rp_run_decode", decode}, {"rp_run_encode", encode}, {"rp_run_shift_pairs", rp_shift_pairs}};
    for (*kernel = all; strcmp((*kernel)->name, name) != 0;)
        ++*kernel;
    return RP_OK;
}

static const rp_stream_ops streams = {open_stream, close_stream, copy, clear,
                                      launch,      finish,       load, .find_kernel = find_kernel};
static const rp_backend_ops ops = {.allocate = allocate, .release = release, .streams = &streams};
static rp_backend backend = {.ops = &ops};

static void count_warning(void *user, int level, const char *message) {
    (void)user, (void)message;
    device.warnings += level == RP_WARNING;
}

static rp_lanes *open_lanes(int count, size_t limit, size_t capacity) {
    static const rp_log log = {count_warning, NULL};
    device = (struct device){.capacity = capacity};
    rp_lanes *lanes = rp_lanes_open(&(rp_lanes_request){&backend, &log, count, .device_bytes = limit});
    assert_non_null(lanes);
    return lanes;
}

static void close_lanes(rp_lanes *lanes) {
    rp_lanes_close(lanes);
    assert_int_equal(device.bytes, 0);
}

static int add_decoder(rp_lane *lane, unsigned char byte, unsigned length, size_t work_bytes, void *pixels) {
    rp_packet packet;
    if (!rp_lane_begin(lane, sizeof length + length, &packet))
        abort();
    memcpy(packet.bytes, &length, sizeof length);
    memset(packet.bytes + sizeof length, byte, length);
    packet.length = packet.room;
    packet.codec = &decoder;
    packet.work_bytes = work_bytes;
    packet.zeroed_bytes = COUNTER_BYTES;
    packet.blocks[0] = length;
    return rp_lane_add(lane, &packet, pixels, length);
}

static bool decodes(rp_lanes *lanes, unsigned char byte, size_t work_bytes) {
    unsigned char pixels[8] = {0};
    rp_lane *lane = rp_lanes_take(lanes, (rp_lane_batch){.jobs = 1});
    const int job = add_decoder(lane, byte, sizeof pixels, work_bytes, pixels);
    rp_lane_run(lane);
    const bool has_succeeded = rp_lane_succeeded(lane, job);
    rp_lane_give(lane);
    return has_succeeded && pixels[sizeof pixels - 1] == byte;
}

static void a_batch_shares_its_launches_and_a_doubt_fails_one_job(void **state) {
    (void)state;
    static unsigned char pixels[RP_MOST_JOBS][100 * RP_MOST_JOBS + 1];
    rp_lanes *lanes = open_lanes(1, SIZE_MAX, SIZE_MAX);
    for (int round = 0; round < 2; round++) {
        const int64_t allocations = backend.allocations;
        rp_lane *lane = rp_lanes_take(lanes, (rp_lane_batch){.jobs = RP_MOST_JOBS});
        /* Each is larger than the last, so the pinned memory has to grow under them. */
        for (int i = 0; i < RP_MOST_JOBS; i++)
            assert_int_equal(add_decoder(lane, i == 7 ? DAMAGED : i + 1, 100 * (i + 1), 1000, pixels[i]), i);
        rp_lane_run(lane);
        for (int i = 0; i < RP_MOST_JOBS; i++) {
            assert_int_equal(rp_lane_succeeded(lane, i), i != 7);
            assert_int_equal(strlen((char *)pixels[i]), 100 * (i + 1));
            assert_int_equal(pixels[i][0], i == 7 ? DAMAGED : i + 1);
        }
        rp_lane_give(lane);
        assert_int_equal(backend.allocations > allocations, round == 0);
    }
    assert_int_equal(device.launches, 2);
    assert_int_equal(device.loads, 1);
    assert_int_equal(rp_lanes_counts(lanes).decoded, 2 * (RP_MOST_JOBS - 1));
    close_lanes(lanes);
}

static void a_shift_follows_its_decoder(void **state) {
    (void)state;
    uint16_t pixels[2][RP_ROW_PIXELS];
    rp_lanes *lanes = open_lanes(1, SIZE_MAX, SIZE_MAX);
    rp_lane *lane = rp_lanes_take(lanes, (rp_lane_batch){.jobs = 2});
    for (int i = 0; i < 2; i++)
        add_decoder(lane, 0xf3, sizeof *pixels, 1000, pixels[i]);
    for (int i = 0; i < 2; i++)
        assert_true(rp_lane_shift(lane, i, &(rp_layout){RP_ROW_PIXELS, 1, 1, RP_U16, .shift = 5 * i}));
    rp_lane_run(lane);
    rp_lane_give(lane);
    for (int x = 0; x < RP_ROW_PIXELS; x++)
        assert_true(pixels[0][x] == 0xf3f3 && pixels[1][x] == 0xf3f3 >> 5);
    assert_int_equal(rp_lanes_counts(lanes).decoded, 2);
    close_lanes(lanes);
}

static void results_have_the_lengths_that_the_device_found(void **state) {
    (void)state;
    static char pixels[3][50000];
    static const size_t lengths[] = {3, sizeof *pixels - 1, 300};
    rp_lanes *lanes = open_lanes(1, SIZE_MAX, SIZE_MAX);
    rp_lane *lane = rp_lanes_take(lanes, (rp_lane_batch){.jobs = 3, .encodes = true});
    for (int i = 0; i < 3; i++) {
        rp_packet packet;
        assert_true(rp_lane_begin(lane, 0, &packet));
        packet.codec = &encoder;
        packet.result_offset = COUNTER_BYTES;
        packet.work_bytes = COUNTER_BYTES + sizeof *pixels;
        packet.blocks[0] = 1;
        rp_lane_add(lane, &packet, memset(pixels[i], 'a' + i, lengths[i]), 0);
    }
    rp_lane_run(lane);
    for (int i = 0; i < 3; i++) {
        assert_int_equal(rp_lane_result(lane, i).size, lengths[i]);
        assert_memory_equal(rp_lane_result(lane, i).at, pixels[i], lengths[i]);
    }
    assert_int_equal(rp_lane_result(lane, RP_NO_JOB).size, 0);
    rp_lane_give(lane);
    assert_int_equal(rp_lanes_counts(lanes).encoded, 3);
    close_lanes(lanes);
}

static void decode_one_of_many(void *lanes, int64_t index, int worker) {
    (void)worker;
    decodes(lanes, 1 + index % 200, 1000 + index * 7919 % 80000);
}

static void threads_wait_for_memory_and_none_goes_without(void **state) {
    (void)state;
    enum { LIMIT = 200000, JOBS = 500 };
    rp_pool *pool;
    rp_error error;
    assert_ok(rp_pool_open(8, &pool, &error), &error);
    rp_lanes *lanes = open_lanes(4, LIMIT, SIZE_MAX);
    rp_pool_loop(pool, JOBS, decode_one_of_many, lanes);
    assert_int_equal(rp_lanes_counts(lanes).decoded, JOBS);
    assert_in_range(device.peak, 80000, LIMIT);
    assert_false(decodes(lanes, 1, LIMIT));
    assert_true(decodes(lanes, 1, LIMIT - 20000));
    close_lanes(lanes);
    rp_pool_close(pool);
}

static void a_device_that_fails_leaves_the_work_undone(void **state) {
    (void)state;
    rp_lanes *lanes = open_lanes(1, SIZE_MAX, 100000);
    assert_false(decodes(lanes, 1, 1000000));
    assert_true(decodes(lanes, 1, 1000));
    device.crashes = true;
    assert_false(decodes(lanes, 1, 1000));
    close_lanes(lanes);

    lanes = open_lanes(1, SIZE_MAX, SIZE_MAX);
    device.cannot_compile = true;
    assert_false(decodes(lanes, 1, 1000) || decodes(lanes, 1, 1000));
    assert_int_equal(device.loads, 1);
    assert_int_equal(device.warnings, 1);
    close_lanes(lanes);
}

/* Frames a second, where a core takes one, and the device takes them one by one at its speed. */
static double simulated_rate(int threads, double speed, double expected) {
    enum { FRAMES = 4000 };
    struct {
        double until;
        bool waits;
    } all[16] = {{0}};
    rp_balance balance = {.expected_speed = expected};
    double now = 0, device_until = 0;
    for (int frame = 0; frame < FRAMES; frame++) {
        int next = 0;
        for (int i = 0; i < threads; i++)
            next = all[i].until < all[next].until ? i : next;
        now = all[next].until;
        if (all[next].waits) {
            rp_balance_stop(&balance, 1, now);
            rp_balance_settle(&balance, 1);
        }
        all[next].waits = rp_balance_favours_device(&balance, 1);
        if (all[next].waits) {
            rp_balance_promise(&balance, 1);
            rp_balance_start(&balance, now);
            device_until = fmax(device_until, now) + 1 / speed;
        }
        all[next].until = all[next].waits ? device_until : now + 1;
    }
    return FRAMES / now;
}

static void cores_and_device_together_beat_either(void **state) {
    (void)state;
    static const struct {
        int threads;
        double speed, least;
    } cases[] = {{16, 0.5, 15}, {16, 3, 16.5}, {16, 9, 21}, {16, 70, 67}, {2, 70, 67}};
    for (int i = 0; i < RP_COUNT(cases); i++)
        for (int misjudged = -1; misjudged <= 1; misjudged++)
            assert_true(simulated_rate(cases[i].threads, cases[i].speed, ldexp(cases[i].speed, misjudged)) >
                        cases[i].least);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_batch_shares_its_launches_and_a_doubt_fails_one_job),
        cmocka_unit_test(a_shift_follows_its_decoder),
        cmocka_unit_test(results_have_the_lengths_that_the_device_found),
        cmocka_unit_test(threads_wait_for_memory_and_none_goes_without),
        cmocka_unit_test(a_device_that_fails_leaves_the_work_undone),
        cmocka_unit_test(cores_and_device_together_beat_either),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
