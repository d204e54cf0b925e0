#include "capture/files/fields.h"

#include <string.h>
#include <sys/param.h>

bool rp_follows_word(rp_span name, rp_span number, const char *words) {
    const char *end = number.text;
    if (end > name.text && rp_is_separator(end[-1]) && number.length <= 2)
        end--;
    const char *start = end;
    while (start > name.text && rp_is_letter(start[-1]))
        start--;
    char word[16];
    rp_span_copy(rp_span_between(start, end), word, sizeof word);
    return *word && rp_choice_index(words, word) >= 0;
}

bool rp_is_camera_number(rp_span name, rp_span number) {
    return rp_follows_word(name, number, "cam|camera|c|ch|channel|band|sensor|view");
}

/* The digits after the number's point; none in cam1.10001 or 1.2.3. */
static rp_span fraction_after(rp_span name, rp_span number) {
    const char *limit = rp_span_end(name);
    rp_span fraction = rp_fraction_at(rp_span_end(number), limit);
    if (fraction.length &&
        ((number.text - name.text >= 2 && number.text[-1] == '.' && rp_is_digit(number.text[-2])) ||
         rp_fraction_at(rp_span_end(fraction), limit).length || rp_is_camera_number(name, number)))
        return (rp_span){rp_span_end(number), 0};
    return fraction;
}

rp_span rp_field_at(rp_span name, const char *start, rp_name_style style) {
    const char *limit = rp_span_end(name);
    rp_name_time time = rp_read_time(rp_span_between(start, limit));
    if (time.kind == RP_UNIX_TIME || (time.kind && style.clocks)) {
        if (style.subseconds)
            rp_add_subseconds(&time, limit, style.nanoseconds);
        return time.text;
    }
    rp_span number = rp_digits_at(start, limit);
    return style.decimals ? rp_span_between(start, rp_span_end(fraction_after(name, number))) : number;
}

void rp_find_fields(rp_span name, rp_name_style style, rp_name_numbers *fields) {
    fields->count = 0;
    for (const char *at = name.text; at < rp_span_end(name) && fields->count < RP_MAX_NAME_NUMBERS;) {
        if (rp_is_digit(*at))
            at = rp_span_end(fields->at[fields->count++] = rp_field_at(name, at, style));
        else
            at++;
    }
}

/* What one list's names show. */
typedef struct tally {
    size_t numbered, dates, clocks, late_clocks;
    size_t suffixes, padded_suffixes, odd_suffixes;
    int64_t first_second, least_suffix, most_suffix;
    bool seconds_differ, has_nanoseconds;
    size_t points, padded_fractions;
    int64_t least_whole, most_whole, least_fraction, most_fraction;
    rp_span whole, fraction; /* around the last point of the first name that has one */
    bool wholes_differ, lengths_differ, ends_in_zero, starts_with_zero, is_fraction_of_time;
} tally;

static void tally_time(rp_name_time time, const char *limit, tally *found) {
    const int64_t minute = 60000000000, day = minute * 60 * 24;
    found->is_fraction_of_time |= time.kind && memchr(time.text.text, '.', time.text.length);
    found->dates += time.kind == RP_DATE;
    if (time.kind == RP_TIME_OF_DAY || time.kind == RP_DATE_TIME) {
        found->clocks++;
        /* 20240105_000001 is a date and a counter. */
        found->late_clocks +=
            time.nanoseconds % day >= minute || rp_digits_at(rp_span_end(time.text) - 6, limit).length < 6;
    }
    rp_name_time whole = time;
    int64_t suffix;
    if (!rp_add_subseconds(&time, limit, time.kind == RP_UNIX_TIME))
        return;
    rp_span digits = rp_span_between(rp_span_end(whole.text) + 1, rp_span_end(time.text));
    rp_read_nanoseconds(digits, &suffix);
    found->has_nanoseconds |= digits.length >= 7;
    found->odd_suffixes += digits.length % 3 != 0;
    if (!found->suffixes++) {
        found->first_second = whole.nanoseconds;
        found->least_suffix = suffix;
    }
    found->padded_suffixes += digits.length == 6 && strncmp(digits.text, "00", 2) == 0;
    found->seconds_differ |= whole.nanoseconds != found->first_second;
    found->least_suffix = MIN(found->least_suffix, suffix);
    found->most_suffix = MAX(found->most_suffix, suffix);
}

static void tally_point(rp_span name, rp_span whole, rp_style_survey *survey, tally *found) {
    rp_span fraction = fraction_after(name, whole);
    int64_t before = 0, after = 0;
    rp_read_nanoseconds(whole, &before);
    rp_read_seconds(rp_span_between(whole.text, rp_span_end(fraction)), &after);
    after %= 1000000000;
    if (!found->points++) {
        found->least_whole = before;
        found->least_fraction = after;
        found->whole = whole;
        found->fraction = fraction;
    }
    found->least_whole = MIN(found->least_whole, before);
    found->most_whole = MAX(found->most_whole, before);
    found->least_fraction = MIN(found->least_fraction, after);
    found->most_fraction = MAX(found->most_fraction, after);
    found->wholes_differ |= rp_compare_keys(whole, found->whole) != 0;
    found->lengths_differ |= fraction.length != found->fraction.length;
    found->ends_in_zero |= fraction.length > 1 && rp_span_end(fraction)[-1] == '0';
    found->starts_with_zero |= fraction.length > 1 && fraction.text[0] == '0';
    found->padded_fractions += fraction.length > 2 && strncmp(fraction.text, "00", 2) == 0;
    survey->looks_decimal |=
        whole.length + 1 + fraction.length == name.length || rp_span_equal(whole, rp_span_of("0"));
    survey->whole = survey->whole.length ? survey->whole : whole;
    survey->wholes_differ |= rp_compare_keys(whole, survey->whole) != 0;
}

static void tally_year_last(rp_name_time time, rp_style_survey *survey) {
    const int64_t readings[] = {time.nanoseconds, time.month_first};
    for (int i = 0; i < RP_COUNT(readings); i++) {
        survey->earliest[i] = survey->pro.year_last ? MIN(survey->earliest[i], readings[i]) : readings[i];
        survey->latest[i] = MAX(survey->latest[i], readings[i]);
    }
    survey->pro.year_last = true;
}

static void tally_name(rp_span name, rp_style_survey *survey, tally *found) {
    rp_name_numbers numbers;
    rp_find_numbers(name, &numbers);
    if (!numbers.count)
        return;
    found->numbered++;
    rp_name_time time = rp_find_time(name);
    /* A Unix time may have the date of its session before it. */
    rp_name_time date = time.kind == RP_UNIX_TIME ? rp_find_time(rp_span_between(name.text, time.text.text))
                                                  : (rp_name_time){0};
    found->clocks += date.kind == RP_DATE_TIME;
    found->late_clocks += date.kind == RP_DATE_TIME;
    if (time.is_year_last)
        tally_year_last(time, survey);
    tally_time(time, rp_span_end(name), found);
    while (numbers.count && !fraction_after(name, numbers.at[numbers.count - 1]).length)
        numbers.count--;
    if (numbers.count)
        tally_point(name, numbers.at[numbers.count - 1], survey, found);
}

void rp_survey_style(rp_style_survey *survey, const rp_file_list *files) {
    enum { FEW_CAMERAS = 16 };
    tally found = {0};
    for (const rp_file *file = files->at; file < files->at + files->count; file++)
        tally_name(file->key_length ? rp_file_key(file) : rp_stem(file->path), survey, &found);
    survey->pro.clocks |= found.late_clocks > 0 || found.dates > 0;
    survey->contra.clocks |= found.clocks && found.clocks < found.numbered;

    /* Counters and cameras' numbers lie closer together than fractions do. */
    int64_t spread = found.most_suffix - found.least_suffix;
    survey->pro.subseconds |=
        found.padded_suffixes < found.suffixes &&
        spread >= FEW_CAMERAS + (found.seconds_differ ? 0 : 2 * (int64_t)found.suffixes);
    survey->pro.nanoseconds |= found.has_nanoseconds;
    survey->contra.subseconds |=
        (found.suffixes && found.suffixes < found.numbered) || (found.odd_suffixes && !found.has_nanoseconds);

    /* Nobody writes a fraction as in 1.9 and 1.10, or all of them as in 1.0001 and 2.0001. */
    bool counts = (found.lengths_differ && found.ends_in_zero && !found.starts_with_zero) ||
                  (found.points > 1 && found.padded_fractions == found.points && !found.lengths_differ);
    /* Nor do 1.1, 1.2, 2.1 and 2.2 come at a steady pace. */
    int64_t covered = found.most_fraction - found.least_fraction;
    counts |= found.wholes_differ && !found.lengths_differ && covered > 0 && covered < 300000000 &&
              found.most_whole - found.least_whole < (int64_t)found.points / 2;
    survey->pro.decimals |= found.wholes_differ || found.lengths_differ || found.is_fraction_of_time ||
                            (found.points && found.points < found.numbered);
    survey->contra.decimals |= counts && !found.is_fraction_of_time;
}

rp_name_style rp_surveyed_style(const rp_style_survey *survey) {
    /* With 1.1 and 1.2 in one folder and 2.1 and 2.2 in another, the whole number is the camera's. */
    bool decimals = survey->pro.decimals || (survey->looks_decimal && !survey->wholes_differ);
    bool clocks = survey->pro.clocks && !survey->contra.clocks;
    bool subseconds = survey->pro.subseconds && !survey->contra.subseconds;
    /* Where day and month may be either way round, the dates lie closer together in the right reading. */
    bool month_first = survey->earliest[1] >= 0 &&
                       (survey->earliest[0] < 0 ||
                        survey->latest[1] - survey->earliest[1] < survey->latest[0] - survey->earliest[0]);
    return (rp_name_style){.clocks = clocks,
                           .subseconds = subseconds,
                           .nanoseconds = subseconds && survey->pro.nanoseconds,
                           .decimals = decimals && !survey->contra.decimals,
                           .year_last = clocks && survey->pro.year_last,
                           .month_first = month_first};
}

rp_name_style rp_style_of(const rp_file_list *files) {
    rp_style_survey survey = {0};
    rp_survey_style(&survey, files);
    return rp_surveyed_style(&survey);
}
