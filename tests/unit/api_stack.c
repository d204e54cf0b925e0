#include "sinks/integrate/stack.h"
#include "support.h"

#include <math.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

static rp_error error;

typedef enum content { INTEGERS, WHOLE_FLOATS, ANY_FLOATS, MIXED } content;

static rp_image new_image(int width, int height, int channels, rp_type type) {
    rp_image image;
    rp_layout layout = {.width = width, .height = height, .channels = channels, .type = type};
    assert_ok(rp_image_allocate(&image, &layout, &error), &error);
    return image;
}

/* A narrow range, for ties, with outliers. */
static float random_sample(content kind) {
    static const float awkward[] = {NAN, NAN, NAN, INFINITY, -INFINITY, -7, 65536, 0.5f};
    double chance = drand48();
    if (chance < 0.1)
        return kind == ANY_FLOATS ? awkward[lrand48() % RP_COUNT(awkward)] : chance < 0.05 ? 0 : 65535;
    return (float)(kind == ANY_FLOATS ? 1000 + 20 * drand48() : floor(1000 + 20 * drand48()));
}

static rp_image random_frame(int width, int height, int channels, content kind) {
    rp_image frame = new_image(width, height, channels, kind == INTEGERS ? RP_U16 : RP_F32);
    for (int y = 0; y < height; y++) {
        for (int i = 0; i < width * channels; i++) {
            if (kind == INTEGERS)
                ((uint16_t *)rp_image_row(&frame, y))[i] = (uint16_t)random_sample(kind);
            else
                ((float *)rp_image_row(&frame, y))[i] =
                    kind == ANY_FLOATS && i == 2 ? NAN : random_sample(kind);
        }
    }
    return frame;
}

static int rising(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static double plain_median(double *values, int count) {
    qsort(values, count, sizeof *values, rising);
    return (values[(count - 1) / 2] + values[count / 2]) / 2;
}

enum { MAX_FRAMES = 1100 };

static double expected_merge(double *values, int count, const rp_stack_settings *settings) {
    if (count == 0)
        return NAN;
    double sum = 0, deviations[MAX_FRAMES];
    if (settings->method == RP_STACK_MEAN || settings->method == RP_STACK_SUM) {
        for (int i = 0; i < count; i++)
            sum += values[i];
        return settings->method == RP_STACK_SUM ? sum : sum / count;
    }
    double median = plain_median(values, count);
    if (settings->method == RP_STACK_MEDIAN || !isfinite(median))
        return median;
    for (int i = 0; i < count; i++)
        deviations[i] = fabs(values[i] - median);
    double limit = settings->kappa * 1.4826 * plain_median(deviations, count);
    int kept = 0;
    for (int i = 0; i < count; i++) {
        if (fabs(values[i] - median) <= limit) {
            sum += values[i];
            kept++;
        }
    }
    return kept ? sum / kept : median;
}

static rp_stack *open_stack(const rp_stack_settings *settings, const rp_image *like) {
    rp_stack *stack;
    assert_ok(rp_stack_open(settings, &like->layout, &stack, &error), &error);
    return stack;
}

static rp_image finish(const rp_stack *stack, const rp_layout *layout, int threads) {
    rp_pool *pool;
    assert_ok(rp_pool_open(threads, &pool, &error), &error);
    rp_image result = new_image(layout->width, layout->height, layout->channels, RP_F32);
    assert_ok(rp_stack_finish(stack, pool, &result, &error), &error);
    rp_pool_close(pool);
    return result;
}

/* The stack must hold exactly these frames. */
static void check_stack(const rp_stack *stack, const rp_stack_settings *settings, const rp_image *frames,
                        int count) {
    const rp_layout *layout = &frames[0].layout;
    assert_int_equal(rp_stack_count(stack), count);
    rp_image result = finish(stack, layout, 1 + count % 3);
    for (int y = 0; y < layout->height; y++) {
        for (int i = 0; i < layout->width * layout->channels; i++) {
            double values[MAX_FRAMES];
            int valid = 0;
            for (int frame = 0; frame < count; frame++) {
                values[valid] = rp_row_sample(rp_image_row(&frames[frame], y), frames[frame].layout.type, i);
                valid += !isnan(values[valid]);
            }
            float wanted = (float)expected_merge(values, valid, settings);
            float got = ((float *)rp_image_row(&result, y))[i];
            if (got != wanted && !(isnan(got) && isnan(wanted)))
                fail_msg("method %d, %d frames, at %d,%d: %.9g, not %.9g", settings->method, count, i, y, got,
                         wanted);
        }
    }
    rp_image_free(&result);
}

static void check_methods(int count, content kind) {
    static const rp_stack_settings all[] = {{RP_STACK_MEAN, 0, "."},
                                            {RP_STACK_SUM, 0, "."},
                                            {RP_STACK_MEDIAN, 0, "."},
                                            {RP_STACK_SIGMA, 3, "."},
                                            {RP_STACK_SIGMA, 0.1, "."}};
    static rp_image frames[MAX_FRAMES];
    for (int i = 0; i < count; i++)
        frames[i] = random_frame(13, 3, 1 + count % 3, kind == MIXED ? (content)(i % MIXED) : kind);
    for (int method = 0; method < RP_COUNT(all); method++) {
        rp_stack *stack = open_stack(&all[method], &frames[0]);
        for (int i = 0; i < count; i++)
            assert_ok(rp_stack_add(stack, &frames[i], &error), &error);
        check_stack(stack, &all[method], frames, count);
        rp_stack_close(stack);
    }
    for (int i = 0; i < count; i++)
        rp_image_free(&frames[i]);
}

static void every_method_equals_its_formula(void **state) {
    (void)state;
    for (content kind = INTEGERS; kind <= MIXED; kind++) {
        for (int count = 1; count <= 35; count++)
            check_methods(count, kind);
        check_methods(200, kind);
    }
    check_methods(MAX_FRAMES, MIXED);
}

static void a_spool_of_several_bands_joins_up(void **state) {
    (void)state;
    rp_stack_settings settings = {RP_STACK_MEDIAN, 0, "."};
    rp_image frame = new_image(2999, 2300, 1, RP_F32);
    rp_stack *stack = open_stack(&settings, &frame);
    const float offsets[] = {3, 0.5f, -9, 0, 1};
    for (int i = 0; i < RP_COUNT(offsets); i++) {
        for (int y = 0; y < 2300; y++)
            for (int x = 0; x < 2999; x++)
                ((float *)rp_image_row(&frame, y))[x] = (float)(x + 7 * y) + offsets[i];
        assert_ok(rp_stack_add(stack, &frame, &error), &error);
    }
    rp_image result = finish(stack, &frame.layout, 3);
    int wrong = 0;
    for (int y = 0; y < 2300; y++)
        for (int x = 0; x < 2999; x++)
            wrong += ((float *)rp_image_row(&result, y))[x] != (float)(x + 7 * y) + 0.5f;
    assert_int_equal(wrong, 0);
    rp_stack_close(stack);
    rp_image_free(&result);
    rp_image_free(&frame);
}

static void another_size_leaves_the_stack_intact(void **state) {
    (void)state;
    rp_image frame = random_frame(4, 4, 1, INTEGERS), wider = random_frame(6, 4, 1, INTEGERS);
    for (rp_stack_method method = RP_STACK_MEAN; method <= RP_STACK_SIGMA; method++) {
        rp_stack_settings settings = {method, 3, "."};
        rp_stack *stack = open_stack(&settings, &frame);
        assert_int_equal(rp_stack_add(stack, &wider, &error), RP_ERROR_DATA);
        assert_contains(error.message, "6x4 mono cannot be merged with frames of 4x4 mono");
        check_stack(stack, &settings, &frame, 0);
        assert_ok(rp_stack_add(stack, &frame, &error), &error);
        check_stack(stack, &settings, &frame, 1);
        rp_stack_close(stack);
    }
    rp_image_free(&frame);
    rp_image_free(&wider);
}

/* There is room for three frames only if whole floats take two bytes each. */
static void a_full_disk_leaves_the_stack_intact(void **state) {
    (void)state;
    rp_stack_settings settings = {RP_STACK_MEDIAN, 0, "spool"};
    rp_image frames[4];
    for (int i = 0; i < 4; i++)
        frames[i] = random_frame(50, 10, 1, i < 3 ? WHOLE_FLOATS : ANY_FLOATS);
    rp_stack *stack = open_stack(&settings, &frames[0]);
    struct rlimit usual;
    getrlimit(RLIMIT_FSIZE, &usual);
    signal(SIGXFSZ, SIG_IGN);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){3000, usual.rlim_max});
    const int order[] = {0, 1, 3, 2};
    int statuses[4];
    for (int i = 0; i < 4; i++)
        statuses[i] = rp_stack_add(stack, &frames[order[i]], &error);
    setrlimit(RLIMIT_FSIZE, &usual);

    const int wanted[] = {RP_OK, RP_OK, RP_ERROR_IO, RP_OK};
    assert_memory_equal(statuses, wanted, sizeof wanted);
    assert_contains(error.message, "spool: cannot write");
    assert_contains(error.message, "free some space");
    check_stack(stack, &settings, frames, 3);
    assert_int_equal(rmdir("spool"), 0); /* the file has no name */
    rp_stack_close(stack);
    for (int i = 0; i < 4; i++)
        rp_image_free(&frames[i]);
}

static void an_unusable_tmpdir_is_refused_at_once(void **state) {
    (void)state;
    write_bytes("file", "", 0);
    setenv("TMPDIR", "file/below", 1);
    rp_stack *stack;
    rp_layout layout = {.width = 4, .height = 4, .channels = 1};
    int status = rp_stack_open(&(rp_stack_settings){.method = RP_STACK_MEDIAN}, &layout, &stack, &error);
    unsetenv("TMPDIR");
    assert_int_equal(status, RP_ERROR_IO);
    assert_contains(error.message, "file/below");
    assert_contains(error.message, "set TMPDIR");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        scratch_test(every_method_equals_its_formula),
        scratch_test(a_spool_of_several_bands_joins_up),
        scratch_test(another_size_leaves_the_stack_intact),
        scratch_test(a_full_disk_leaves_the_stack_intact),
        scratch_test(an_unusable_tmpdir_is_refused_at_once),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
