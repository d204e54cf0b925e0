#include "capture/files/name_times.h"

#include <string.h>
#include <time.h>

enum { SECOND = 1000000000 };

bool rp_read_nanoseconds(rp_span text, int64_t *nanoseconds) {
    *nanoseconds = 0;
    for (size_t i = 0; i < text.length; i++)
        if (!rp_is_digit(text.text[i]) || __builtin_mul_overflow(*nanoseconds, 10, nanoseconds) ||
            __builtin_add_overflow(*nanoseconds, text.text[i] - '0', nanoseconds))
            return false;
    return text.length > 0 && *nanoseconds != INT64_MAX;
}

static int64_t fraction_of(int64_t unit, rp_span digits) {
    int64_t sum = 0;
    for (size_t i = 0; i < digits.length; i++) {
        unit /= 10;
        sum += unit * (digits.text[i] - '0');
    }
    return sum;
}

bool rp_read_seconds(rp_span text, int64_t *nanoseconds) {
    rp_span whole = rp_digits_at(text.text, rp_span_end(text));
    rp_span fraction = rp_fraction_at(rp_span_end(whole), rp_span_end(text));
    if (rp_span_end(fraction) != rp_span_end(text) || !rp_read_nanoseconds(whole, nanoseconds) ||
        *nanoseconds >= INT64_MAX / SECOND)
        return false;
    *nanoseconds = *nanoseconds * SECOND + fraction_of(SECOND, fraction);
    return true;
}

static void extend(rp_name_time *time, int64_t unit, rp_span fraction) {
    time->nanoseconds += fraction_of(unit, fraction);
    time->is_whole_seconds &= !fraction.length;
    time->text = rp_span_between(time->text.text, rp_span_end(fraction));
}

/* In the coarser units, only the years 1999 to 2065 count, so that padded counters are no times. */
static rp_name_time read_unix_time(rp_span digits, const char *limit) {
    static const int64_t units[] = {SECOND, 1000000, 1000, 1};
    if (digits.length < 9 || digits.length > 19 || digits.length % 3 == 2)
        return (rp_name_time){0};
    int64_t unit = units[digits.length / 3 - 3];
    bool fits = unit == 1 || (digits.length % 3 ? digits.text[0] == '1' || digits.text[0] == '2'
                                                : digits.text[0] == '9' && digits.text[1] >= '4');
    int64_t count;
    if (!fits || !rp_read_nanoseconds(digits, &count))
        return (rp_name_time){0};
    rp_name_time time = {RP_UNIX_TIME, digits, count * unit, .is_whole_seconds = unit == SECOND};
    if (unit > 1)
        extend(&time, unit, rp_fraction_at(rp_span_end(digits), limit));
    return time;
}

typedef struct reader {
    const char *at, *limit;
    bool failed;
} reader;

/* A number of `width` digits, perhaps after one of the `separators`. */
static int take_part(reader *text, const char *separators, int width, int least, int most) {
    text->at += text->at < text->limit && strchr(separators, *text->at);
    int value = 0;
    for (int i = 0; i < width && !text->failed; i++) {
        text->failed = text->at == text->limit || !rp_is_digit(*text->at);
        value = text->failed ? 0 : 10 * value + (*text->at++ - '0');
    }
    text->failed |= value < least || value > most;
    return value;
}

static rp_name_time read_clock(const char *start, reader text, rp_time_kind kind, struct tm date) {
    date.tm_hour = take_part(&text, "T_-. ", 2, 0, 23);
    bool may_end = kind == RP_DATE_TIME && text.at < text.limit && strchr("-:h", *text.at);
    date.tm_min = take_part(&text, "_-.:h", 2, 0, 59);
    bool has_seconds = !may_end || (text.limit - text.at > 1 && rp_is_digit(text.at[text.at[0] != '_']));
    date.tm_sec = has_seconds ? take_part(&text, "_-.:m", 2, 0, 59) : 0;
    rp_span joined = rp_digits_at(text.at, text.limit);
    if (text.failed || joined.length % 3)
        return (rp_name_time){0};
    rp_name_time time = {kind, rp_span_between(start, text.at), (int64_t)timegm(&date) * SECOND,
                         .is_whole_seconds = has_seconds};
    extend(&time, SECOND, joined.length ? joined : rp_fraction_at(text.at, text.limit));
    return time;
}

/* Without a clock, only separators make it a date. */
static rp_name_time finish_date(const char *start, reader text, struct tm date) {
    rp_name_time time = read_clock(start, text, RP_DATE_TIME, date);
    if (time.kind || text.failed || text.at - start != 10 || rp_digits_at(text.at, text.limit).length)
        return time;
    return (rp_name_time){RP_DATE, rp_span_between(start, text.at),
                          .nanoseconds = (int64_t)timegm(&date) * SECOND};
}

static rp_name_time read_year_first(rp_span digits, const char *limit) {
    reader text = {digits.text, limit, false};
    bool is_short = digits.length == 6;
    int year = is_short ? take_part(&text, "", 2, 0, 99) : take_part(&text, "", 4, 1970, 2099) - 1900;
    struct tm date = {.tm_year = year < 70 ? year + 100 : year};
    date.tm_mon = take_part(&text, "_-.", 2, 1, 12) - 1;
    date.tm_mday = take_part(&text, "_-.", 2, 1, 31);
    return finish_date(digits.text, text, date);
}

static rp_name_time read_year_last(rp_span name) {
    reader text = {name.text, rp_span_end(name), false};
    int one = take_part(&text, "", 2, 1, 31), other = take_part(&text, "_-.", 2, 1, 31);
    int year = take_part(&text, "_-.", 4, 1970, 2099) - 1900;
    if (text.failed || text.at - name.text != 10 || (one > 12 && other > 12))
        return (rp_name_time){0};
    rp_name_time time =
        finish_date(name.text, text, (struct tm){.tm_year = year, .tm_mon = other - 1, .tm_mday = one});
    rp_name_time swapped =
        finish_date(name.text, text, (struct tm){.tm_year = year, .tm_mon = one - 1, .tm_mday = other});
    time.is_year_last = true;
    time.nanoseconds = other > 12 ? -1 : time.nanoseconds;
    time.month_first = one > 12 ? -1 : swapped.nanoseconds;
    return time;
}

/* Other numbers are often joined by _ or a point, so those need the Z of UTC. */
static rp_name_time read_time_of_day(rp_span text) {
    if (text.length < 8 || text.text[2] != text.text[5] ||
        !(strchr("-:", text.text[2]) || (text.length > 8 && text.text[8] == 'Z')))
        return (rp_name_time){0};
    return read_clock(text.text, (reader){text.text, rp_span_end(text), false}, RP_TIME_OF_DAY,
                      (struct tm){.tm_year = 70, .tm_mday = 1});
}

rp_name_time rp_read_time(rp_span text) {
    rp_span digits = rp_digits_at(text.text, rp_span_end(text));
    switch (digits.length) {
    case 2: {
        rp_name_time date = read_year_last(text);
        return date.kind ? date : read_time_of_day(text);
    }
    case 4:
    case 6:
    case 8:
    case 14:
    case 17:
    case 20:
        return read_year_first(digits, rp_span_end(text));
    default:
        return read_unix_time(digits, rp_span_end(text));
    }
}

rp_name_time rp_find_time(rp_span text) {
    rp_name_time best = {0};
    for (const char *at = text.text, *limit = rp_span_end(text); at < limit;) {
        rp_span digits = rp_digits_at(at, limit);
        rp_name_time time = digits.length ? rp_read_time(rp_span_between(at, limit)) : (rp_name_time){0};
        best = time.kind > best.kind ? time : best;
        at += time.kind ? time.text.length : digits.length ? digits.length : 1;
    }
    return best;
}

bool rp_add_subseconds(rp_name_time *time, const char *limit, bool counts_nanoseconds) {
    const char *end = time->is_whole_seconds ? rp_span_end(time->text) : limit;
    if (end == limit || (*end != '_' && *end != '-'))
        return false;
    rp_span digits = rp_digits_at(end + 1, limit);
    if (!digits.length || digits.length > 9 || (digits.length % 3 && !counts_nanoseconds))
        return false;
    int64_t unit = counts_nanoseconds ? 1 : SECOND;
    for (size_t i = 0; counts_nanoseconds && i < digits.length; i++)
        unit *= 10;
    extend(time, unit, digits);
    return true;
}

rp_name_time rp_time_of_key(rp_span key, rp_name_style style) {
    rp_name_time time = rp_find_time(key);
    if (time.is_year_last && style.month_first)
        time.nanoseconds = time.month_first;
    rp_add_subseconds(&time, rp_span_end(key), style.nanoseconds);
    return time;
}
