#include "plan/argument.h"

#include "core/text.h"

#include <ctype.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

void rp_append_usage(const rp_stage_option *option, rp_error *error) {
    if (strcmp(option->name, "value") != 0)
        rp_error_append(error, "%s=", option->name);
    rp_error_append(error, "%s", option->usage);
}

static bool parse_list(const rp_stage_option *option, const char *text, rp_argument *argument) {
    const char separators[] = {option->separator ? option->separator : ',', toupper(option->separator), '\0'};
    for (bool more = true; more; argument->count++) {
        char item[64];
        size_t length = strcspn(text, separators);
        if (length >= sizeof item || argument->count == RP_MAX_NUMBERS)
            return false;
        snprintf(item, sizeof item, "%.*s", (int)length, text);
        if (!rp_parse_number(item, &argument->numbers[argument->count]))
            return false;
        if (option->whole && argument->numbers[argument->count] != floor(argument->numbers[argument->count]))
            return false;
        more = text[length] != '\0';
        text += length + more;
    }
    return true;
}

static int check_range(const rp_stage_option *option, const rp_argument *argument, rp_error *error) {
    for (int i = 0; i < argument->count; i++)
        if (argument->numbers[i] < option->min || argument->numbers[i] > option->max)
            return rp_fail(error, RP_ERROR_INVALID,
                           "%.10g is out of range; give a number from %.10g to %.10g", argument->numbers[i],
                           option->min, option->max);
    return RP_OK;
}

int rp_parse_argument(const rp_stage_option *option, const char *text, rp_argument *argument,
                      rp_error *error) {
    *argument =
        (rp_argument){.text = text, .choice = option->choices ? rp_choice_index(option->choices, text) : -1};
    if (argument->choice >= 0 || (*text && !option->choices && !option->counts))
        return RP_OK;
    bool is_list = option->counts && parse_list(option, text, argument);
    if (is_list && option->counts & RP_LIST_OF(argument->count))
        return check_range(option, argument, error);

    rp_error_set(error, "expected ");
    rp_append_usage(option, error);
    rp_error_append(error, " (%s%s), not ", option->help, option->whole ? "; whole numbers" : "");
    if (is_list)
        rp_error_append(error, "%d number%s", argument->count, rp_plural(argument->count));
    else
        rp_error_append(error, "'%.80s'", text);
    /* A number that is spelt much like another need not mean anything like it. */
    double number;
    if (rp_parse_number(text, &number))
        return RP_ERROR_INVALID;
    rp_spelling spelling = {.word = text};
    rp_spelling_offer_choices(&spelling, option->choices ? option->choices : "");
    rp_spelling_suggest(&spelling, error);
    return RP_ERROR_INVALID;
}
