/* The values of expressions, against libm's doubles. */
#include "cpu/expression_body.h"
#include "plan/expression/expression.h"
#include "support.h"

#include <float.h>
#include <stdio.h>
#include <stdlib.h>

enum { SAMPLES = 32 * 1001 }; /* no multiple of a chunk */
static _Alignas(64) float rows[3][SAMPLES], results[SAMPLES];

static void evaluate(const char *text, int count, float *out) {
    rp_expression_inputs inputs = {(const char *const[]){"a", "b", "c"}, 3, false};
    rp_expression *expression;
    rp_error error;
    assert_ok(rp_expression_parse(text, inputs, &expression, &error), &error);
    run_expression(expression, rows[0], SAMPLES, count, out);
    rp_expression_free(expression);
}

typedef struct range {
    double low, high;
} range;

/* A range above zero is sampled by ratio, so that every magnitude has its share. */
static void fill(int row, range from) {
    static unsigned short seed[3] = {1, 2, 3};
    for (int i = 0; i < SAMPLES; i++) {
        double t = erand48(seed);
        rows[row][i] = (float)(from.low > 0 ? from.low * pow(from.high / from.low, t)
                                            : from.low + t * (from.high - from.low));
    }
}

static void check_sample(const char *text, int i, double exact, double tolerance) {
    float found = results[i];
    bool right = isnan(exact) ? isnan(found)
                              : found == (float)exact ||
                                    (isfinite(exact) && tolerance > 0 &&
                                     fabs(found - exact) <= tolerance * fmax(fabs(exact), FLT_MIN));
    if (!right)
        fail_msg("%s of %.9g, %.9g is %.9g, not %.9g", text, rows[0][i], rows[1][i], found, exact);
}

static double modulo(double a, double b) {
    double rest = fmod(a, b);
    return rest != 0 && (rest < 0) != (b < 0) ? rest + b : rest;
}

static void functions_are_within_one_ppm(void **state) {
    (void)state;
    static const struct {
        const char *text;
        double (*unary)(double), (*binary)(double, double);
        range a, b;
        bool exact;
    } cases[] = {
        {"sqrt(a)", sqrt, .a = {1e-44, 3e38}, .exact = true},
        {"floor(a)", floor, .a = {-9, 9}, .exact = true},
        {"ceil(a)", ceil, .a = {-2e7, 2e7}, .exact = true},
        {"round(a)", rint, .a = {-2e7, 2e7}, .exact = true},
        {"a % b", .binary = modulo, {-1e5, 1e5}, {-300, 300}, true},
        {"a % b", .binary = modulo, {1e-10, 1e25}, {1e-10, 1e5}, true},
        {"exp(a)", exp, .a = {-120, 100}},
        {"log(a)", log, .a = {1e-44, 3e38}},
        {"log(a)", log, .a = {0.999, 1.001}},
        {"log2(a)", log2, .a = {0.4, 2.5}},
        {"log10(a)", log10, .a = {1e-6, 1e6}},
        {"a ^ b", .binary = pow, {1e-5, 65535}, {-9, 9}},
        {"a ^ b", .binary = pow, {0.7, 1.42}, {-250, 250}},
        {"a ^ b", .binary = pow, {0.9999, 1.0001}, {-1e6, 1e6}},
        {"a ^ b", .binary = pow, {1e-44, 3e38}, {-1, 1}},
        {"hypot(a, b)", .binary = hypot, {1e-44, 3e38}, {1e-44, 3e38}},
        {"hypot(a, b)", .binary = hypot, {-9, 9}, {-9, 9}},
        {"sin(a)", sin, .a = {-7, 7}},
        {"sin(a)", sin, .a = {1e-30, 3.9e6}},
        {"cos(a)", cos, .a = {-3.9e6, 3.9e6}},
        {"tan(a)", tan, .a = {-1000, 1000}},
        {"atan(a)", atan, .a = {1e-30, 1e30}},
        {"atan(a)", atan, .a = {-3, 3}},
        {"atan2(a, b)", .binary = atan2, {-99, 99}, {-99, 99}},
    };
    for (int k = 0; k < RP_COUNT(cases); k++) {
        fill(0, cases[k].a);
        fill(1, cases[k].b);
        evaluate(cases[k].text, SAMPLES, results);
        for (int i = 0; i < SAMPLES; i++) {
            double a = rows[0][i], b = rows[1][i];
            check_sample(cases[k].text, i, cases[k].unary ? cases[k].unary(a) : cases[k].binary(a, b),
                         cases[k].exact ? 0 : 1e-6);
        }
    }
}

static void large_angles_keep_six_decimals(void **state) {
    (void)state;
    fill(0, (range){4e6, 1e8});
    evaluate("sin(a)", SAMPLES, results);
    for (int i = 0; i < SAMPLES; i++)
        assert_true(fabs(results[i] - sin((double)rows[0][i])) < 1e-6);
}

static void whole_powers_take_negative_bases(void **state) {
    (void)state;
    fill(0, (range){-50, 50});
    for (int power = -10; power <= 10; power++) {
        char text[64];
        snprintf(text, sizeof text, "(-a) ^ %d * -(a - a - 1)", power);
        evaluate(text, SAMPLES, results);
        for (int i = 0; i < SAMPLES; i++)
            check_sample(text, i, pow(-rows[0][i], power), 1e-6);
    }
}

static void edge_cases_are_as_documented(void **state) {
    (void)state;
    static const struct {
        const char *text;
        float a, b, result;
    } cases[] = {
        {"a / b", 1, 0, NAN},
        {"a % b", 1, 0, NAN},
        {"a % b", -1, 3, 2},
        {"a % b", 1, -3, -2},
        {"a % b", -6, 3, 0},
        {"a % b", INFINITY, 3, NAN},
        {"log(a)", 0, 0, NAN},
        {"log2(a)", -1, 0, NAN},
        {"log(a)", 1, 0, 0},
        {"log(a)", INFINITY, 0, INFINITY},
        {"log2(a)", 4096, 0, 12},
        {"log10(a)", 1000, 0, 3},
        {"sqrt(a)", -1, 0, NAN},
        {"exp(a)", 0, 0, 1},
        {"exp(a)", -INFINITY, 0, 0},
        {"exp(a)", 1e30f, 0, INFINITY},
        {"a ^ b", 0, 0, 1},
        {"a ^ b", 0, 0.1f, 0},
        {"a ^ b", 0, -1, NAN},
        {"a ^ -2", 0, 0, NAN},
        {"a ^ b", -8, 0.5f, NAN},
        {"a ^ b", -2, 11, -2048},
        {"a ^ b", 1, INFINITY, 1},
        {"a ^ b", INFINITY, -1, 0},
        {"a ^ 0", NAN, 0, NAN},
        {"1 ^ a", NAN, 0, NAN},
        {"round(a)", 2.5f, 0, 2},
        {"round(a)", -3.5f, 0, -4},
        {"sign(a) + sign(b)", -7, 0, -1},
        {"sign(a) + abs(b)", 7, -2, 3},
        {"atan2(a, b)", 0, -0.0f, 0},
        {"atan2(a, b)", -0.0f, -1, (float)M_PI},
        {"atan(a)", INFINITY, 0, (float)M_PI_2},
        {"cos(a)", 0, 0, 1},
        {"sin(a)", 1e13f, 0, NAN},
        {"min(a, b, 2)", 3, 1, 1},
        {"max(a, b, 2)", 3, 1, 3},
        {"clip(a, 0, b)", 3, 2, 2},
        {"clamp(a, 0, b)", -3, 2, 0},
        {"a ? b : nan", -2, 5, 5},
        {"a ? nan : b", 0, 5, 5},
        {"isnan(a) - isnan(b)", NAN, INFINITY, 1},
        {"a && b", 2, -1, 1},
        {"a && b", 2, 0, 0},
        {"a || b", 0, 3, 1},
        {"a || b", 0, 0, 0},
        {"a || b", 1, NAN, NAN},
        {"!a - !b", 0, 5, 1},
        {"b", 1, 2, 2},
        {"1 / 0", 0, 0, NAN},
#define COMPARED "(a<b) + 2*(a<=b) + 4*(a>b) + 8*(a>=b) + 16*(a==b) + 32*(a!=b)"
        {COMPARED, 1, 2, 35},
        {COMPARED, 2, 2, 26},
        {COMPARED, 3, 2, 44},
    };
    for (int k = 0; k < RP_COUNT(cases); k++) {
        rows[0][0] = cases[k].a;
        rows[1][0] = cases[k].b;
        evaluate(cases[k].text, 32, results);
        check_sample(cases[k].text, 0, cases[k].result, 0);
    }
}

static void invalid_operands_give_invalid_results(void **state) {
    (void)state;
    static const float others[] = {0, 1, -1, 2.5f, INFINITY, -INFINITY, NAN, -NAN};
    for (int operation = 0; operation < RP_OPERATOR_COUNT; operation++) {
        int operands = operation == RP_OPERATOR_where ? 1 : rp_operator_entries[operation].operands;
        for (int invalid = 0; invalid < operands; invalid++) {
            for (int i = 0; i < 3 * 32; i++)
                rows[i / 32][i % 32] = others[i / 32 == invalid ? 6 + i / 8 % 2 : i % 8];
            rp_instruction only = {
                operation, 0, {{RP_INPUT_OPERAND, 0}, {RP_INPUT_OPERAND, 1}, {RP_INPUT_OPERAND, 2}}};
            run_expression(&(rp_expression){&only, .count = 1, .registers = 1}, rows[0], SAMPLES, 32,
                           results);
            for (int i = 0; i < 32; i++)
                check_sample(rp_operator_entries[operation].name, i, operation == RP_OPERATOR_isnan ? 1 : NAN,
                             0);
        }
    }
}

static void the_deepest_expression_runs_in_place(void **state) {
    (void)state;
    enum { COUNT = 32 * 7 };
    rp_text text = {0};
    rp_text_print(&text, "a + 1 + (");
    for (int level = 1; level < RP_EXPRESSION_MAX_LEVELS; level++)
        rp_text_print(&text, "b-b || b+1 && b*0 < b*b + b*1 * clip(b*1, b*0, ");
    rp_text_print(&text, "a");
    for (int level = 0; level < RP_EXPRESSION_MAX_LEVELS; level++)
        rp_text_print(&text, ")");
    for (int i = 0; i <= COUNT; i++) {
        rows[0][i] = (float)i;
        rows[1][i] = (float)(i % 3);
    }
    char *deepest = rp_text_finish(&text);
    evaluate(deepest, COUNT, rows[0]);
    free(deepest);
    for (int i = 0; i <= COUNT; i++)
        assert_int_equal(rows[0][i], i == COUNT ? i : i + 1 + (i % 3 != 0));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(functions_are_within_one_ppm),
        cmocka_unit_test(large_angles_keep_six_decimals),
        cmocka_unit_test(whole_powers_take_negative_bases),
        cmocka_unit_test(edge_cases_are_as_documented),
        cmocka_unit_test(invalid_operands_give_invalid_results),
        cmocka_unit_test(the_deepest_expression_runs_in_place),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
