#include "capture/files/names.h"

#include "core/path.h"

#include <string.h>

rp_span rp_span_of(const char *text) {
    return (rp_span){text, strlen(text)};
}

bool rp_span_equal(rp_span a, rp_span b) {
    return a.length == b.length && memcmp(a.text, b.text, a.length) == 0;
}

void rp_span_copy(rp_span span, char *to, size_t size) {
    size_t length = span.length < size ? span.length : size - 1;
    memcpy(to, span.text, length);
    to[length] = '\0';
}

rp_span rp_stem(const char *path) {
    const char *name = rp_base_name(path);
    const char *dot = strrchr(name, '.');
    bool has_extension = dot && dot != name && (!dot[1] || dot[1 + strspn(dot + 1, "0123456789")]);
    if (!has_extension)
        return rp_span_of(name);
    /* Both of .fits.fz go. */
    const char *inner = strcasecmp(dot, ".fz") == 0 ? memrchr(name, '.', dot - name) : NULL;
    return rp_span_between(name, inner && inner != name && strncasecmp(inner, ".fit", 4) == 0 ? inner : dot);
}

rp_span rp_folder_of(const char *path) {
    return rp_span_between(path, rp_base_name(path));
}

rp_span rp_digits_at(const char *start, const char *limit) {
    const char *end = start;
    while (end < limit && rp_is_digit(*end))
        end++;
    return rp_span_between(start, end);
}

rp_span rp_fraction_at(const char *start, const char *limit) {
    bool has_point = limit - start >= 2 && *start == '.' && rp_is_digit(start[1]);
    return has_point ? rp_digits_at(start + 1, limit) : (rp_span){start, 0};
}

/* Steps over the number at `*at`, and gives its digits without leading zeros. */
static rp_span take_number(const char **at, const char *end) {
    const char *start = *at;
    while (start < end && *start == '0')
        start++;
    rp_span digits = rp_digits_at(start, end);
    *at = rp_span_end(digits);
    return digits;
}

static int compare_fractions(rp_span a, rp_span b) {
    int order = 0;
    for (size_t i = 0; !order && (i < a.length || i < b.length); i++)
        order = (i < a.length ? a.text[i] : '0') - (i < b.length ? b.text[i] : '0');
    return order;
}

static int compare(rp_span a, rp_span b, bool has_decimals) {
    const char *x = a.text, *x_end = rp_span_end(a);
    const char *y = b.text, *y_end = rp_span_end(b);
    while (x < x_end && y < y_end) {
        int order;
        if (rp_is_digit(*x) && rp_is_digit(*y)) {
            rp_span first = take_number(&x, x_end), second = take_number(&y, y_end);
            if (first.length != second.length)
                return first.length < second.length ? -1 : 1;
            order = memcmp(first.text, second.text, first.length);
            if (!order && has_decimals) {
                first = rp_fraction_at(x, x_end);
                second = rp_fraction_at(y, y_end);
                order = compare_fractions(first, second);
                x = rp_span_end(first);
                y = rp_span_end(second);
            }
        } else {
            order = (unsigned char)*x++ - (unsigned char)*y++;
        }
        if (order != 0)
            return order;
    }
    return (x < x_end) - (y < y_end);
}

int rp_compare_keys(rp_span a, rp_span b) {
    return compare(a, b, false);
}

int rp_compare_decimal_keys(rp_span a, rp_span b) {
    return compare(a, b, true);
}

int rp_compare_names(const char *a, const char *b) {
    int order = rp_compare_keys(rp_span_of(a), rp_span_of(b));
    return order != 0 ? order : strcmp(a, b);
}

void rp_find_numbers(rp_span name, rp_name_numbers *numbers) {
    numbers->count = 0;
    const char *at = name.text, *end = rp_span_end(name);
    while (at < end && numbers->count < RP_MAX_NAME_NUMBERS) {
        const char *start = at;
        if (rp_is_digit(*at)) {
            take_number(&at, end);
            numbers->at[numbers->count++] = rp_span_between(start, at);
        } else {
            at++;
        }
    }
}

int rp_longest_number(const rp_name_numbers *numbers) {
    int longest = 0;
    for (int i = 1; i < numbers->count; i++)
        if (numbers->at[i].length >= numbers->at[longest].length)
            longest = i;
    return longest;
}
