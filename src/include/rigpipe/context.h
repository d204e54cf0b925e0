/* Contexts: they hold the options, pass on messages, and keep the last error. */
#ifndef RIGPIPE_CONTEXT_H
#define RIGPIPE_CONTEXT_H

#include <rigpipe/status.h>
#include <rigpipe/version.h>
#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct rp_context rp_context;

RP_API rp_context *rp_context_new(void); /* NULL if memory is short */
/* Close the context's jobs, sources and pipelines first. NULL is allowed, as in every call that frees. */
RP_API void rp_context_free(rp_context *context);
/* The last failure's message; valid until the next call on the context. */
RP_API const char *rp_context_error(const rp_context *context);

/* `name` is a long option of `rigpipe run` without its dashes; `value` is as typed there, or NULL for a
 * flag. Both are copied. "config" reads its file at once, so what is set later wins; the file's `inputs` are
 * used by calls that are given none. Refused while the context has a job, source or pipeline open. */
RP_API int rp_context_set(rp_context *context, const char *name, const char *value);

/* Gives the stages an array in place of the file `name`, as in "dark NAME"; {cam} works as in any path. It is
 * taken as the same array in a .npy file would be. `data` is dense, with the last index fastest, and is
 * copied; NULL removes it. `type` is NumPy's spelling: "u2", "f8", ">i2", "b1".
 *
 * Both calls are allowed at any time. To give a running stage another array, set that under a new name,
 * change the stage to the name, and then remove the old array. */
RP_API int rp_context_set_array(rp_context *context, const char *name, const void *data, const char *type,
                                int rank, const size_t *shape);
/* The same for the bytes of a file whose content shows its format, such as a master or an alignment. */
RP_API int rp_context_set_file(rp_context *context, const char *name, const void *bytes, size_t size);

/* Receives notes and the failures of single frames, within a call to the library and on its thread. `level`
 * is an rp_level. */
typedef void rp_message_handler(void *user, int level, const char *message);
RP_API void rp_context_on_message(rp_context *context, rp_message_handler *handler, void *user);

/* Messages and answers hold names as they are. This gives a copy for a terminal, with control characters
 * other than tab and line feed spelt as \u001b. Release it with free(); NULL if memory is short. */
RP_API char *rp_printable(const char *text);

/* The groups of options. Each command takes some of them. */
enum {
    RP_OPTIONS_INPUT = 1,
    RP_OPTIONS_ENGINE = 2,
    RP_OPTIONS_RUN = 4,
    RP_OPTIONS_CALIBRATE = 8,
    RP_OPTIONS_ALIGN = 16,
    RP_OPTIONS_BENCH = 32,
    RP_OPTIONS_DEVICES = 32,
};

typedef struct rp_option_info {
    size_t size;
    const char *name;
    const char *takes; /* its value, as in a usage line; NULL for a flag */
    const char *help;
    int groups; /* RP_OPTIONS_ bits */
} rp_option_info;

/* Counts from 0, and returns RP_END past the last. The strings are static. */
RP_API int rp_option_at(int option, rp_option_info *info);

#ifdef __cplusplus
}
#endif

#endif
