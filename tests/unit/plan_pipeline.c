/* Pipeline text, as people type it, and where passes end. */
#include "plan/branches.h"
#include "plan_rig.h"

#include <stdlib.h>
#include <string.h>

/* Each stage as "name key@camera=text ...;", so that spellings can be compared. */
static void assert_reads_as(const char *text, const char *expected) {
    rp_script *pipeline;
    rp_error error, read = {""};
    assert_ok(rp_script_parse(text, &pipeline, &error), &error);
    for (const rp_invocation *use = pipeline->stages; use < pipeline->stages + pipeline->count; use++) {
        const rp_stage_entry *entry = &rp_stage_entries[use->stage];
        rp_error_append(&read, "%s", entry->name);
        for (const rp_setting *setting = use->settings; setting < use->settings + use->setting_count;
             setting++)
            rp_error_append(&read, " %s@%s=%s", entry->stage->options[setting->option].name,
                            setting->camera ? setting->camera : "", setting->argument.text);
        rp_error_append(&read, ";");
    }
    assert_string_equal(read.message, expected);
    rp_script_free(pipeline);
}

static void spellings_of_one_pipeline_agree(void **state) {
    (void)state;
    static const char *const spellings[] = {
        "wb 2,1,1.5|gain 3",
        "  WB 2, 1 ,1.5  |  Gain VALUE=3  ",
        "\xef\xbb\xbf# title\r\nwb\t2,1,1.5 # gains | not a stage\r\n\r\ngain 3\r\n",
        "wb 2,1,1.5 |\n gain \"3\"",
        "wb 2,1,1.5\r| gain 3#last",
    };
    for (int i = 0; i < RP_COUNT(spellings); i++)
        assert_reads_as(spellings[i], "wb value@=2,1,1.5;gain value@=3;");
}

static void paths_and_camera_names_stay_as_typed(void **state) {
    (void)state;
    assert_reads_as("dark \"a b|#.tif\"", "dark value@=a b|#.tif;");
    assert_reads_as("dark \"say \"\"a\"\".tif\"", "dark value@=say \"a\".tif;");
    assert_reads_as("dark cal/iso=100/d.tif", "dark value@=cal/iso=100/d.tif;");
    assert_reads_as("dark me@night.tif", "dark value@=me@night.tif;");
    assert_reads_as("dark \"iso=100.tif\"", "dark value@=iso=100.tif;");
    assert_reads_as("dark value@\"a = b\"=x=y.tif", "dark value@a = b=x=y.tif;");
}

static void a_refusal_points_at_its_cause(void **state) {
    (void)state;
    static const char *const cases[][2] = {
        {"gain 2 | gian 3", "did you mean 'gain'?\n    gain 2 | gian 3\n             ^^^^"},
        {"dark é.tif blak=1", "\n    dark é.tif blak=1\n               ^^^^^^"},
        {"gain 2\nwb 1,2", "not 2 numbers (line 2)\n    wb 1,2\n       ^^^"},
        {"gain 2 |", "either side\n    gain 2 |\n           ^"},
        {"gain 2 | ( save a", "no ) after it\n    gain 2 | ( save a\n             ^"},
        {"gain 2 | )", "either side"},
        {"(save a))", "no ( before it"},
        {"gain 2 | ()", "needs a stage"},
        {"( | save a )", "either side"},
        {"( save a | )", "either side"},
        {"(save a) gain 2", "| is missing"},
        {"(save a | gain 2)", "save FILE`\n    (save a | gain 2)\n              ^^^^"},
        {"dark \"open", "not closed"},
        {"gain 1e999", "'1e999'"},
    };
    for (int i = 0; i < RP_COUNT(cases); i++) {
        rp_script *pipeline;
        rp_error error;
        assert_int_equal(rp_script_parse(cases[i][0], &pipeline, &error), RP_ERROR_INVALID);
        assert_contains(error.message, cases[i][1]);
    }
}

static void random_text_is_parsed_or_refused(void **state) {
    (void)state;
    static const char *const pieces[] = {"gain", "dark", "only", "value", " ", " ", "|",    "\n", "\"",
                                         "=",    "@",    ",",    "#",     "1", "é", "\x80", "(",  ")"};
    unsigned seed = 1;
    int parsed = 0;
    for (int round = 0; round < 20000; round++) {
        rp_error text = {"dark "}, error;
        for (int i = rand_r(&seed) % 12; i > 0; i--)
            rp_error_append(&text, "%s", pieces[rand_r(&seed) % RP_COUNT(pieces)]);
        rp_script *pipeline = NULL;
        if (rp_script_parse(text.message, &pipeline, &error) == RP_OK)
            parsed++;
        else
            assert_contains(error.message, "^");
        rp_script_free(pipeline);
    }
    assert_in_range(parsed, 1000, 19000);
}

static void assert_passes(const char *text, const char *expected) {
    planned made = {0};
    assert_ok(plan_for(&made, text, &(rp_layout)MOSAIC, 1, 3), &made.error);
    rp_error titles = {""};
    for (int i = 0; i < made.plan->pass_count; i++)
        rp_error_append(&titles, "[%s]", made.plan->passes[i].title);
    assert_string_equal(titles.message, expected);
    free_planned(&made);
}

static void passes_end_only_where_they_must(void **state) {
    (void)state;
    assert_passes("", "[copy]");
    assert_passes("black 1 | demosaic | gray | save x | gain 2", "[black | demosaic | gray | save | gain]");
    assert_passes("black 1 | combine mean | gain 2", "[black | combine | gain]");
    assert_passes("demosaic | gain 2 | combine mean", "[demosaic | gain][combine]");
    assert_passes("combine mean | demosaic", "[combine][demosaic]");
    assert_passes("save x | demosaic", "[save][demosaic]");
    assert_passes("flip h | rotate 90 | gain 2 | combine mean", "[flip | rotate | gain | combine]");
    assert_passes("gain 2 | flip h | demosaic", "[gain][flip][demosaic]");
    assert_passes("average 2 | combine max | average 2", "[average][combine | average]");
    assert_passes("wb auto | demosaic best | gray", "[wb][wb][wb | demosaic][demosaic][demosaic | gray]");
    assert_passes("wb auto value@b=2,1,1 | demosaic", "[wb][wb][wb | demosaic]");
}

static void a_fork_repeats_cheap_steps_and_stores_the_others(void **state) {
    (void)state;
    assert_passes("demosaic | ( gamma 2 | save x ) | gray", "[demosaic | gamma | save][demosaic | gray]");
    assert_passes("average 2 | ( gain 2 | save x ) | black 1", "[average][gain | save][black]");
    assert_passes("combine max | ( save x ) | black 1", "[combine][save][black]");
    /* Images that a branch had to store are not computed again, but warps in a row still sample once. */
    assert_passes("gain 2 | ( blur 1 | save x ) | black 1", "[gain][blur][blur | save][black]");
    assert_passes("flip h | ( bin 2 | save x ) | flip v", "[flip][bin | save][flip | flip]");
}

static int blocks_for(const char *text) {
    planned made = {0};
    assert_ok(plan_for(&made, text, &(rp_layout)MONO, 1, 2), &made.error);
    const rp_plan *plan = made.plan;
    for (const rp_pass *pass = plan->passes; pass < plan->passes + plan->pass_count; pass++) {
        /* What a pass reads must be the last that was written to that memory. */
        for (int i = 0; pass->input >= plan->port_count && i < plan->scratch_count; i++) {
            const rp_scratch *read = &plan->scratch[pass->input - plan->port_count],
                             *other = &plan->scratch[i];
            assert_false(other > read && other->block == read->block &&
                         other->first_pass <= pass - plan->passes);
        }
    }
    int blocks = plan->block_count;
    free_planned(&made);
    return blocks;
}

static void scratch_is_shared_by_lifetime(void **state) {
    (void)state;
    assert_int_equal(blocks_for("gain 2"), 0);
    assert_int_equal(blocks_for("blur 1 | blur 2 | blur 3 | blur 4"), 3); /* as each joins its passes */
    assert_int_equal(blocks_for("blur 1 | ( blur 2 | blur 3 | save x ) | blur 4"), 3);
    assert_int_equal(blocks_for("blur 1 | ( blur 2 | save x ) | ( blur 3 | save y ) | blur 4"), 2);
}

static void assert_prints_as(const rp_script *script, const char *expected) {
    rp_text text = {0};
    rp_script_print(script, &text);
    assert_string_equal(text.length ? text.data : "", expected);
    free(text.data);
}

static void brackets_make_branches_only_where_a_stage_begins(void **state) {
    (void)state;
    static const char *const cases[][2] = {
        {"gain 2|(save a)|gain 3", "gain 2 | ( save a ) | gain 3"},
        {"(\n  gain 2 # note )\n  save a\n)\n(save b)", "( gain 2 | save a ) | ( save b )"},
        {"((save a)|gain 2|(save b))", "( ( save a ) | gain 2 | ( save b ) )"},
        {"(expr (v+1)*(v-1)|save a(1).png)", "( expr (v+1)*(v-1) | save a(1).png )"},
        {"(save \"a)\" only=b)", "( save a) only=b )"},
        {"save a) | expr (v)", "save a) | expr (v)"},
    };
    for (int i = 0; i < RP_COUNT(cases); i++) {
        rp_script *script;
        rp_error error;
        assert_ok(rp_script_parse(cases[i][0], &script, &error), &error);
        assert_prints_as(script, cases[i][1]);
        rp_script_free(script);
    }
}

static void a_stage_knows_what_comes_before_and_after_it(void **state) {
    (void)state;
    rp_script *script, part;
    rp_error error;
    assert_ok(rp_script_parse("gain 1 | (save a) | (gain 2 | gain 3 | (save b) | save c) | gain 4", &script,
                              &error),
              &error);
    rp_script_before(script, 3, &part);
    assert_prints_as(&part, "gain 1 | gain 2");
    rp_script_after(script, 3, &part);
    assert_prints_as(&part, "( save b ) | save c");
    assert_int_equal(part.stages[1].input, -1);
    rp_script_free(script);
}

static void cameras_that_a_kernel_leaves_out_are_copied_into_its_result(void **state) {
    (void)state;
    write_bytes("k.cu", "\n", 1);
    assert_passes("kernel k.cu", "[kernel][kernel][copy]");
    planned made = {0};
    assert_ok(plan_for(&made, "gain 0.5 | kernel k.cu only=b", &(rp_layout)MONO, 1, 2), &made.error);
    enum { GAIN, DESCRIBE, ADD_CAMERA, KERNEL, COPY, RESULT, PASSES };
    const rp_pass *passes = made.plan->passes;
    assert_int_equal(made.plan->pass_count, PASSES);
    assert_non_null(passes[KERNEL].user_source);
    assert_int_equal(passes[COPY].input, passes[GAIN].outputs[0]);
    assert_int_equal(passes[COPY].outputs[0], passes[KERNEL].outputs[0]);
    assert_int_equal(passes[COPY].entry_count, 1);
    assert_int_equal(passes[COPY].entries->camera, 0);
    assert_int_equal(passes[RESULT].input, passes[COPY].outputs[0]);
    const rp_camera_state *stored = made.plan->graph.nodes[passes[COPY].node].cameras;
    assert_int_equal(stored[0].stored, RP_F32);
    assert_int_equal(stored[1].stored, RP_U16);
    free_planned(&made);
}

static int64_t history_of(const char *text) {
    rp_script *script;
    rp_error error;
    assert_ok(rp_script_parse(text, &script, &error), &error);
    int64_t history = rp_stage_history(script->stages);
    rp_script_free(script);
    return history;
}

static void stages_say_how_much_history_they_need(void **state) {
    (void)state;
    assert_int_equal(history_of("gain 2"), 0);
    assert_int_equal(history_of("average 3 value@b=7 value@c=5"), 6);
    assert_int_equal(history_of("background value@a=0.5"), RP_ENDLESS);
    assert_int_equal(history_of("kernel k.cu"), RP_ENDLESS);
    assert_int_equal(history_of("kernel k.cu stateless=1"), 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(spellings_of_one_pipeline_agree),
        cmocka_unit_test(paths_and_camera_names_stay_as_typed),
        cmocka_unit_test(a_refusal_points_at_its_cause),
        cmocka_unit_test(random_text_is_parsed_or_refused),
        cmocka_unit_test(passes_end_only_where_they_must),
        cmocka_unit_test(a_fork_repeats_cheap_steps_and_stores_the_others),
        cmocka_unit_test(scratch_is_shared_by_lifetime),
        cmocka_unit_test(brackets_make_branches_only_where_a_stage_begins),
        cmocka_unit_test(a_stage_knows_what_comes_before_and_after_it),
        scratch_test(cameras_that_a_kernel_leaves_out_are_copied_into_its_result),
        cmocka_unit_test(stages_say_how_much_history_they_need),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
