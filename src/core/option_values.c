#include "core/option_values.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int rp_option_integer(const rp_option_row *row, const char *value, int64_t *number, rp_error *error) {
    int64_t parsed;
    if (!rp_parse_integer(value, &parsed) || parsed < row->min || parsed > row->max)
        return rp_fail(error, RP_ERROR_INVALID,
                       "--%s takes a whole number from %" PRId64 " to %" PRId64 ", not '%s'", row->info.name,
                       row->min, row->max, value);
    *number = parsed;
    return RP_OK;
}

int rp_option_choice(const rp_option_row *row, const char *value, int *choice, rp_error *error) {
    int index = rp_choice_index(row->info.takes, value);
    if (index < 0) {
        rp_error_set(error, "--%s takes %s, not '%s'", row->info.name, row->info.takes, value);
        rp_spelling spelling = {.word = value};
        rp_spelling_offer_choices(&spelling, row->info.takes);
        rp_spelling_suggest(&spelling, error);
        return RP_ERROR_INVALID;
    }
    *choice = index;
    return RP_OK;
}

int rp_option_bayer(const rp_option_row *row, const char *value, rp_camera_options *camera, rp_error *error) {
    int choice = 0;
    RP_TRY(rp_option_choice(row, value, &choice, error));
    camera->bayer = (rp_bayer)choice;
    camera->bayer_given = true;
    return RP_OK;
}

int rp_option_bits(const rp_option_row *row, const char *value, rp_camera_options *camera, rp_error *error) {
    int64_t bits;
    RP_TRY(rp_option_integer(row, value, &bits, error));
    camera->white = (double)((INT64_C(1) << bits) - 1);
    return RP_OK;
}

int rp_option_white(const rp_option_row *row, const char *value, rp_camera_options *camera, rp_error *error) {
    if (!rp_parse_number(value, &camera->white) || camera->white < 1e-12 || camera->white > 1e12)
        return rp_fail(error, RP_ERROR_INVALID, "--%s takes a number from 1e-12 to 1e12, not '%s'",
                       row->info.name, value);
    return RP_OK;
}

int rp_option_shift(const rp_option_row *row, const char *value, rp_camera_options *camera, rp_error *error) {
    int64_t shift;
    RP_TRY(rp_option_integer(row, value, &shift, error));
    camera->shift = (int)shift;
    return RP_OK;
}

int rp_option_size(const rp_option_row *row, const char *value, rp_camera_options *camera, rp_error *error) {
    char *rest;
    int64_t width = strtoll(value, &rest, 10), height = 0;
    if ((*rest != 'x' && *rest != 'X') || !rp_parse_integer(rest + 1, &height) || width < 1 || height < 1)
        return rp_fail(error, RP_ERROR_INVALID, "--%s takes WIDTHxHEIGHT, such as 1920x1080, not '%s'",
                       row->info.name, value);
    if (rp_check_size(width, height, 1, error) != RP_OK) {
        rp_error_prepend(error, "--%s: ", row->info.name);
        return RP_ERROR_INVALID;
    }
    camera->width = (int)width;
    camera->height = (int)height;
    return RP_OK;
}

int rp_option_pixel_format(const rp_option_row *row, const char *value, rp_camera_options *camera,
                           rp_error *error) {
    if (!*value)
        return rp_fail(error, RP_ERROR_INVALID, "--%s needs a format, such as u16le", row->info.name);
    camera->pixel_format = value;
    return RP_OK;
}

int rp_option_stride(const rp_option_row *row, const char *value, rp_camera_options *camera,
                     rp_error *error) {
    return rp_option_integer(row, value, &camera->stride, error);
}

int rp_option_fps(const rp_option_row *row, const char *value, rp_camera_options *camera, rp_error *error) {
    if (!rp_parse_number(value, &camera->fps) || camera->fps < 1e-3 || camera->fps > 1e5)
        return rp_fail(error, RP_ERROR_INVALID, "--%s takes a number from 0.001 to 100000, not '%s'",
                       row->info.name, value);
    return RP_OK;
}

int rp_option_io(const rp_option_row *row, const char *value, rp_camera_options *camera, rp_error *error) {
    return rp_option_choice(row, value, &camera->io, error);
}

int rp_option_hold(const rp_option_row *row, const char *value, rp_camera_options *camera, rp_error *error) {
    (void)row, (void)value, (void)error;
    camera->hold = true;
    return RP_OK;
}

int rp_option_control(const rp_option_row *row, const char *value, rp_camera_options *camera,
                      rp_error *error) {
    const char *equals = strchr(value, '=');
    if (!equals || equals == value || !equals[1])
        return rp_fail(error, RP_ERROR_INVALID,
                       "--%s takes NAME=VALUE or CAM=NAME=VALUE, not '%s'; `rigpipe devices` lists the names",
                       row->info.name, value);
    camera->control_count++;
    return RP_OK;
}

int rp_option_duration(const rp_option_row *row, const char *value, int64_t *nanoseconds, rp_error *error) {
    size_t digits = strspn(value, "0123456789.");
    int unit = rp_choice_index("ns|us|ms|s", value + digits + (value[digits] == ' '));
    char text[32];
    double number;
    snprintf(text, sizeof text, "%.*s", (int)digits, value);
    if (unit < 0 || !rp_parse_number(text, &number) || number * pow(1000, unit) > 1e15)
        return rp_fail(error, RP_ERROR_INVALID,
                       "--%s takes a time in ns, us, ms or s, such as 2.5ms, not '%s'", row->info.name,
                       value);
    *nanoseconds = llround(number * pow(1000, unit));
    return RP_OK;
}

int rp_option_shard(const char *value, rp_shard *shard, rp_error *error) {
    enum { MOST = 1000000 };
    char *rest;
    int64_t index = strtoll(value, &rest, 10), count = 0;
    if (rest == value || *rest != '/' || !rp_parse_integer(rest + 1, &count) || index < 0 || index >= count ||
        count > MOST)
        return rp_fail(error, RP_ERROR_INVALID,
                       "--shard takes I/N, with I from 0 to N - 1 and N up to %d, such as 0/4; not '%s'",
                       MOST, value);
    *shard = (rp_shard){index, count};
    return RP_OK;
}

void rp_spell_text(const rp_option_row *row, const void *values, rp_text *text) {
    const char *value = *(char *const *)((const char *)values + row->offset);
    if (value)
        rp_text_print(text, "%s", value);
}

void rp_spell_integer(const rp_option_row *row, const void *values, rp_text *text) {
    int64_t value = *(const int64_t *)((const char *)values + row->offset);
    if (value)
        rp_text_print(text, "%" PRId64, value);
}

void rp_spell_choice(const rp_option_row *row, const void *values, rp_text *text) {
    int choice = *(const int *)((const char *)values + row->offset);
    const char *word = row->info.takes;
    for (int i = 0; i < choice; i++)
        word = strchr(word, '|') + 1;
    if (choice)
        rp_text_add(text, word, strcspn(word, "|"));
}

void rp_spell_white(const rp_option_row *row, const void *values, rp_text *text) {
    (void)row;
    double white = ((const rp_camera_options *)values)->white;
    int exponent; /* %a would follow the locale */
    int64_t mantissa = llround(ldexp(frexp(white, &exponent), 53));
    if (white != floor(white))
        rp_text_print(text, "%" PRId64 "*2^%d", mantissa, exponent - 53);
    else if (white)
        rp_text_print(text, "%.0f", white);
}

void rp_spell_bayer(const rp_option_row *row, const void *values, rp_text *text) {
    (void)row;
    const rp_camera_options *camera = values;
    if (camera->bayer_given)
        rp_text_print(text, "%s", rp_bayer_name(camera->bayer));
}

void rp_spell_shift(const rp_option_row *row, const void *values, rp_text *text) {
    (void)row;
    const rp_camera_options *camera = values;
    if (camera->shift)
        rp_text_print(text, "%d", camera->shift);
}

void rp_spell_size(const rp_option_row *row, const void *values, rp_text *text) {
    (void)row;
    const rp_camera_options *camera = values;
    if (camera->width)
        rp_text_print(text, "%dx%d", camera->width, camera->height);
}

void rp_spell_pixel_format(const rp_option_row *row, const void *values, rp_text *text) {
    (void)row;
    const rp_camera_options *camera = values;
    if (camera->pixel_format)
        rp_text_print(text, "%s", camera->pixel_format);
}

void rp_spell_stride(const rp_option_row *row, const void *values, rp_text *text) {
    (void)row;
    const rp_camera_options *camera = values;
    if (camera->stride)
        rp_text_print(text, "%" PRId64, camera->stride);
}

void rp_spell_hold(const rp_option_row *row, const void *values, rp_text *text) {
    (void)row;
    const rp_camera_options *camera = values;
    if (camera->hold)
        rp_text_print(text, "given");
}
