/* What expressions parse into, and how they are refused. cpu_expression.c checks their values. */
#include "plan/expression/code.h"
#include "plan/expression/expression.h"
#include "support.h"

#include <stdlib.h>

static const rp_expression_inputs BARE = {(const char *const[]){"v", "x", "y", "white"}, 4, false};
static const rp_expression_inputs CAMERAS = {(const char *const[]){"red", "nir", "café */ {\"2", "pi"}, 4,
                                             true};

static rp_expression *parse(const char *text, rp_expression_inputs inputs) {
    rp_expression *expression;
    rp_error error;
    assert_ok(rp_expression_parse(text, inputs, &expression, &error), &error);
    return expression;
}

static void check_refused(const char *text, rp_expression_inputs inputs, const char *part) {
    rp_expression *expression;
    rp_error error;
    assert_int_equal(rp_expression_parse(text, inputs, &expression, &error), RP_ERROR_INVALID);
    assert_null(expression);
    assert_contains(error.message, part);
}

static bool mean_the_same(const char *first, const char *second) {
    rp_expression *a = parse(first, BARE), *b = parse(second, BARE);
    bool equal = rp_expression_equal(a, b);
    rp_expression_free(a);
    rp_expression_free(b);
    return equal;
}

static void operators_bind_as_documented(void **state) {
    (void)state;
    static const char *const pairs[][2] = {
        {"v + x * y", "v + (x * y)"},
        {"v - x - y", "(v - x) - y"},
        {"v / x % y * 2", "((v / x) % y) * 2"},
        {"-v ^ x", "-(v ^ x)"},
        {"v ^ x ** y", "pow(v, pow(x, y))"},
        {"v ^ -x * y", "(v ^ (-x)) * y"},
        {"!v == x", "(!v) == x"},
        {"v || x && y < v + 1", "v || (x && (y < (v + 1)))"},
        {"v ? x : y ? 1 : 2", "where(v, x, where(y, 1, 2))"},
        {"v || x ? y ? 1 : 2 : 3", "where(v || x, where(y, 1, 2), 3)"},
        {"min(v, x, y, 3)", "min(min(min(v, x), y), 3)"},
        {" SQRT (+V)\r\n\t* Pi", "sqrt(v)*pi"},
        {"1e2-.5E+1-2.-v", "93 - v"},
        {"v * (2 ^ 3 + min(1, 2))", "v * 9"},
        {"v ^ 2", "v * v"},
        {"v ** -1", "1 / v"},
        {"v ^ (1 / 2)", "sqrt(v)"},
    };
    for (int i = 0; i < RP_COUNT(pairs); i++)
        if (!mean_the_same(pairs[i][0], pairs[i][1]))
            fail_msg("%s is not %s", pairs[i][0], pairs[i][1]);
    assert_false(mean_the_same("v - x - y", "v - (x - y)"));
    assert_false(mean_the_same("v + 1", "v + 2"));
    assert_false(mean_the_same("v + 1", "x + 1"));
    assert_false(mean_the_same("v + 1", "v + 1 + 1"));
}

static void refusals_say_what_and_where(void **state) {
    (void)state;
    static const char *const cases[][2] = {
        {"v / whte", "did you mean 'white'?\n    v / whte\n        ^^^^"},
        {"gain", "unknown name 'gain'; the names are v, x, y, white, pi and nan"},
        {"1 + sqr(v)", "did you mean 'sqrt'?\n    1 + sqr(v)\n        ^^^"},
        {"negate(v)", "unknown function 'negate'; the functions are abs, atan, "},
        {"sqrt v", "write sqrt(...)"},
        {"{v}", "write v without braces"},
        {"", "the expression ends"},
        {"v +", "the expression ends\n    v +\n      ^"},
        {"(v", "expected an operator or ')'"},
        {"v)", "expected an operator, not ')'"},
        {"v ? 1", "expected an operator or ':'"},
        {"pow(v 2)", "expected an operator or ','"},
        {"abs()", "expected a number, a name or '(', not ')'"},
        {"abs(v, 1)", "abs takes 1 argument\n"},
        {"clip(v, 1)", "clip takes 3 arguments"},
        {"where(v, 1, 2, 3)", "where takes 3 arguments"},
        {"max(v)", "max takes 2 or more arguments"},
        {"0 < v < 1", "do not chain"},
        {"v = 1", "write =="},
        {"v and x", "write &&"},
        {"v × 2", "not '×'\n    v × 2\n      ^"},
        {"v; x", "not ';'"},
        {"2v", "a product needs its *"},
        {"1.2.3", "'1.2.3' is not a finite decimal number"},
        {"1e+", "'1e+' is not a finite decimal number"},
        {"1e39", "outside float32's range"},
        {"1e-50", "outside float32's range"},
    };
    for (int i = 0; i < RP_COUNT(cases); i++)
        check_refused(cases[i][0], BARE, cases[i][1]);
    check_refused("{red} - nir", CAMERAS, "in braces: write {nir}\n    {red} - nir\n            ^^^");
    check_refused("{NIR}", CAMERAS, "unknown camera 'NIR'; the cameras are {red}, {nir}, ");
    check_refused("{redd}", CAMERAS, "did you mean {red}?");
    check_refused("{}", CAMERAS, "unknown camera ''");
    check_refused("1 + {red", CAMERAS, "has no '}'\n    1 + {red\n        ^");
}

/* `opening` so many times, v, then `closing` as often. */
static char *nest(const char *opening, int times, const char *closing) {
    rp_text text = {0};
    for (int i = 0; i <= 2 * times; i++)
        rp_text_print(&text, "%s", i < times ? opening : i == times ? "v" : closing);
    return rp_text_finish(&text);
}

static void check_limit(const char *opening, int most, const char *closing, const char *refusal) {
    char *fits = nest(opening, most, closing), *beyond = nest(opening, most + 1, closing);
    rp_expression *expression = parse(fits, BARE);
    assert_in_range(expression->registers, 1, RP_EXPRESSION_MAX_REGISTERS);
    check_refused(beyond, BARE, refusal);
    rp_expression_free(expression);
    free(fits);
    free(beyond);
}

static void depth_and_length_are_limited(void **state) {
    (void)state;
    static const char *const levels[][2] = {{"(", ")"},   {"-", ""},
                                            {"v^", ""},   {"v?1:", ""},
                                            {"v?", ":1"}, {"v*v||v*v&&v*v<v*v+v*v*clip(v*v,v*v,", ")"}};
    for (int i = 0; i < RP_COUNT(levels); i++)
        check_limit(levels[i][0], 128, levels[i][1], "limit of 128 levels");
    check_limit("v+", 32767, "", "the limit is 64");
}

static void source_holds_only_numbers_and_the_used_inputs(void **state) {
    (void)state;
    rp_expression *expression = parse("({pi} - {café */ {\"2}) * -pi / ({pi} + 1)", CAMERAS);
    for (int input = 0; input < CAMERAS.count; input++)
        assert_int_equal(rp_expression_uses(expression, input), input >= 2);
    assert_int_equal(rp_expression_compact_inputs(expression), 2);
    rp_text text = {0};
    rp_expression_write(expression, &text);
    char *source = rp_text_finish(&text);
    assert_string_equal(source, "    float r0 = rp_op_subtract(in[1], in[0]);\n"
                                "    r0 = rp_op_multiply(r0, rp_from_bits((int)0xc0490fdb));\n"
                                "    float r1 = rp_op_add(in[1], rp_from_bits((int)0x3f800000));\n"
                                "    return rp_op_divide(r0, r1);\n");
    free(source);
    rp_expression_free(expression);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(operators_bind_as_documented),
        cmocka_unit_test(refusals_say_what_and_where),
        cmocka_unit_test(depth_and_length_are_limited),
        cmocka_unit_test(source_holds_only_numbers_and_the_used_inputs),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
