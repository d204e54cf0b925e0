#include "post.h"

#include "cli.h"

#include <limits.h>
#include <mpi.h>
#include <stdlib.h>
#include <time.h>

enum { LEADER = 0, TAG = 0, PAUSE_MILLISECONDS = 2, ROUNDS = 50 };

static void pause_briefly(void) {
    nanosleep(&(struct timespec){.tv_nsec = PAUSE_MILLISECONDS * 1000000L}, NULL);
}

static void sleep_until_done(MPI_Request request) {
    for (int is_done = 0;; pause_briefly()) {
        MPI_Request_get_status(request, &is_done, MPI_STATUS_IGNORE);
        if (is_done)
            return;
    }
}

/* The others would wait for ever for a message that is lost. */
static _Noreturn void give_up(size_t size) {
    print_failure(
        "cannot pass a message of %zu bytes between ranks; --resume with `rigpipe run` finishes the job",
        size);
    MPI_Abort(MPI_COMM_WORLD, EXIT_FAILED);
    abort();
}

static void send_bytes(int rank, const void *bytes, size_t size) {
    if (size > INT_MAX)
        give_up(size);
    MPI_Request request;
    MPI_Isend(bytes, (int)size, MPI_BYTE, rank, TAG, MPI_COMM_WORLD, &request);
    sleep_until_done(request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

typedef struct letter {
    int sender, size;
    void *bytes; /* to be freed */
} letter;

static bool receive(int rank, letter *received) {
    MPI_Status status;
    int has_come = 0;
    /* The first look only brings in what has arrived. */
    for (int look = 0; look < 2 && !has_come; look++)
        MPI_Iprobe(rank, TAG, MPI_COMM_WORLD, &has_come, &status);
    if (!has_come)
        return false;
    received->sender = status.MPI_SOURCE;
    MPI_Get_count(&status, MPI_BYTE, &received->size);
    if (!(received->bytes = malloc((size_t)received->size + 1)))
        give_up(received->size);
    MPI_Request request;
    MPI_Irecv(received->bytes, received->size, MPI_BYTE, received->sender, TAG, MPI_COMM_WORLD, &request);
    sleep_until_done(request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    return true;
}

int lead_a_while(rp_job *job) {
    int status = RP_AGAIN;
    for (int round = 0; round < ROUNDS && status == RP_AGAIN; round++) {
        for (letter asked; receive(MPI_ANY_SOURCE, &asked); free(asked.bytes)) {
            const void *answer;
            size_t size;
            rp_team_answer(job, asked.sender, asked.bytes, asked.size, &answer, &size);
            send_bytes(asked.sender, answer, size);
        }
        status = rp_job_wait(job, PAUSE_MILLISECONDS);
    }
    return status;
}

int help_a_while(rp_job *job) {
    for (int round = 0; round < ROUNDS; round++) {
        rp_job_wait(job, PAUSE_MILLISECONDS);
        const void *message;
        size_t size;
        int status = rp_team_ask(job, &message, &size);
        if (status == RP_END)
            return status;
        if (status != RP_OK)
            continue;
        send_bytes(LEADER, message, size);
        letter answer;
        while (!receive(LEADER, &answer))
            pause_briefly();
        rp_team_hear(job, answer.bytes, answer.size);
        free(answer.bytes);
    }
    return RP_AGAIN;
}

int lowest_of_all(int value) {
    MPI_Request request;
    MPI_Iallreduce(MPI_IN_PLACE, &value, 1, MPI_INT, MPI_MIN, MPI_COMM_WORLD, &request);
    sleep_until_done(request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    return value;
}
