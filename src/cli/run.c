#include "cli.h"

#include <inttypes.h>
#include <signal.h>
#include <stdatomic.h>

static rp_job *_Atomic running;
static atomic_bool was_interrupted;

static void stop(int signal_number) {
    (void)signal_number;
    was_interrupted = true;
    rp_job *job = running;
    if (job)
        rp_job_stop(job);
}

/* The first Ctrl-C finishes the sets in flight; a second one ends the process. */
static void catch_signals(void (*handler)(int)) {
    struct sigaction action = {.sa_handler = handler, .sa_flags = SA_RESETHAND | SA_RESTART};
    sigaction(SIGINT, &action, NULL);
    sigaction(SIGTERM, &action, NULL);
}

/* A terminal that closes often sends two hang-ups, so a second one is no reason to hurry. */
static void catch_hang_ups(void (*handler)(int)) {
    struct sigaction before;
    if (sigaction(SIGHUP, NULL, &before) == 0 && before.sa_handler != SIG_IGN) /* as under nohup */
        sigaction(SIGHUP, &(struct sigaction){.sa_handler = handler, .sa_flags = SA_RESTART}, NULL);
}

void catch_interruptions(void) {
    catch_signals(stop);
    catch_hang_ups(stop);
}

static void print_summary(const rp_counts *counts) {
    char summary[256];
    int used =
        snprintf(summary, sizeof summary,
                 "%" PRId64 " set%s in %.2f s; frames: %" PRId64 " read, %" PRId64 " written", counts->sets,
                 counts->sets == 1 ? "" : "s", counts->seconds, counts->frames_read, counts->frames_written);
    const struct {
        int64_t count;
        const char *label;
    } troubles[] = {{counts->frames_failed, "failed"},
                    {counts->frames_skipped, "skipped"},
                    {counts->frames_dropped, "dropped"}};
    for (size_t i = 0; i < sizeof troubles / sizeof *troubles; i++)
        if (troubles[i].count)
            used += snprintf(summary + used, sizeof summary - used, ", %" PRId64 " %s", troubles[i].count,
                             troubles[i].label);
    if (counts->incomplete_sets)
        snprintf(summary + used, sizeof summary - used, "; incomplete sets: %" PRId64,
                 counts->incomplete_sets);
    print_message(NULL, RP_NOTE, summary);
}

static void print_time(const rp_counts *counts) {
    double total = counts->seconds_reading + counts->seconds_transfer + counts->seconds_compute +
                   counts->seconds_writing;
    if (total <= 0)
        return;
    char line[128];
    snprintf(line, sizeof line, "time: %.0f %% reading, %.0f %% transfer, %.0f %% compute, %.0f %% writing",
             100 * counts->seconds_reading / total, 100 * counts->seconds_transfer / total,
             100 * counts->seconds_compute / total, 100 * counts->seconds_writing / total);
    print_message(NULL, RP_NOTE, line);
}

int see_job_through(const invocation *call, rp_job *job, int (*wait)(rp_job *job), bool sums_up) {
    running = job;
    if (was_interrupted)
        rp_job_stop(job);
    rp_counts counts = {.size = sizeof counts};
    int status;
    do {
        status = wait(job);
        rp_job_counts(job, &counts);
        if (sums_up)
            show_progress(&counts);
    } while (status == RP_AGAIN);
    catch_signals(SIG_DFL);
    catch_hang_ups(SIG_IGN);
    if (sums_up) {
        print_time(&counts);
        print_summary(&counts);
    }
    if (status != RP_END)
        print_failure("%s", rp_context_error(call->context));
    rp_job_close(job);
    return status == RP_END ? EXIT_DONE : EXIT_FAILED;
}

static int wait_a_while(rp_job *job) {
    return rp_job_wait(job, 100);
}

int run_job(const invocation *call) {
    catch_interruptions();
    rp_job *job;
    if (rp_job_open(call->context, call->operands, call->operand_count, &job) == RP_OK)
        return see_job_through(call, job, wait_a_while, true);
    print_failure("%s", rp_context_error(call->context));
    return EXIT_REFUSED;
}
