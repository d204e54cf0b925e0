#include "capture/files/pattern_fit.h"

#include <limits.h>
#include <string.h>

static const char CAM[] = "{cam}", FRAME[] = "{frame}";

bool rp_span_holds(rp_span text, const char *part) {
    return memmem(text.text, text.length, part, strlen(part));
}

bool rp_has_wildcard(rp_span text) {
    return rp_span_holds(text, "*") || rp_span_holds(text, CAM) || rp_span_holds(text, FRAME);
}

/* One attempt to fit a path, or one name in it, to the same part of a pattern. */
typedef struct fit {
    const char *pattern_end;
    const char *text;
    const char *extension; /* in the text; from here on, letter case does not matter */
    const char *pattern_start;
    rp_frame_form form;
    rp_name_style style;
    rp_span camera, frame; /* empty until they are met */
    /* For each star met so far: the rest is known not to fit at this place or later. Without that, each
     * further star would multiply the time. */
    const char **failed_from;
    int stars_met;
} fit;

/* `star` counts the stars before `pattern`. */
static bool fit_rest(fit *attempt, const char *pattern, int star, const char *text);

static bool fit_value(fit *attempt, rp_span *field, rp_span value, const char *pattern, int star) {
    *field = value;
    /* What failed for one value may fit for the next. */
    if (rp_span_holds(rp_span_between(pattern, attempt->pattern_end), field == &attempt->frame ? FRAME : CAM))
        attempt->stars_met = star;
    if (fit_rest(attempt, pattern, star, rp_span_end(value)))
        return true;
    field->length = 0;
    return false;
}

static bool fit_number(fit *attempt, const char *pattern, int star, const char *text) {
    const char *placeholder = pattern - strlen(FRAME), *limit = strchrnul(text, '/');
    bool follows_star = placeholder > attempt->pattern_start && placeholder[-1] == '*';
    bool may_touch = attempt->form == RP_FRAME_DIGITS;
    bool is_inside = text > attempt->text && rp_is_digit(text[-1]);
    bool is_fraction =
        attempt->style.decimals && text - attempt->text >= 2 && text[-1] == '.' && rp_is_digit(text[-2]);
    if (!rp_is_digit(*text) || (is_inside && !may_touch) || (follows_star && (is_inside || is_fraction)))
        return false;
    rp_span digits = rp_digits_at(text, limit);
    rp_span whole = rp_field_at(rp_span_between(attempt->text, limit), text, attempt->style);
    if (whole.length > digits.length && fit_value(attempt, &attempt->frame, whole, pattern, star))
        return true;
    for (size_t length = digits.length; length >= (may_touch ? 1 : digits.length) && length; length--)
        if (fit_value(attempt, &attempt->frame, (rp_span){text, length}, pattern, star))
            return true;
    return false;
}

/* A field that appears twice has one value. */
static bool fit_field(fit *attempt, rp_span *field, const char *pattern, int star, const char *text) {
    pattern += strlen(field == &attempt->frame ? FRAME : CAM);
    if (field->length)
        return strncmp(text, field->text, field->length) == 0 &&
               fit_rest(attempt, pattern, star, text + field->length);
    if (field == &attempt->frame && attempt->form != RP_FRAME_TEXT)
        return fit_number(attempt, pattern, star, text);
    for (size_t length = 1; text[length - 1] && text[length - 1] != '/'; length++)
        if (fit_value(attempt, field, (rp_span){text, length}, pattern, star))
            return true;
    return false;
}

/* Takes as much as it can, so that *{frame} finds the last number. */
static bool fit_star(fit *attempt, const char *pattern, int star, const char *text) {
    pattern += strspn(pattern, "*");
    const char **next = &attempt->failed_from[star];
    if (star == attempt->stars_met) {
        *next = strchrnul(text, '/') + 1;
        attempt->stars_met++;
    }
    while (*next > text)
        if (fit_rest(attempt, pattern, star + 1, --*next))
            return true;
    return false;
}

static bool fit_rest(fit *attempt, const char *pattern, int star, const char *text) {
    for (; pattern < attempt->pattern_end; pattern++, text++) {
        if (*pattern == '*')
            return fit_star(attempt, pattern, star, text);
        if (*pattern == '{' && strncmp(pattern, CAM, strlen(CAM)) == 0)
            return fit_field(attempt, &attempt->camera, pattern, star, text);
        if (*pattern == '{' && strncmp(pattern, FRAME, strlen(FRAME)) == 0)
            return fit_field(attempt, &attempt->frame, pattern, star, text);
        if (*pattern != *text && (text < attempt->extension || rp_lower(*pattern) != rp_lower(*text)))
            return false;
    }
    return !*text;
}

bool rp_pattern_fits(rp_span pattern, const char *path, rp_frame_form form, rp_name_style style,
                     rp_pattern_fields *fields) {
    const char *failed_from[PATH_MAX / 2]; /* adjacent stars count once */
    fit attempt = {.pattern_start = pattern.text,
                   .pattern_end = rp_span_end(pattern),
                   .text = path,
                   .extension = rp_span_end(rp_stem(path)),
                   .form = form,
                   .style = style,
                   .camera = {path, 0},
                   .frame = {path, 0},
                   .failed_from = failed_from};
    bool found = fit_rest(&attempt, pattern.text, 0, path);
    *fields = (rp_pattern_fields){attempt.camera, attempt.frame};
    return found;
}
