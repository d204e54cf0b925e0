#include "capture/files/flat_survey.h"

#include <strings.h>

/* Whether the number describes the format, as in 640x480 and 12bit. */
static bool describes_format(rp_span stem, rp_span number) {
    const char *before = number.text, *after = rp_span_end(number);
    return strncasecmp(after, "bit", 3) == 0 || (after[0] == 'x' && rp_is_digit(after[1])) ||
           (before - stem.text >= 2 && before[-1] == 'x' && rp_is_digit(before[-2]));
}

void rp_find_counters(const char *path, rp_name_style style, rp_name_numbers *fields) {
    rp_span stem = rp_stem(path);
    rp_find_fields(stem, style, fields);
    if (fields->count == 1)
        return;
    int kept = 0;
    for (int i = 0; i < fields->count; i++)
        if (!rp_is_camera_number(stem, fields->at[i]) && !describes_format(stem, fields->at[i]))
            fields->at[kept++] = fields->at[i];
    if (kept)
        fields->count = kept;
}

static bool is_reading(rp_span stem, rp_span field) {
    const char *end = rp_span_end(field), *unit_end = end;
    while (rp_is_letter(*unit_end))
        unit_end++;
    char unit[8];
    rp_span_copy(rp_span_between(end, unit_end), unit, sizeof unit);
    rp_span whole = rp_digits_at(field.text, end);
    bool has_point = rp_fraction_at(rp_span_end(whole), rp_span_end(stem)).length ||
                     (field.text - stem.text >= 2 && field.text[-1] == '.' && rp_is_digit(field.text[-2]));
    return has_point || rp_choice_index("c|f|degc|deg|s|sec|secs|ms|us", unit) >= 0 ||
           rp_follows_word(stem, field, "gain|iso|temp|exp");
}

static rp_field_role role_of(rp_span stem, rp_span field) {
    static const rp_field_role of_time[] = {[RP_TIME_OF_DAY] = RP_FIELD_TIME_OF_DAY,
                                            [RP_DATE] = RP_FIELD_DATE_TIME,
                                            [RP_DATE_TIME] = RP_FIELD_DATE_TIME,
                                            [RP_UNIX_TIME] = RP_FIELD_UNIX_TIME};
    rp_time_kind kind =
        rp_read_time(rp_span_between(field.text, rp_span_end(field) + (*rp_span_end(field) == 'Z'))).kind;
    size_t digits = rp_digits_at(field.text, rp_span_end(field)).length;
    if (kind)
        return of_time[kind];
    if (field.text[0] == '0' && digits >= 4)
        return RP_FIELD_COUNTER;
    if (is_reading(stem, field))
        return RP_FIELD_READING;
    return field.text[0] == '0' && digits == 3 ? RP_FIELD_PADDED
           : digits > 5                        ? RP_FIELD_SERIAL
                                               : RP_FIELD_NUMBER;
}

static void move_least_to_front(rp_file_list *images) {
    rp_file *least = images->at;
    for (size_t i = 1; i < images->count; i++)
        if (rp_compare_names(images->at[i].path, least->path) < 0)
            least = &images->at[i];
    rp_file front = images->at[0];
    images->at[0] = *least;
    *least = front;
}

static void compare_with_first(const char *path, rp_flat_survey *names) {
    rp_name_numbers other;
    rp_find_counters(path, names->style, &other);
    if (other.count != names->fields.count) {
        names->misfit = !names->misfit || rp_compare_names(path, names->misfit) < 0 ? path : names->misfit;
        return;
    }
    for (int n = 0; n < other.count; n++) {
        if (!names->varies[n] && rp_compare_decimal_keys(other.at[n], names->fields.at[n]) != 0) {
            names->varies[n] = true;
            names->varying_count++;
        }
        /* A counter may start at 9998. */
        if (other.at[n].text[0] == '0' && other.at[n].length >= 4 && names->roles[n] == RP_FIELD_NUMBER)
            names->roles[n] = RP_FIELD_COUNTER;
    }
}

void rp_survey_flat_folder(const char *folder, rp_file_list *images, rp_flat_survey *names) {
    move_least_to_front(images);
    *names = (rp_flat_survey){folder, images->at[0].path, .style = rp_style_of(images)};
    rp_find_counters(names->first, names->style, &names->fields);
    for (int n = 0; n < names->fields.count; n++) {
        rp_field_role role = role_of(rp_stem(names->first), names->fields.at[n]);
        /* Beside a date, four digits are a counter with or without a zero. */
        bool counts = n > 0 && names->roles[n - 1] == RP_FIELD_DATE_TIME && role == RP_FIELD_NUMBER &&
                      names->fields.at[n].length == 4 && !rp_is_letter(*rp_span_end(names->fields.at[n]));
        names->roles[n] = counts ? RP_FIELD_COUNTER : role;
    }
    for (size_t i = 1; i < images->count; i++)
        compare_with_first(images->at[i].path, names);
    /* The counter of a single shot is no part of a camera's name either. */
    for (int n = 1; n < names->fields.count; n++) {
        if (names->roles[n] == RP_FIELD_COUNTER && !names->varies[n] &&
            names->roles[n - 1] == RP_FIELD_DATE_TIME && names->varies[n - 1]) {
            names->varies[n] = true;
            names->varying_count++;
        }
    }
}
