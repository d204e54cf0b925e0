/* What a program does around its command. */
#include "cli.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

void prepare_process(void) {
    /* A closed pipe and a size limit are then write errors, which are reported. */
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    /* A new context fills closed standard descriptors, which must be done before anything opens a file. */
    rp_context_free(rp_context_new());
    setvbuf(stderr, NULL, _IOLBF, BUFSIZ);
}

bool asks_for_help(const char *word) {
    return strcmp(word, "--help") == 0 || strcmp(word, "-h") == 0 || strcmp(word, "help") == 0;
}

int invoke(const command *chosen, rp_context *context, int count, char **words) {
    invocation call = {.context = context, .operands = calloc(count + 1, sizeof(char *))};
    int status = EXIT_REFUSED;
    if (!call.context || !call.operands) {
        print_failure("out of memory");
    } else if (parse_arguments(chosen, count, words, &call)) {
        rp_context_on_message(call.context, print_message, NULL);
        if (call.help)
            print_command_help(chosen);
        status = call.help ? EXIT_DONE : chosen->run(&call);
    }
    rp_context_free(call.context);
    free(call.operands);
    return status;
}

int flush_output(int status) {
    /* A file on NFS may turn out not to fit only when it is closed. */
    if (fflush(stdout) == 0 && !ferror(stdout) && (close(STDOUT_FILENO) == 0 || errno == EBADF))
        return status;
    print_failure("standard output: cannot write: %s", strerror(errno));
    return EXIT_FAILED;
}
