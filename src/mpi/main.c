/* rigpipe-mpi: `rigpipe run`, with its sets shared among MPI's ranks. */
#include "cli.h"
#include "cores.h"
#include "post.h"

#include <mpi.h>
#include <string.h>

static rp_member member = {.size = sizeof member};
static bool has_voted;

/* The job starts on all ranks or on none, and only the first that refuses it says why. */
static bool all_agree(bool agrees) {
    has_voted = true;
    int refuser = lowest_of_all(agrees ? member.ranks : member.rank);
    const char *failure = release_messages();
    if (member.rank && member.rank == refuser) {
        char machine[MPI_MAX_PROCESSOR_NAME];
        int length;
        MPI_Get_processor_name(machine, &length);
        print_failure("rank %d, on %s: %s", member.rank, machine, failure);
    }
    return refuser == member.ranks;
}

static int run_in_team(const invocation *call) {
    catch_interruptions();
    rp_job *job;
    bool is_open = rp_team_join(call->context, call->operands, call->operand_count, &member, &job) == RP_OK;
    if (!is_open)
        print_failure("%s", rp_context_error(call->context));
    if (all_agree(is_open))
        return see_job_through(call, job, member.rank ? help_a_while : lead_a_while, member.rank == 0);
    rp_job_close(job);
    return EXIT_REFUSED;
}

static int explain(const char *word) {
    bool is_version = strcmp(word, "--version") == 0;
    if (!is_version && !asks_for_help(word)) {
        print_failure(
            "usage: mpirun -n K rigpipe-mpi run INPUT... [OPTION]...; other commands are rigpipe's");
        return EXIT_REFUSED;
    }
    if (is_version)
        printf("rigpipe-mpi %s\n", rp_version());
    else
        printf(
            "usage: mpirun -n K rigpipe-mpi run INPUT... [OPTION]...\n\n"
            "Shares the sets of `rigpipe run` among K ranks; `rigpipe-mpi run --help` lists the options.\n");
    return EXIT_DONE;
}

static int dispatch(int count, char **words, int threads) {
    static const command run = RUN_COMMAND(run_in_team);
    if (!count || strcmp(words[0], run.name) != 0)
        return explain(count ? words[0] : "");
    /* Before the arguments, so that --threads wins. */
    rp_context *context = rp_context_new();
    char number[16];
    snprintf(number, sizeof number, "%d", threads);
    if (context)
        rp_context_set(context, "threads", number);
    return invoke(&run, context, count - 1, words + 1);
}

int main(int argc, char **argv) {
    prepare_process();
    int granted;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &granted);
    MPI_Comm_rank(MPI_COMM_WORLD, &member.rank);
    MPI_Comm_size(MPI_COMM_WORLD, &member.ranks);
    local_share share = take_share_of_machine();
    member.local_rank = share.rank;
    if (member.rank) {
        hold_messages();
        if (!freopen("/dev/null", "w", stdout))
            MPI_Abort(MPI_COMM_WORLD, EXIT_FAILED);
    }

    int status = dispatch(argc - 1, argv + 1, share.threads);
    if (!has_voted)
        all_agree(status == EXIT_DONE);
    /* A launcher passes on the status of whichever rank ends first. */
    status = -lowest_of_all(-status);
    MPI_Finalize();
    return flush_output(status);
}
