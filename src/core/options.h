/* A run's settings, parsed from the strings that the command and the C API both take. */
#ifndef RP_CORE_OPTIONS_H
#define RP_CORE_OPTIONS_H

#include "core/option_values.h"

/* Each enum follows the order of its option's choices in options.c. */
typedef enum rp_backend_choice { RP_BACKEND_AUTO, RP_BACKEND_CUDA, RP_BACKEND_CPU } rp_backend_choice;
typedef enum rp_transfer { RP_TRANSFER_AUTO, RP_TRANSFER_COPY, RP_TRANSFER_MAPPED } rp_transfer;
typedef enum rp_codecs { RP_CODECS_AUTO, RP_CODECS_CPU, RP_CODECS_GPU } rp_codecs;
typedef enum rp_match { RP_MATCH_AUTO, RP_MATCH_KEY, RP_MATCH_TIME, RP_MATCH_ORDER } rp_match;
typedef enum rp_compression {
    RP_COMPRESSION_AUTO,
    RP_COMPRESSION_NONE,
    RP_COMPRESSION_FAST,
    RP_COMPRESSION_BEST,
    RP_COMPRESSION_DEFLATE,
    RP_COMPRESSION_ZSTD,
} rp_compression;
typedef enum rp_io { RP_IO_AUTO, RP_IO_MMAP, RP_IO_USERPTR } rp_io;

/* What a tool needs of the sets; no option says it. */
typedef enum rp_set_rule {
    RP_SETS_AS_MATCHED,
    RP_SETS_FROM_FIRST_WHOLE, /* those before the first that has every camera are passed over */
    RP_SETS_UNRELATED,        /* each frame once, whatever the other cameras have */
} rp_set_rule;

typedef struct rp_camera_setting {
    struct rp_camera_setting *next;
    const rp_option_row *option;
    int rank;     /* a higher one wins */
    char *camera; /* NULL for all */
    char *value;
} rp_camera_setting;

typedef struct rp_strings {
    const char **items;
    int count;
    bool from_file;
} rp_strings;

/* Zeroed, it holds the defaults. */
typedef struct rp_options {
    int backend;            /* an rp_backend_choice */
    int transfer;           /* an rp_transfer */
    int codecs;             /* an rp_codecs */
    int match;              /* an rp_match */
    int compression;        /* an rp_compression */
    int record_compression; /* 0 for none, 1 for fast */
    int64_t device, threads, frames, quality, memory_mib;
    int64_t tolerance; /* in nanoseconds, if it is given */
    bool tolerance_given, device_given;
    bool no_fuse, network, strict, overwrite, resume;
    rp_shard shard;
    rp_set_rule sets;
    char *pipeline, *output, *format, *depth, *report, *record, *preview;
    rp_strings configs; /* their paths; the context reads them */
    rp_strings inputs;  /* from a configuration file */
    rp_strings topics, splits;
    rp_strings darks, flats, flat_darks;
    int method, model; /* by the order of their choices */
    char *reference;
    char *board, *square, *marker, *dictionary;
    int lens; /* by the order of its choices */
    rp_camera_setting *camera_settings;
    bool reading_file; /* what is set meanwhile yields to what is set directly */
} rp_options;

const rp_option_row *rp_option_row_at(int index); /* NULL past the last */

/* `name` is a long option without its dashes. A flag's value is NULL, or one of 0, 1, false, true. */
int rp_options_set(rp_options *options, const char *name, const char *value, rp_error *error);
void rp_options_free(rp_options *options);

/* The settings for all cameras, overlaid with those that name `camera`. */
rp_camera_options rp_options_for_camera(const rp_options *options, const char *camera);
/* The camera's --control number `index`, as NAME=VALUE: first those for all, then its own. NULL past the
 * last. */
const char *rp_options_control(const rp_options *options, const char *camera, int index);
/* Whether the option of this name, which describes cameras, is given for any. */
bool rp_options_has_setting(const rp_options *options, const char *name);
/* Refuses a setting for a camera that the rig does not have. */
int rp_options_check_cameras(const rp_options *options, const char *const *names, int count, rp_error *error);

/* The index of `name`; or RP_ERROR_INVALID, with a message that lists the cameras. */
int rp_find_camera(const char *name, const char *const *names, int count, rp_error *error);

#endif
