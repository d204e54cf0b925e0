/* What a context holds, for the files that implement the public calls. */
#ifndef RP_API_CONTEXT_H
#define RP_API_CONTEXT_H

#include "core/options.h"
#include "core/text.h"

#include <pthread.h>
#include <stdatomic.h>

struct rp_context {
    rp_options options;
    rp_error error;
    int open_jobs;              /* and pipelines */
    atomic_int sharers;         /* the stocks of sets that may outlive it */
    struct rp_wrapper *wrapper; /* NULL until it is needed */
    char *text;                 /* the last one handed out */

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

#endif
