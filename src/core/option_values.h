/* The kinds of option, and the parsers of their values; for options.c. */
#ifndef RP_CORE_OPTION_VALUES_H
#define RP_CORE_OPTION_VALUES_H

#include "core/options.h"

typedef enum option_kind { FLAG, TEXT, LIST, CHOICE, INTEGER, DURATION, SHARD, CAMERA } option_kind;

typedef struct rp_option_row rp_option_row;
typedef int rp_camera_parser(const rp_option_row *row, const char *value, rp_camera_options *camera,
                             rp_error *error);

struct rp_option_row {
    rp_option_info info;
    option_kind kind;
    size_t offset;
    int64_t min, max;
    rp_camera_parser *apply; /* of a CAMERA option */
};

int rp_option_integer(const rp_option_row *row, const char *value, int64_t *number, rp_error *error);
int rp_option_choice(const rp_option_row *row, const char *value, int *choice, rp_error *error);
int rp_option_duration(const rp_option_row *row, const char *value, int64_t *nanoseconds, rp_error *error);
int rp_option_shard(const char *value, rp_shard *shard, rp_error *error);

rp_camera_parser rp_option_bayer, rp_option_bits, rp_option_white, rp_option_shift, rp_option_size,
    rp_option_pixel_format, rp_option_stride, rp_option_fps, rp_option_io, rp_option_hold, rp_option_control;

#endif
