/* What each kind of sink is built from, and what a job asks of its sinks together. */
#ifndef RP_SINKS_SINKS_H
#define RP_SINKS_SINKS_H

#include "ring/sink.h"

typedef struct rp_sink_request {
    const rp_sink_env *env;
    rp_sinks *sinks; /* those made so far */
    /* The job's own, which `env` points to. A sink that feeds a second job moves that job's part out of them.
     */
    rp_options *options;
    rp_script *script;
    rp_type result_type;            /* a sink may set it; 0 for each camera's default */
    const rp_format *result_format; /* that the user names, if a sink takes -o */
} rp_sink_request;

/* A zeroed struct of `size` bytes that begins with an rp_sink, at the end of the list. NULL if memory ran
 * out. */
void *rp_add_sink(rp_sinks *sinks, const rp_sink_env *env, const rp_sink_ops *ops, size_t size);
/* Lists a sink that another list owns. False if memory ran out. */
bool rp_sinks_append(rp_sinks *sinks, rp_sink *sink);
void rp_sinks_close(rp_sinks *sinks);

/* A place that the user names for images: the value of -o, or of a `save`. */
typedef struct rp_target {
    const char *text;
    const char *stage;     /* its name; NULL for -o */
    int position, setting; /* where the search goes on */
} rp_target;

/* Moves a zeroed target through those that no sink has taken, -o first. False after the last. */
bool rp_next_target(const rp_sink_request *request, rp_target *target);
/* Refuses a name that is plainly a file's, such as top.avi. */
int rp_check_folder_name(const char *folder, rp_error *error);
/* Makes it a destination of the sink. */
int rp_take_target(rp_sink *sink, rp_destination_kind kind, const rp_target *target, rp_error *error);
/* For a destination that is no target. Copies the text. */
int rp_add_destination(rp_sink *sink, rp_destination_kind kind, const char *text, rp_error *error);

/* For `open`. The item is written if it has a destination, which is -1 if not. */
int rp_add_item(rp_sink *sink, int port, int index, int destination, rp_error *error);
/* Adds an item for each image that goes to one of the sink's targets, by port and then by camera. */
int rp_add_target_items(rp_sink *sink, rp_error *error);

/* Whether the destination is the one of -o. */
static inline bool rp_is_output(const rp_sink *sink, const rp_destination *destination) {
    return destination->target && destination->target == sink->env->options->output;
}

/* The RP_READS_ bits of all. */
unsigned rp_sinks_read(const rp_sinks *sinks);
/* Whether any writes to standard output. */
bool rp_sinks_stream(const rp_sinks *sinks);
/* The first that is RP_NEEDS_EVERY_SET, or NULL. */
const rp_sink *rp_sink_needing_every_set(const rp_sinks *sinks);
/* Whether the file or folder, found while scanning for inputs, is one that they make. */
bool rp_sinks_own(const rp_sinks *sinks, const char *path, bool is_folder);
/* Removes what killed runs left of the files that are written once for a run. */
void rp_sinks_tidy(const rp_sinks *sinks);

#endif
