/* Pipeline text, as people type it, and where passes end. */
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
    static const char *const pieces[] = {"gain", "dark", "only", "value", " ", " ", "|", "\n",
                                         "\"",   "=",    "@",    ",",     "#", "1", "é", "\x80"};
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
    assert_passes("wb auto | demosaic best | gray", "[wb][wb | demosaic][demosaic][demosaic | gray]");
}

static void cameras_that_a_kernel_leaves_out_are_copied_into_its_result(void **state) {
    (void)state;
    write_bytes("k.cu", "\n", 1);
    assert_passes("kernel k.cu", "[kernel][kernel][copy]");
    planned made = {0};
    assert_ok(plan_for(&made, "gain 0.5 | kernel k.cu only=b", &(rp_layout)MONO, 1, 2), &made.error);
    enum { GAIN, BRIEF, ADMIT, KERNEL, COPY, RESULT, PASSES };
    const rp_pass *passes = made.plan->passes;
    assert_int_equal(made.plan->pass_count, PASSES);
    assert_non_null(passes[KERNEL].user_source);
    assert_int_equal(passes[COPY].source, GAIN);
    assert_int_equal(passes[COPY].turn, passes[KERNEL].turn);
    assert_int_equal(passes[COPY].lane_count, 1);
    assert_int_equal(passes[COPY].lanes->camera, 0);
    assert_int_equal(passes[RESULT].source, COPY);
    assert_int_equal(made.plan->scratch[COPY].layouts[0].type, RP_F32);
    assert_int_equal(made.plan->scratch[COPY].layouts[1].type, RP_U16);
    free_planned(&made);
}

static int64_t reach_of(const char *text) {
    rp_script *script;
    rp_error error;
    assert_ok(rp_script_parse(text, &script, &error), &error);
    int64_t reach = rp_stage_reach(script->stages);
    rp_script_free(script);
    return reach;
}

static void stages_say_how_far_back_they_reach(void **state) {
    (void)state;
    assert_int_equal(reach_of("gain 2"), 0);
    assert_int_equal(reach_of("average 3 value@b=7 value@c=5"), 6);
    assert_int_equal(reach_of("background value@a=0.5"), RP_ENDLESS);
    static const struct {
        const char *code;
        int64_t reach;
    } kernels[] = {
        {"static __device__ int offset(int set) { static __shared__ int t[4]; static const int k = 1; }", 0},
        {"n = launch -> set;", RP_ENDLESS},
        {"__device__ int constant_sum;", RP_ENDLESS},
        {"__device__ const float *kept;", RP_ENDLESS},
        {"__managed__ int launches;", RP_ENDLESS},
        {"__global__ void rp_kernel() { static int launches = 0; }", RP_ENDLESS},
        {"#include <math.h>\n# include <stdint.h>\n#define N 4", 0},
        {"#include \"more.h\"", RP_ENDLESS},
        {"#include\"more.h\"", RP_ENDLESS},
        {"#include <math.h>\n#\tinclude  \"more.h\"", RP_ENDLESS},
        {"# /* ours */ include \\\n \"more.h\"", RP_ENDLESS},
        {"#define MORE \"more.h\"\n#include MORE", RP_ENDLESS},
    };
    for (int i = 0; i < RP_COUNT(kernels); i++) {
        write_bytes("k.cu", kernels[i].code, strlen(kernels[i].code));
        assert_int_equal(reach_of("kernel k.cu"), kernels[i].reach);
        assert_int_equal(reach_of("kernel k.cu scratch=1"), RP_ENDLESS);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(spellings_of_one_pipeline_agree),
        cmocka_unit_test(paths_and_camera_names_stay_as_typed),
        cmocka_unit_test(a_refusal_points_at_its_cause),
        cmocka_unit_test(random_text_is_parsed_or_refused),
        cmocka_unit_test(passes_end_only_where_they_must),
        scratch_test(cameras_that_a_kernel_leaves_out_are_copied_into_its_result),
        scratch_test(stages_say_how_far_back_they_reach),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
