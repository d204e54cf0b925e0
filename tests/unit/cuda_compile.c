/* NVRTC needs no GPU, so every kind of pass is compiled wherever the tests run. */
#include "cuda/compile.h"
#include "cuda/glue.h"
#include "plan_rig.h"

#include <glob.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define DEVELOP                                                                                              \
    "dark mono.pgm | flat mono.pgm | wb 1.9,1,1.4 | demosaic | ccm 1.6,-.4,-.2,-.3,1.5,-.2,0,-.5,1.5 | "     \
    "gamma srgb"

static rp_nvrtc nvrtc;

static int set_up(void **state) {
    int status = enter_scratch(state);
    setenv("RIGPIPE_CACHE_DIR", "cache", 1);
    write_map("mono.pgm", 1, RP_U16);
    write_map("colour.ppm", 3, RP_U16);
    write_map("floats.raw", 1, RP_F32);
    write_map("positions.tif", 2, RP_F32);
    static const char *const texts[][2] = {
        {"list.csv", "1,1\n"},
        {"curve.txt", "0\n1\n"},
        {"points.txt", "0,0\n5,9\n9,9\n"},
        {"colours.cube", "LUT_3D_SIZE 2\n0 0 0\n1 0 0\n0 1 0\n1 1 0\n0 0 1\n1 0 1\n0 1 1\n1 1 1\n"},
        {"lens.yaml", "K: [5, 0, 3, 0, 5, 2, 0, 0, 1]\nD: [0.1, 0, 0, 0]\n"},
        {"user.cu", ""},
        {"plane.txt", "1 0 0\n0 1 0\n0.01 0 1\n"},
    };
    for (int i = 0; i < RP_COUNT(texts); i++)
        write_bytes(texts[i][0], texts[i][1], strlen(texts[i][1]));
    return status;
}

static void need_nvrtc(void) {
    rp_error error;
    if (rp_nvrtc_load(99, &nvrtc, &error) != RP_OK) {
        print_message("%s\n", error.message);
        skip();
    }
}

typedef struct kind {
    const char *pipeline;
    rp_layout layouts[4];
    int cameras;
    rp_type result_type;
    int architecture;
} kind;

static void plan_kind(const kind *wanted, planned *made) {
    *made = (planned){.result_type = wanted->result_type};
    assert_ok(rp_options_set(&made->options, "size", "6x4", &made->error), &made->error);
    assert_ok(rp_options_set(&made->options, "pixel-format", "f32le", &made->error), &made->error);
    int layout_count = 1;
    while (layout_count < 4 && wanted->layouts[layout_count].width)
        layout_count++;
    assert_ok(plan_for(made, wanted->pipeline, wanted->layouts, layout_count, wanted->cameras), &made->error);
}

static char *source_of(const kind *wanted) {
    planned made;
    plan_kind(wanted, &made);
    char *source = rp_glue_source(made.plan->passes);
    assert_non_null(source);
    free_planned(&made);
    return source;
}

static rp_code compile(const char *source, int architecture) {
    rp_code code;
    rp_error error;
    assert_ok(rp_compile(&nvrtc, source, architecture, NULL, &code, &error), &error);
    return code;
}

static void compile_pass(const rp_pass *pass, int architecture, bool *seen) {
    char *source = rp_glue_source(pass);
    assert_non_null(source);
    rp_code code = compile(source, architecture);
    assert_memory_equal(code.bytes, "\177ELF", 4);
    assert_non_null(memmem(code.bytes, code.size, RP_KERNEL_NAME, sizeof RP_KERNEL_NAME));
    free(code.bytes);
    free(source);
    for (const rp_chain *chain = pass->chains; chain < pass->chains + pass->chain_count; chain++)
        for (const rp_step *step = chain->steps; step < chain->steps + chain->count; step++)
            if (step->operation != RP_STORE)
                seen[step->operation] = true;
}

static void every_kind_of_pass_compiles(void **state) {
    (void)state;
    static const kind kinds[] = {
        {"",
         {MONO, COLOUR, LAYOUT(5, RP_F32, RP_BAYER_NONE), LAYOUT(16, RP_U16, RP_BAYER_NONE)},
         4,
         RP_U8,
         90},
        {"dark mono.pgm | flat mono.pgm", {MOSAIC}, 8, RP_U16, 90},
        {DEVELOP, {MOSAIC}, 8, RP_U8, 90},
        {DEVELOP, {MOSAIC, MONO, LAYOUT(1, RP_F32, RP_BAYER_GBRG)}, 3, RP_U16, 75},
        {"flat floats.raw | black 1,2,3,4 | demosaic bilinear | dark colour.ppm | save x depth=f32 | gray | "
         "gain 2 | gamma 0.3 | levels",
         {MOSAIC},
         2,
         RP_U8,
         87},
        {"combine median", {MONO}, 8, RP_U16, 90},
        {"dark mono.pgm | gain 2 only=a | combine sigma | gamma 2.2", {MOSAIC}, 5, RP_F32, 87},
        {"combine mean | gray", {COLOUR}, 4, RP_U8, 75},
        {"combine min", {MONO}, 1, RP_U16, 90},
        {"combine max", {MONO}, 32, RP_U8, 90},
        {"combine sum", {COLOUR}, 11, RP_U8, 90},
        {"combine sigma", {MONO}, RP_MAX_CAMERAS, RP_U16, 90},
        {"defects list.csv only=a | wb auto | demosaic best", {MOSAIC, COLOUR}, 2, RP_U16, 90},
        {"defects | threshold 9 | median 5", {MOSAIC, MONO}, 2, RP_U16, 87},
        {"median 5 | gamma srgb", {MONO, LAYOUT(5, RP_U16, RP_BAYER_NONE)}, 2, RP_U8, 75},
        {"median 3", {LAYOUT(16, RP_U16, RP_BAYER_NONE)}, 1, RP_U16, 75},
        {"mask mono.pgm | lut curve.txt value@b=points.txt | colormap jet | lut colours.cube",
         {MONO, COLOUR},
         2,
         RP_U8,
         90},
        {"blur 1 | sharpen 1 | bin 2", {MONO, COLOUR}, 2, RP_U16, 90},
        {"rotate 90 | crop 0,0,2,2 | average 3 | background 0.1", {MOSAIC, COLOUR}, 2, RP_F32, 87},
        {"undistort lens.yaml model=fisheye model@b=pinhole | warp plane.txt | remap positions.tif only=a",
         {MONO, LAYOUT(3, RP_F32, RP_BAYER_NONE)},
         2,
         RP_U16,
         90},
        {"warp plane.txt only=a | hdr 1,4 | expr x*sin(v)", {COLOUR}, 2, RP_F32, 75},
        {"blend", {COLOUR}, 9, RP_U8, 90},
        {"grid | gamma srgb", {MONO, COLOUR}, 2, RP_U8, 90},
        {"stats bins=8 | normalize | normalize low=1 | spots threshold=1 min_area=2", {MONO}, 2, RP_U16, 90},
        {"gain 2 | stats | spots threshold=1", {MONO}, 2, RP_U16, 75},
        {"kernel user.cu columns=x:i32 only=b", {MONO}, 2, RP_U16, 87},
        {"bands", {MONO}, 5, RP_U16, 90},
        {"math {a}/{c} range=0,2", {MONO}, 3, RP_U16, 90},
    };
    need_nvrtc();
    bool seen[RP_OP_COUNT] = {0};
    for (const kind *wanted = kinds; wanted < kinds + RP_COUNT(kinds); wanted++) {
        planned made;
        plan_kind(wanted, &made);
        for (int i = 0; i < made.plan->pass_count; i++)
            if (!made.plan->passes[i].user_source)
                compile_pass(&made.plan->passes[i], wanted->architecture, seen);
        free_planned(&made);
    }
    free(compile(rp_repacking_source, 75).bytes);
    for (int i = 0; i < RP_OP_COUNT; i++)
        if (!seen[i] && !rp_has_shape(i, RP_SHAPE(OUTPUT) | RP_SHAPE(PARTS) | RP_SHAPE(END) | RP_SHAPE(USER)))
            fail_msg("no pass above has the operation %s", rp_stage_entries[i].name);
}

static void values_sizes_and_names_are_not_compiled_in(void **state) {
    (void)state;
    kind first = {"gain 2 | wb 1,2,3 | save here", {MOSAIC}, 2, RP_U8, 90};
    kind second = {"gain 3 value@c=7 | wb 3,2,1 | save \"*/ #error\"", {MOSAIC, MOSAIC}, 5, RP_U8, 90};
    second.layouts[1].width = 999;
    char *sources[] = {source_of(&first), source_of(&second)};
    assert_string_equal(sources[0], sources[1]);
    free(sources[0]);
    free(sources[1]);
}

static const char TINY[] = "extern \"C\" __global__ void tiny(int *out) { *out = 1; }";

static void a_gpu_newer_than_nvrtc_gets_ptx_and_an_older_one_is_refused(void **state) {
    (void)state;
    need_nvrtc();
    rp_code code = compile(TINY, 990);
    assert_contains(code.bytes, ".entry tiny");
    free(code.bytes);
    rp_error error;
    assert_int_equal(rp_check_architecture(&nvrtc, 20, &error), RP_ERROR_DEVICE);
    assert_contains(error.message, "sm_20");
}

static int refuse_to_compile(void *program, int option_count, const char *const *options) {
    (void)program, (void)option_count, (void)options;
    return 6;
}

static void the_cache_serves_only_whole_entries_for_the_same_key(void **state) {
    (void)state;
    need_nvrtc();
    rp_code first = compile(TINY, 90), again;
    rp_nvrtc broken = nvrtc;
    broken.nvrtcCompileProgram = refuse_to_compile;
    rp_error error;
    assert_ok(rp_compile(&broken, TINY, 90, NULL, &again, &error), &error);
    assert_int_equal(again.size, first.size);
    assert_memory_equal(again.bytes, first.bytes, first.size);
    free(again.bytes);
    assert_int_equal(rp_compile(&broken, TINY, 87, NULL, &again, &error), RP_ERROR_DEVICE);

    glob_t entries;
    assert_int_equal(glob("cache/*", 0, NULL, &entries), 0);
    assert_int_equal(entries.gl_pathc, 1);
    for (int truncated = 0; truncated < 2; truncated++) {
        FILE *entry = fopen(entries.gl_pathv[0], "r+b");
        assert_non_null(entry);
        assert_true(truncated ? ftruncate(fileno(entry), 100) == 0 : fputc('x', entry) == 'x');
        fclose(entry);
        assert_int_equal(rp_compile(&broken, TINY, 90, NULL, &again, &error), RP_ERROR_DEVICE);
        free(compile(TINY, 90).bytes);
    }
    globfree(&entries);
    free(first.bytes);
}

static void keep_note(void *user, int level, const char *message) {
    (void)level;
    rp_error_set(user, "%s", message);
}

static void an_unwritable_cache_is_only_a_note(void **state) {
    (void)state;
    need_nvrtc();
    write_bytes("cache", "", 0);
    rp_code code;
    rp_error error, note = {""};
    assert_ok(rp_compile(&nvrtc, TINY, 90, &(rp_log){keep_note, &note}, &code, &error), &error);
    assert_contains(note.message, "RIGPIPE_CACHE_DIR");
    free(code.bytes);
}

#define compile_test(function) cmocka_unit_test_setup_teardown(function, set_up, leave_scratch)

int main(void) {
    const struct CMUnitTest tests[] = {
        compile_test(every_kind_of_pass_compiles),
        compile_test(values_sizes_and_names_are_not_compiled_in),
        compile_test(a_gpu_newer_than_nvrtc_gets_ptx_and_an_older_one_is_refused),
        compile_test(the_cache_serves_only_whole_entries_for_the_same_key),
        compile_test(an_unwritable_cache_is_only_a_note),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
