/* The command's parts, which rigpipe-mpi shares. They use only the public headers. */
#ifndef RP_CLI_H
#define RP_CLI_H

#include <rigpipe/rigpipe.h>
#include <stdbool.h>
#include <stdio.h>

enum { EXIT_DONE = 0, EXIT_FAILED = 1, EXIT_REFUSED = 2 };

/* What is left of the command line once its options are in the context. */
typedef struct invocation {
    rp_context *context;
    const char **operands;
    int operand_count;
    bool json, help;
} invocation;

typedef struct command {
    const char *name, *operands, *summary;
    int option_groups;
    bool takes_json;
    int (*run)(const invocation *call); /* gives the exit status */
} command;

#define RUN_COMMAND(run)                                                                                     \
    {                                                                                                        \
        "run", "INPUT... [-p PIPELINE] [-o OUTPUT] [OPTION]...",                                             \
            "Runs a pipeline over all cameras' frames.",                                                     \
            RP_OPTIONS_RUN | RP_OPTIONS_INPUT | RP_OPTIONS_ENGINE, false, run                                \
    }

/* invoke.c. `invoke` takes over the context, which may be NULL, and gives the exit status. */
void prepare_process(void);
bool asks_for_help(const char *word);
int invoke(const command *chosen, rp_context *context, int count, char **words);
int flush_output(int status);

/* arguments.c. `call->operands` has room for all of the words. Reports what it refuses. */
bool parse_arguments(const command *chosen, int count, char **words, invocation *call);
void print_command_help(const command *chosen);

/* terminal.c. An answer goes to standard output, and everything else to standard error. */
void print_answer(const char *text, bool is_json);
void print_message(void *unused, int level, const char *message);
__attribute__((format(printf, 1, 2))) void print_failure(const char *format, ...);
void show_progress(const rp_counts *counts); /* only on a terminal */
/* Nothing is printed between these two calls. The second returns the last failure that was held back. */
void hold_messages(void);
const char *release_messages(void);

/* The commands that have files of their own. */
int run_job(const invocation *call);
int describe_stages(const invocation *call);
/* Before a job opens. Ctrl-C then stops it as soon as it is open, so that it still sums up and reports. */
void catch_interruptions(void);
/* Calls `wait` until the job has ended, closes it, and gives the exit status. */
int see_job_through(const invocation *call, rp_job *job, int (*wait)(rp_job *job), bool sums_up);

#endif
