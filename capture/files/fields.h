/* The numeric fields of file names. A time or a decimal number is one field, though it has several runs of
 * digits. Whether 1.10 or 20240105_000100 is such a thing shows only in all the names together. */
#ifndef RP_CAPTURE_FILES_FIELDS_H
#define RP_CAPTURE_FILES_FIELDS_H

#include "capture/files/file_list.h"

/* What the names so far speak for and against. Starts zeroed. */
typedef struct rp_style_survey {
    rp_name_style pro, contra;
    /* Of the dates with the year last: the earliest and latest with the day first, and with the month. */
    int64_t earliest[2], latest[2];
    rp_span whole; /* before the point, in the first name that has one */
    bool wholes_differ;
    bool looks_decimal; /* some name is only such a number, or its whole part is 0 */
} rp_style_survey;

/* Adds one camera's or one folder's files: their keys, or their stems where they have none. */
void rp_survey_style(rp_style_survey *survey, const rp_file_list *files);
rp_name_style rp_surveyed_style(const rp_style_survey *survey);
rp_name_style rp_style_of(const rp_file_list *files);

/* The field that begins at the digit `start` of `name`. */
rp_span rp_field_at(rp_span name, const char *start, rp_name_style style);
/* From left to right. */
void rp_find_fields(rp_span name, rp_name_style style, rp_name_numbers *fields);

/* Whether the number follows one of the `words`, as in cam0 or camera_0. They are a list such as "cam|view".
 */
bool rp_follows_word(rp_span name, rp_span number, const char *words);
bool rp_is_camera_number(rp_span name, rp_span number);

#endif
