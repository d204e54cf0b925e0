/* What a context holds, for the files that implement the public calls. */
#ifndef RP_API_CONTEXT_H
#define RP_API_CONTEXT_H

#include "core/memory_files.h"
#include "core/options.h"
#include "core/text.h"

#include <pthread.h>
#include <stdatomic.h>

struct rp_context {
    rp_options options;
    rp_memory_files *memory_files;
    rp_error error;
    int open_jobs;              /* and pipelines */
    atomic_int sharers;         /* the pools of sets that may outlive it */
    struct rp_wrapper *wrapper; /* for rp_set_wrap; NULL until that needs it */
    void (*close_wrapper)(struct rp_wrapper *wrapper);
    char *text; /* the last one handed out */

    rp_log log; /* any thread may write to it; messages wait in `pending` */
    pthread_mutex_t lock;
    rp_text pending;
    rp_message_handler *handler;
    void *user;
};

/* Ends one share in it; the last one frees it. */
void rp_context_let_go(rp_context *context);

/* Hands the waiting messages to the handler. Returns `status`, so that a public call can end with it. */
int rp_context_deliver(rp_context *context, int status);
/* Ends a call that answers with a text. Takes the text's memory in any case. */
int rp_context_answer(rp_context *context, int status, rp_text *answer, const char **text);

/* Refuses a public struct whose `size` is not that of this library's. */
int rp_check_struct(const char *name, size_t ours, size_t theirs, rp_error *error);
#define RP_CHECK_STRUCT(type, pointer, error) rp_check_struct(#type, sizeof(type), (pointer)->size, (error))

#endif
