/* A row of the option table, and the functions that read and spell each kind of value. */
#ifndef RP_CORE_OPTION_VALUES_H
#define RP_CORE_OPTION_VALUES_H

#include "core/image.h"
#include "core/text.h"

#include <rigpipe/rigpipe.h>

/* What the options say of one camera. Zero, or NULL, means that they say nothing. */
typedef struct rp_camera_options {
    bool bayer_given;
    bool bayer_is_own; /* given for this camera by name, not for all */
    rp_bayer bayer;
    double white; /* from --bits or --white */
    int shift;
    int width, height;
    const char *pixel_format; /* as typed; borrowed from the options */
    int64_t stride;
    double fps;
    bool hold;
    int io; /* an rp_io */
    int control_count;
} rp_camera_options;

typedef struct rp_shard {
    int64_t index, count; /* the count is 0 without --shard */
} rp_shard;

typedef enum rp_option_kind {
    RP_TAKES_FLAG,
    RP_TAKES_TEXT,
    RP_TAKES_LIST,
    RP_TAKES_CHOICE,
    RP_TAKES_INTEGER,
    RP_TAKES_DURATION,
    RP_TAKES_SHARD,
    RP_TAKES_CAMERA
} rp_option_kind;

typedef struct rp_option_row rp_option_row;
typedef int rp_camera_parser(const rp_option_row *row, const char *value, rp_camera_options *camera,
                             rp_error *error);

/* Appends the value's one spelling, or nothing for the default. `values` is the rp_options, or for an option
 * of cameras one camera's rp_camera_options. State files hold these spellings, so they never change. */
typedef void rp_option_speller(const rp_option_row *row, const void *values, rp_text *text);

struct rp_option_row {
    rp_option_info info;
    rp_option_speller *spell; /* NULL unless the option bears on the output, so that --resume must check it */
    rp_option_kind kind;
    size_t offset; /* in rp_options */
    int64_t min, max;
    rp_camera_parser *apply; /* of an option of cameras */
    const char *label;       /* its name in state files and their messages; NULL for --NAME */
};

int rp_option_integer(const rp_option_row *row, const char *value, int64_t *number, rp_error *error);
int rp_option_choice(const rp_option_row *row, const char *value, int *choice, rp_error *error);
int rp_option_duration(const rp_option_row *row, const char *value, int64_t *nanoseconds, rp_error *error);
int rp_option_shard(const char *value, rp_shard *shard, rp_error *error);

rp_camera_parser rp_option_bayer, rp_option_bits, rp_option_white, rp_option_shift, rp_option_size,
    rp_option_pixel_format, rp_option_stride, rp_option_fps, rp_option_io, rp_option_hold, rp_option_control;

rp_option_speller rp_spell_text, rp_spell_integer, rp_spell_choice;
rp_option_speller rp_spell_bayer, rp_spell_white, rp_spell_shift, rp_spell_size, rp_spell_pixel_format,
    rp_spell_stride, rp_spell_hold;

#endif
