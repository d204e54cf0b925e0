/* A public struct whose `size` is not the library's is refused, and left as it was. */
#include "support.h"

#include <rigpipe/rigpipe.h>
#include <string.h>

enum { STALE = 0xa5 };

typedef union any_struct {
    size_t size;
    unsigned char bytes[512];
} any_struct;

static const char *const inputs[] = {"synthetic:1"};
static uint16_t samples[2][4] = {{1, 2, 3, 4}, {5, 6, 7, 8}};
static rp_context *context;
static rp_job *job;
static rp_pipeline *pipeline;
static rp_set *result;

static int begin(void **state) {
    context = rp_context_new();
    return rp_context_set(context, "backend", "cpu") || rp_context_set(context, "size", "4x4") ||
           rp_context_set(context, "frames", "2") || enter_scratch(state);
}

static int end(void **state) {
    rp_context_free(context);
    return leave_scratch(state);
}

static rp_view view_of(int camera) {
    return (rp_view){sizeof(rp_view), .data = samples[camera], .width = 4,
                     .height = 1,     .channels = 1,           .type = RP_U16};
}

static int fill(int call, void *to) {
    switch (call) {
    case 0:
        return rp_option_at(0, to);
    case 1:
        return rp_stage_at(0, to);
    case 2:
        return rp_stage_option_at(0, 0, to);
    case 3:
        return rp_job_counts(job, to);
    case 4:
        return rp_pipeline_counts(pipeline, to);
    case 5:
        return rp_set_view(result, 0, to);
    default:
        return rp_set_list(result, 0, to);
    }
}

/* The bytes from `untouched` on must stay as they were. */
static any_struct filled(int call, size_t size, int status, size_t untouched) {
    any_struct theirs;
    memset(&theirs, STALE, sizeof theirs);
    theirs.size = size;
    assert_int_equal(fill(call, &theirs), status);
    assert_int_equal(theirs.size, size);
    for (size_t at = untouched; at < sizeof theirs; at++)
        assert_int_equal(theirs.bytes[at], STALE);
    return theirs;
}

static void only_a_struct_of_our_size_is_filled(void **state) {
    (void)state;
    rp_view view = view_of(0);
    rp_set *set;
    assert_int_equal(rp_job_open(context, inputs, 1, &job), RP_OK);
    assert_int_equal(rp_pipeline_open(context, "stats", &pipeline), RP_OK);
    assert_int_equal(rp_set_wrap(context, &view, 1, NULL, &set), RP_OK);
    assert_int_equal(rp_pipeline_submit(pipeline, set, NULL, &result), RP_OK);
    const struct {
        size_t size;
        const char *advice; /* NULL for a call without a context */
    } calls[] = {{sizeof(rp_option_info), NULL},
                 {sizeof(rp_stage_info), NULL},
                 {sizeof(rp_stage_option_info), NULL},
                 {sizeof(rp_counts), "sizeof(rp_counts)"},
                 {sizeof(rp_counts), "sizeof(rp_counts)"},
                 {sizeof(rp_view), "sizeof(rp_view)"},
                 {sizeof(rp_list_view), "sizeof(rp_list_view)"}};
    for (int call = 0; call < RP_COUNT(calls); call++) {
        size_t size = calls[call].size;
        assert_int_not_equal(filled(call, size, RP_OK, size).bytes[sizeof(size_t) + 7], STALE);
        const size_t others[] = {0, size - 8, size + 8};
        for (int i = 0; i < RP_COUNT(others); i++)
            filled(call, others[i], RP_ERROR_INVALID, sizeof(size_t));
        if (calls[call].advice)
            assert_contains(rp_context_error(context), calls[call].advice);
    }
    rp_set_release(result);
    rp_set_release(set);
    rp_pipeline_close(pipeline);
    rp_job_close(job);
}

static void each_view_needs_our_size(void **state) {
    (void)state;
    rp_set *set;
    for (int camera = 0; camera < 2; camera++) {
        for (int change = -8; change <= 8; change += 16) {
            rp_view views[] = {view_of(0), view_of(1)};
            views[camera].size += change;
            assert_int_equal(rp_set_wrap(context, views, 2, NULL, &set), RP_ERROR_INVALID);
            assert_contains(rp_context_error(context), "sizeof(rp_view)");
        }
    }
}

static int join_with(size_t size, int local_rank) {
    int status = rp_team_join(context, inputs, 1, &(rp_member){size, 0, 1, local_rank}, &job);
    rp_job_close(job);
    return status;
}

static void a_member_needs_our_size(void **state) {
    (void)state;
    assert_int_equal(join_with(sizeof(rp_member), 0), RP_OK);
    assert_int_equal(join_with(sizeof(rp_member), -1), RP_ERROR_INVALID);
    assert_int_equal(join_with(offsetof(rp_member, local_rank), 0), RP_ERROR_INVALID);
    assert_int_equal(join_with(sizeof(rp_member) + 8, 0), RP_ERROR_INVALID);
    assert_contains(rp_context_error(context), "sizeof(rp_member)");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(only_a_struct_of_our_size_is_filled, begin, end),
        cmocka_unit_test_setup_teardown(each_view_needs_our_size, begin, end),
        cmocka_unit_test_setup_teardown(a_member_needs_our_size, begin, end),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
