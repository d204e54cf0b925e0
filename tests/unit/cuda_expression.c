/* NVRTC compiles every operator, and to instructions that round as the CPU's do. */
#include "cuda_nvrtc.h"
#include "plan/expression/code.h"
#include "plan/expression/expression.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define CALL(name, operands) " + " #name "(" ARGUMENTS_##operands ")"
#define ARGUMENTS_1 "a"
#define ARGUMENTS_2 "a, b"
#define ARGUMENTS_3 "a, b, c"
static const char EVERYTHING[] =
    "((a < b) - (a <= c) * (b > c) / (b >= 1) % -c == !a && (a != nan || b ^ -7))" RP_NAMED_OPERATORS(CALL);

static void add_function(const char *name, const char *text, rp_text *source) {
    rp_expression_inputs inputs = {(const char *const[]){"a", "b", "c"}, 3, false};
    rp_expression *expression;
    rp_error error;
    assert_ok(rp_expression_parse(text, inputs, &expression, &error), &error);
    rp_text_print(source, "RP_MATHS float %s(const float *in) {\n", name);
    rp_expression_write(expression, source);
    rp_text_print(source, "}\n");
    rp_expression_free(expression);
}

static void every_operator_compiles_without_approximations(void **state) {
    (void)state;
    setenv("RIGPIPE_CACHE_DIR", "cache", 1);
    rp_nvrtc nvrtc = need_nvrtc();
    rp_text text = {0};
    rp_text_print(&text, "#include \"kernels/engine/operators.h\"\n");
    add_function("everything", EVERYTHING, &text);
    add_function("constant", "-1", &text);
    rp_text_print(&text,
                  "extern \"C\" __global__ void both(float *v) { *v = everything(v) * constant(v); }\n");
    char *source = rp_text_finish(&text);
    for (int i = 0; i < RP_OPERATOR_COUNT; i++) {
        char call[64];
        snprintf(call, sizeof call, "rp_op_%s(", rp_operator_entries[i].name);
        assert_contains(source, call);
    }

    rp_code machine = compile(&nvrtc, source, 90), ptx = compile(&nvrtc, source, 990);
    assert_memory_equal(machine.bytes, "\177ELF", 4);
    assert_contains(ptx.bytes, "div.rn.f32");
    /* A multiplication without .rn may be contracted later. */
    static const char *const inexact[] = {".approx", ".ftz", "div.full", "mul.f32", ".f64"};
    for (int i = 0; i < RP_COUNT(inexact); i++)
        if (strstr(ptx.bytes, inexact[i]))
            fail_msg("the PTX has %s", inexact[i]);
    free(machine.bytes);
    free(ptx.bytes);
    free(source);
}

int main(void) {
    const struct CMUnitTest tests[] = {scratch_test(every_operator_compiles_without_approximations)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
