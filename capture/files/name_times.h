/* Times as file names spell them. */
#ifndef RP_CAPTURE_FILES_NAME_TIMES_H
#define RP_CAPTURE_FILES_NAME_TIMES_H

#include "capture/files/names.h"

typedef enum rp_time_kind {
    RP_NO_TIME,
    RP_TIME_OF_DAY, /* 22-10-11 */
    RP_DATE,        /* 2024-01-05 */
    RP_DATE_TIME,   /* 2024-01-05T22-10-11, 20240105_221011 or 240105_221011, taken as UTC */
    RP_UNIX_TIME,   /* in the unit that its number of digits implies */
} rp_time_kind;

/* How a rig's names are written. One name alone does not show that. */
typedef struct rp_name_style {
    bool clocks;      /* what reads as a date or a time of day is one */
    bool subseconds;  /* the digits after a time's _ or - are its fraction */
    bool nanoseconds; /* those digits count nanoseconds, however few they are */
    bool decimals;    /* a point between two numbers is a decimal point */
    bool year_last;   /* as in 31-01-2024, so that the text's order is not that in time */
    bool month_first; /* in such a date */
} rp_name_style;

typedef struct rp_name_time {
    rp_time_kind kind;
    rp_span text;
    int64_t nanoseconds;
    bool is_whole_seconds; /* it ends in the seconds */
    bool is_year_last;
    /* Then `nanoseconds` has the day first, and this the month. Either is -1 if it would be no date. */
    int64_t month_first;
} rp_name_time;

/* The time that `text` begins with, including a fraction after a point. */
rp_name_time rp_read_time(rp_span text);
/* The time of the highest kind in `text`, and of those the first. */
rp_name_time rp_find_time(rp_span text);
/* Extends a time in whole seconds by what follows it before `limit`, if that may be a fraction: _250, -250000
 * or _250000000. Only the other names can tell that from a counter. */
bool rp_add_subseconds(rp_name_time *time, const char *limit, bool counts_nanoseconds);
/* The time in a key, with all that the style settles. */
rp_name_time rp_time_of_key(rp_span key, rp_name_style style);
/* Reads all of a text such as 10.25 as seconds. */
bool rp_read_seconds(rp_span text, int64_t *nanoseconds);
bool rp_read_nanoseconds(rp_span text, int64_t *nanoseconds);

#endif
