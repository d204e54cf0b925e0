/* Programs built against older and newer headers, whose structs are smaller and larger than the library's. */
#include "support.h"

#include <rigpipe/rigpipe.h>
#include <string.h>

enum { STALE = 0xa5, SPARE = 16 };

typedef union any_struct {
    size_t size;
    rp_view view;
    rp_member member;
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

static any_struct filled(int call, size_t size, int status) {
    any_struct theirs;
    memset(&theirs, STALE, sizeof theirs);
    theirs.size = size;
    assert_int_equal(fill(call, &theirs), status);
    assert_int_equal(theirs.size, size);
    return theirs;
}

static void assert_all(const any_struct *theirs, size_t from, size_t to, int byte) {
    for (size_t at = from; at < to; at++)
        assert_int_equal(theirs->bytes[at], byte);
}

static void check_filling(int call, size_t size) {
    const size_t first_field = sizeof(size_t), older = 2 * sizeof(size_t), all = sizeof(any_struct);
    any_struct same = filled(call, size, RP_OK), theirs = filled(call, older, RP_OK);
    assert_int_not_equal(same.bytes[first_field + 7], STALE);
    assert_all(&same, size, all, STALE);
    assert_memory_equal(theirs.bytes + first_field, same.bytes + first_field, older - first_field);
    assert_all(&theirs, older, all, STALE);

    theirs = filled(call, size + SPARE, RP_OK);
    assert_memory_equal(theirs.bytes + first_field, same.bytes + first_field, older - first_field);
    assert_all(&theirs, size, size + SPARE, 0);
    assert_all(&theirs, size + SPARE, all, STALE);

    const size_t impossible[] = {0, sizeof(void *), size + 1, SIZE_MAX - 7};
    for (int i = 0; i < RP_COUNT(impossible); i++) {
        theirs = filled(call, impossible[i], RP_ERROR_INVALID);
        assert_all(&theirs, first_field, all, STALE);
    }
}

static void the_library_fills_what_the_caller_has(void **state) {
    (void)state;
    rp_view view = view_of(0);
    rp_set *set;
    assert_int_equal(rp_job_open(context, inputs, 1, &job), RP_OK);
    assert_int_equal(rp_pipeline_open(context, "stats", &pipeline), RP_OK);
    assert_int_equal(rp_set_wrap(context, &view, 1, NULL, &set), RP_OK);
    assert_int_equal(rp_pipeline_submit(pipeline, set, NULL, &result), RP_OK);
    const size_t sizes[] = {sizeof(rp_option_info), sizeof(rp_stage_info), sizeof(rp_stage_option_info),
                            sizeof(rp_counts),      sizeof(rp_counts),     sizeof(rp_view),
                            sizeof(rp_list_view)};
    for (int call = 0; call < RP_COUNT(sizes); call++)
        check_filling(call, sizes[call]);
    assert_contains(rp_context_error(context), "sizeof");
    rp_set_release(result);
    rp_set_release(set);
    rp_pipeline_close(pipeline);
    rp_job_close(job);
}

/* Two views of that size, side by side, and after them bytes that no one may read. */
static any_struct views_of_size(size_t size) {
    any_struct views;
    memset(&views, STALE, sizeof views);
    memset(&views, 0, 2 * size);
    for (int camera = 0; camera < 2; camera++) {
        rp_view view = view_of(camera);
        view.size = size;
        memcpy(views.bytes + camera * size, &view, size < sizeof view ? size : sizeof view);
    }
    return views;
}

static void views_of_any_age_are_wrapped(void **state) {
    (void)state;
    const size_t newer = sizeof(rp_view) + SPARE,
                 sizes[] = {offsetof(rp_view, strided), sizeof(rp_view), newer};
    rp_set *set;
    for (int i = 0; i < RP_COUNT(sizes); i++) {
        any_struct views = views_of_size(sizes[i]);
        assert_int_equal(rp_set_wrap(context, &views.view, 2, NULL, &set), RP_OK);
        uint16_t read[2][4];
        for (int camera = 0; camera < 2; camera++)
            assert_int_equal(rp_set_read(set, camera, read[camera], sizeof *read), RP_OK);
        assert_memory_equal(read, samples, sizeof read);
        rp_set_release(set);
    }
    any_struct views = views_of_size(newer);
    views.bytes[2 * newer - 1] = 1;
    assert_int_equal(rp_set_wrap(context, &views.view, 2, NULL, &set), RP_ERROR_UNSUPPORTED);
    assert_contains(rp_context_error(context), "newer");

    rp_view unequal[] = {view_of(0), view_of(1)};
    for (int camera = 2; camera-- > 0;) {
        unequal[camera].size = 0;
        assert_int_equal(rp_set_wrap(context, unequal, 2, NULL, &set), RP_ERROR_INVALID);
        assert_contains(rp_context_error(context), "sizeof");
    }
}

static int join_with(size_t size, int local_rank, int newer_field) {
    any_struct theirs = {.member = {size, 0, 1, local_rank}};
    theirs.bytes[sizeof(rp_member)] = newer_field;
    int status = rp_team_join(context, inputs, 1, &theirs.member, &job);
    rp_job_close(job);
    return status;
}

static void members_of_any_age_join(void **state) {
    (void)state;
    assert_int_equal(join_with(offsetof(rp_member, local_rank), -1, 1), RP_OK);
    assert_int_equal(join_with(sizeof(rp_member), -1, 1), RP_ERROR_INVALID);
    assert_int_equal(join_with(sizeof(rp_member), 0, 1), RP_OK);
    assert_int_equal(join_with(sizeof(rp_member) + SPARE, 0, 0), RP_OK);
    assert_int_equal(join_with(sizeof(rp_member) + SPARE, 0, 1), RP_ERROR_UNSUPPORTED);
    assert_int_equal(join_with(0, 0, 0), RP_ERROR_INVALID);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(the_library_fills_what_the_caller_has, begin, end),
        cmocka_unit_test_setup_teardown(views_of_any_age_are_wrapped, begin, end),
        cmocka_unit_test_setup_teardown(members_of_any_age_join, begin, end),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
