#include "api/context.h"

#include "formats/text/config.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Each message is its level's byte and its text with the terminator. */
static void keep_message(void *user, int level, const char *message) {
    rp_context *context = user;
    pthread_mutex_lock(&context->lock);
    rp_text_print(&context->pending, "%c%s%c", level, message, '\0');
    pthread_mutex_unlock(&context->lock);
}

/* A closed standard descriptor would go to the next file that is opened, and messages with it. Each is taken
 * by one that fails as it did: standard input cannot be read, nor the others written. */
static void fill_standard_descriptors(void) {
    for (int wanted = STDIN_FILENO; wanted <= STDERR_FILENO; wanted++) {
        if (fcntl(wanted, F_GETFD) >= 0)
            continue;
        int opened = open("/dev/null", (wanted == STDIN_FILENO ? O_WRONLY : O_RDONLY) | O_CLOEXEC);
        if (opened > STDERR_FILENO) /* another thread was first */
            close(opened);
    }
}

rp_context *rp_context_new(void) {
    fill_standard_descriptors();
    rp_context *context = calloc(1, sizeof *context);
    if (!context || !(context->memory_files = rp_memory_files_new())) {
        free(context);
        return NULL;
    }
    context->log = (rp_log){keep_message, context};
    pthread_mutex_init(&context->lock, NULL);
    return context;
}

static void close_wrapper(rp_context *context) {
    if (context->wrapper)
        context->close_wrapper(context->wrapper);
    context->wrapper = NULL;
}

void rp_context_free(rp_context *context) {
    if (!context)
        return;
    close_wrapper(context);
    rp_context_let_go(context);
}

void rp_context_let_go(rp_context *context) {
    if (context->sharers-- > 0)
        return;
    rp_options_free(&context->options);
    rp_memory_files_free(context->memory_files);
    pthread_mutex_destroy(&context->lock);
    free(context->pending.data);
    free(context->text);
    free(context);
}

const char *rp_context_error(const rp_context *context) {
    return context->error.message;
}

static int set_from_file(void *user, const char *key, const char *value, rp_error *error) {
    rp_options *options = user;
    options->reading_file = true;
    int status = rp_options_set(options, key, value, error);
    options->reading_file = false;
    return status;
}

int rp_context_set(rp_context *context, const char *name, const char *value) {
    if (context->open_jobs)
        return rp_fail(&context->error, RP_ERROR_INVALID, "--%s cannot change now; close the job first",
                       name);
    close_wrapper(context);
    if (value && strcmp(name, "config") == 0)
        RP_TRY(rp_config_read(value, set_from_file, &context->options, &context->error));
    return rp_options_set(&context->options, name, value, &context->error);
}

void rp_context_on_message(rp_context *context, rp_message_handler *handler, void *user) {
    context->handler = handler;
    context->user = user;
}

int rp_context_deliver(rp_context *context, int status) {
    pthread_mutex_lock(&context->lock);
    rp_text messages = context->pending;
    context->pending = (rp_text){0};
    pthread_mutex_unlock(&context->lock);
    for (size_t at = 0; context->handler && at < messages.length; at += 2 + strlen(messages.data + at + 1))
        context->handler(context->user, messages.data[at], messages.data + at + 1);
    if (context->handler && messages.failed)
        context->handler(context->user, RP_WARNING, "out of memory: some messages are missing here");
    free(messages.data);
    return status;
}

int rp_context_answer(rp_context *context, int status, rp_text *answer, const char **text) {
    free(context->text);
    *text = context->text = rp_text_finish(answer);
    return rp_context_deliver(context, context->text ? status : rp_fail_memory(&context->error));
}

int rp_check_struct(const char *name, size_t ours, size_t theirs, rp_error *error) {
    if (theirs == ours)
        return RP_OK;
    return rp_fail(
        error, RP_ERROR_INVALID,
        "an %s has the size %zu, and this library's has %zu; set it to sizeof(%s), and build with this "
        "library's headers",
        name, theirs, ours, name);
}
