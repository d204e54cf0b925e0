#include "plan/expression/names.h"

#include <string.h>

/* In the order of rp_operator, which they begin. */
#define CHOICE(name, operands) "|" #name
static const char *const FUNCTIONS = &RP_NAMED_OPERATORS(CHOICE)[1];
static const char CONSTANTS[] = "pi|nan";

/* Leaves room in the message for the caret's lines. */
enum { MAX_LISTED = 24 };

int rp_find_function(const rp_token_reader *reader, rp_operator *function, rp_error *error) {
    int index = rp_choice_index(FUNCTIONS, reader->word);
    if (index >= 0) {
        *function = (rp_operator)index;
        return RP_OK;
    }
    rp_error_set(error, "unknown function '%.60s'", reader->word);
    rp_spelling spelling = {.word = reader->word};
    rp_spelling_offer_choices(&spelling, FUNCTIONS);
#define LISTED(name, operands) ", " #name
    rp_error_append(error, "; the functions are %s", &RP_NAMED_OPERATORS(LISTED)[2]);
    rp_spelling_suggest(&spelling, error);
    return rp_refuse_at(reader->text, reader->span, error);
}

/* Cameras' names are literal; the language's own match in any letter case. */
static int input_index(rp_expression_inputs inputs, const char *word) {
    for (int i = 0; i < inputs.count; i++)
        if ((inputs.braced ? strcmp(inputs.names[i], word) : rp_choice_index(inputs.names[i], word)) == 0)
            return i;
    return -1;
}

static void describe_unknown(const rp_token_reader *reader, rp_expression_inputs inputs, rp_error *error) {
    bool camera = inputs.braced && reader->kind == RP_BRACED_TOKEN;
    rp_error_set(error, "unknown %s '%.60s'", camera ? "camera" : "name", reader->word);
    rp_spelling spelling = {.word = reader->word};
    for (int i = 0; i < inputs.count; i++)
        rp_spelling_offer(&spelling, inputs.names[i]);
    rp_error_append(error, "; the %s are", inputs.braced ? "cameras" : "names");
    for (int i = 0; i < inputs.count && i < MAX_LISTED; i++)
        rp_error_append(error, inputs.braced ? "%s {%.60s}" : "%s %.60s", i ? "," : "", inputs.names[i]);
    if (inputs.count > MAX_LISTED)
        rp_error_append(error, " and %d more", inputs.count - MAX_LISTED);
    if (!inputs.braced)
        rp_error_append(error, ", pi and nan");
    if (inputs.braced && *spelling.best)
        rp_error_append(error, "; did you mean {%s}?", spelling.best);
    else
        rp_spelling_suggest(&spelling, error);
}

int rp_find_value(const rp_token_reader *reader, rp_expression_inputs inputs, rp_operand *value,
                  rp_error *error) {
    const char *word = reader->word;
    bool braced = reader->kind == RP_BRACED_TOKEN;
    int input = input_index(inputs, word), constant = braced ? -1 : rp_choice_index(CONSTANTS, word);
    if (input >= 0 && braced == inputs.braced) {
        *value = (rp_operand){RP_INPUT_OPERAND, input};
        return RP_OK;
    }
    if (constant >= 0) {
        *value = rp_constant_operand(constant == 0 ? (float)RP_PI : NAN);
        return RP_OK;
    }
    if (input >= 0 && braced)
        rp_error_set(error, "write %.60s without braces", word);
    else if (input >= 0)
        rp_error_set(error, "a camera's name goes in braces: write {%.255s}", word);
    else if (!braced && rp_choice_index(FUNCTIONS, word) >= 0)
        rp_error_set(error, "%s is a function: write %s(...)", word, word);
    else
        describe_unknown(reader, inputs, error);
    return rp_refuse_at(reader->text, reader->span, error);
}
