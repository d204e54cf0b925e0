/* The public calls, as a program uses them. */
#include "support.h"

#include <pthread.h>
#include <rigpipe/rigpipe.h>
#include <unistd.h>

static const char *const inputs[] = {"synthetic:3"};

static rp_context *context_for(const char *sets) {
    rp_context *context = rp_context_new();
    assert_non_null(context);
    const char *const options[][2] = {{"backend", "cpu"},
                                      {"size", "33x9"},
                                      {"frames", sets},
                                      {"pipeline", "combine sum"},
                                      {"output", "out"}};
    for (int i = 0; i < RP_COUNT(options); i++)
        assert_int_equal(rp_context_set(context, options[i][0], options[i][1]), RP_OK);
    return context;
}

typedef struct listener {
    pthread_t thread;
    int messages;
} listener;

static void listen_to(void *user, int level, const char *message) {
    listener *heard = user;
    assert_true(pthread_equal(heard->thread, pthread_self()));
    assert_in_range(level, RP_NOTE, RP_FAILURE);
    heard->messages += *message != '\0';
}

static void a_job_runs_to_its_end(void **state) {
    (void)state;
    rp_context *context = context_for("5");
    listener heard = {pthread_self(), 0};
    rp_context_on_message(context, listen_to, &heard);
    rp_job *job;
    assert_int_equal(rp_job_open(context, inputs, 1, &job), RP_OK);
    assert_int_equal(access("out", F_OK), -1);
    assert_int_equal(rp_context_set(context, "frames", "6"), RP_ERROR_INVALID);
    assert_int_equal(rp_job_wait(job, -1), RP_END);
    assert_int_equal(rp_job_wait(job, 0), RP_END);
    assert_int_equal(access("out/combined/4.png", F_OK), 0);
    assert_true(heard.messages > 0);

    rp_counts counts = {.size = sizeof counts};
    assert_int_equal(rp_job_counts(job, &counts), RP_OK);
    assert_int_equal(counts.frames_read, 15);
    rp_job_close(job);

    assert_int_equal(rp_job_open(context, inputs, 1, &job), RP_ERROR_INVALID);
    assert_null(job);
    assert_contains(rp_context_error(context), "--overwrite");
    rp_context_free(context);
}

static void a_job_can_be_stopped_or_closed_at_any_point(void **state) {
    (void)state;
    rp_context *context = context_for("20000");
    assert_int_equal(rp_context_set(context, "overwrite", NULL), RP_OK);
    rp_job *job;
    for (int waits = 0; waits < 2; waits++) {
        assert_int_equal(rp_job_open(context, inputs, 1, &job), RP_OK);
        assert_true(!waits || rp_job_wait(job, 0) == RP_AGAIN);
        rp_job_close(job);
    }
    assert_int_equal(rp_job_open(context, inputs, 1, &job), RP_OK);
    rp_job_stop(job);
    assert_int_equal(rp_job_wait(job, -1), RP_ERROR_INCOMPLETE);
    assert_contains(rp_context_error(context), "20000");
    rp_job_close(job);
    rp_context_free(context);
}

static void a_teams_calls_refuse_a_job_in_another_role(void **state) {
    (void)state;
    rp_context *context = context_for("5");
    const void *bytes;
    size_t size;
    for (int ranks = 0; ranks <= 2; ranks += 2) {
        rp_job *job;
        assert_int_equal(
            ranks ? rp_team_join(context, inputs, 1, &(rp_member){sizeof(rp_member), .ranks = ranks}, &job)
                  : rp_job_open(context, inputs, 1, &job),
            RP_OK);
        assert_int_equal(rp_team_ask(job, &bytes, &size), RP_ERROR_INVALID);
        assert_int_equal(rp_team_hear(job, "", 0), RP_ERROR_INVALID);
        assert_int_equal(rp_team_answer(job, 2, "", 0, &bytes, &size), RP_ERROR_INVALID);
        assert_contains(rp_context_error(context), "leader");
        rp_job_close(job);
    }
    rp_context_free(context);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        scratch_test(a_job_runs_to_its_end),
        scratch_test(a_job_can_be_stopped_or_closed_at_any_point),
        scratch_test(a_teams_calls_refuse_a_job_in_another_role),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
