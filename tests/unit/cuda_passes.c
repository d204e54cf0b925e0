/* Compiles every kind of pass: cuda_passes [ARCHITECTURE], where 87 is sm_87, and 90 the default. The
 * compiler refuses a kernel whose registers or shared memory a block of that GPU cannot have. */
#include "codecs/catalogue.h"
#include "codecs/shift.h"
#include "codecs/source.h"
#include "cuda/glue.h"
#include "cuda/user_code.h"
#include "cuda_nvrtc.h"
#include "plan_rig.h"

#include <string.h>

#define DEVELOP                                                                                              \
    "dark mono.pgm | flat mono.pgm | wb 1.9,1,1.4 | demosaic | ccm 1.6,-.4,-.2,-.3,1.5,-.2,0,-.5,1.5 | "     \
    "gamma srgb"
#define CAMERA_MATRIX "[5, 0, 3, 0, 5, 2, 0, 0, 1]\n"
#define USER_KERNEL                                                                                          \
    "__global__ void rp_kernel(unsigned short **in, unsigned short **out, const rp_launch *launch)"

static int architecture = 90;

static int set_up(void **state) {
    int status = enter_scratch(state);
    setenv("RIGPIPE_CACHE_DIR", "cache", 0);
    write_map("mono.pgm", 1, RP_U16);
    write_map("colour.ppm", 3, RP_U16);
    write_map("floats.raw", 1, RP_F32);
    write_map("positions.tif", 2, RP_F32);
    rp_error error;
    assert_ok(rp_write_image("ones.tif", &rp_format_tiff,
                             &(rp_image){{1, 1, 1, .type = RP_F32}, sizeof(float), &(float){1}},
                             &(rp_write_options){0}, &error),
              &error);
    static const char *const texts[][2] = {
        {"list.csv", "1,1\n"},
        {"curve.txt", "0\n1\n"},
        {"points.txt", "0,0\n5,9\n9,9\n"},
        {"colours.cube", "LUT_3D_SIZE 2\n0 0 0\n1 0 0\n0 1 0\n1 1 0\n0 0 1\n1 0 1\n0 1 1\n1 1 1\n"},
        {"lens.yaml", "K: " CAMERA_MATRIX "D: [0.1, 0, 0, 0]\n"},
        {"folds.yaml", "K: " CAMERA_MATRIX "D: [-90, 0, 0, 0]\n"},
        {"large.yaml", "K: [9e4, 0, 9e4, 0, 9e4, 2, 0, 0, 1]\nD: [0.1, 0, 0, 0]\n"},
        {"stereo.yaml", "M1: " CAMERA_MATRIX "D1: [0, 0, 0, 0, 0]\nM2: " CAMERA_MATRIX "D2: [0, 0, 0, 0, 0]\n"
                        "R: [1, 0, 0, 0, 1, 0, 0, 0, 1]\nT: [-1, 0, 0]\n"},
        {"append.cu", USER_KERNEL "{ rp_append(launch, 0, {rp_row(in[0], launch->info[0], 1)[0]}); }"},
        {"dynamic.cu", "__global__ void child(void *memory) { free(memory); }\n" USER_KERNEL
                       "{ child<<<1, 1, 0, cudaStreamTailLaunch>>>(malloc(9)); }"},
        {"rig.yaml", "a:\n K: " CAMERA_MATRIX " D: []\n R: [0, 0, 0]\n t: [0, 0, 0]\n"
                     "b:\n K: " CAMERA_MATRIX " D: []\n R: [0, 1, 0]\n t: [1, 0, 0]\n model: fisheye\n"},
        {"plane.txt", "1 0 0\n0 1 0\n0.01 0 1\n"},
    };
    for (int i = 0; i < RP_COUNT(texts); i++)
        write_bytes(texts[i][0], texts[i][1], strlen(texts[i][1]));
    return status;
}

typedef struct kind {
    const char *pipeline;
    rp_layout layouts[4];
    int cameras;
    rp_type result_type;
} kind;

/* Stands in for the engine's, before stages that keep the frames' shape. */
static int give_blank_frames(const rp_plan_request *request, int position, rp_image *results,
                             rp_error *error) {
    (void)position;
    for (int camera = 0; camera < request->camera_count; camera++) {
        rp_layout floats = request->layouts[camera];
        floats.type = RP_F32;
        RP_TRY(rp_image_allocate(&results[camera], &floats, error));
    }
    return RP_OK;
}

static void plan_kind(const kind *wanted, planned *made) {
    *made = (planned){.result_type = wanted->result_type,
                      .dry_run = strstr(wanted->pipeline, "hdr") ? give_blank_frames : NULL};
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

static void compile_own(const rp_nvrtc *nvrtc, const char *source) {
    assert_non_null(source);
    rp_code code = compile(nvrtc, source, architecture);
    assert_memory_equal(code.bytes, "\177ELF", 4);
    assert_non_null(memmem(code.bytes, code.size, RP_KERNEL_NAME, sizeof RP_KERNEL_NAME));
    free(code.bytes);
}

static void compile_users(const rp_nvrtc *nvrtc, const rp_pass *pass, const char *source) {
    rp_code code, guards;
    rp_error error;
    assert_ok(rp_compile_user_kernel(nvrtc, pass, source, architecture, NULL, &code, &guards, &error),
              &error);
    if (rp_user_settings(pass)->dynamic) {
        /* The link needs a guard for each call, by whatever name this NVRTC makes it. */
        static const char *const names[] = {"rp_guarded_malloc", "rp_guarded___cudaCDP2GetParameterBufferV2",
                                            "rp_guarded___cudaCDP2LaunchDeviceV2"};
        for (int i = 0; i < RP_COUNT(names); i++) {
            assert_contains(code.bytes, names[i]);
            assert_contains(guards.bytes, names[i]);
        }
    } else {
        assert_memory_equal(code.bytes, "\177ELF", 4);
    }
    free(code.bytes);
    free(guards.bytes);
}

/* `seen` gains its operations. */
static void compile_pass(const rp_nvrtc *nvrtc, const rp_pass *pass, bool *seen) {
    char *source = pass->user_source ? rp_user_source(pass) : rp_glue_source(pass);
    if (pass->user_source)
        compile_users(nvrtc, pass, source);
    else
        compile_own(nvrtc, source);
    free(source);
    for (const rp_chain *chain = pass->chains; chain < pass->chains + pass->chain_count; chain++)
        for (const rp_step *step = chain->steps; step < chain->steps + chain->count; step++)
            if (step->operation != RP_STORE)
                seen[step->operation] = true;
}

/* Some stages have no operation of their own, but plan those of others. */
static void note_borrowing_stages(const rp_script *pipeline, bool *seen) {
    for (const rp_invocation *use = pipeline->stages; use < pipeline->stages + pipeline->count; use++)
        seen[use->stage] |= rp_has_shape(use->stage, RP_SHAPE(OUTPUT) | RP_SHAPE(PARTS));
}

static void every_kind_of_pass_compiles(void **state) {
    (void)state;
    static const kind kinds[] = {
        {"", {MONO, COLOUR, LAYOUT(5, RP_F32, RP_BAYER_NONE), LAYOUT(16, RP_U16, RP_BAYER_NONE)}, 4, RP_U8},
        {"dark mono.pgm | flat mono.pgm", {MOSAIC}, 8, RP_U16},
        {DEVELOP, {MOSAIC}, 8, RP_U8},
        {DEVELOP, {MOSAIC, MONO, LAYOUT(1, RP_F32, RP_BAYER_GBRG)}, 3, RP_U16},
        {"flat floats.raw | black 1,2,3,4 | demosaic bilinear | dark colour.ppm | save x depth=f32 | gray | "
         "gain 2 | gamma 0.3 | levels",
         {MOSAIC},
         2,
         RP_U8},
        {"combine median", {MONO}, 8, RP_U16},
        {"dark mono.pgm | gain 2 only=a | combine sigma | gamma 2.2", {MOSAIC}, 5, RP_F32},
        {"combine mean | gray", {COLOUR}, 4, RP_U8},
        {"combine min", {MONO}, 1, RP_U16},
        {"combine max", {MONO}, 32, RP_U8},
        {"combine sum", {COLOUR}, 11, RP_U8},
        {"combine sigma", {MONO}, RP_MAX_CAMERAS, RP_U16},
        {"defects list.csv only=a | wb auto | demosaic best", {MOSAIC, COLOUR}, 2, RP_U16},
        {"defects | threshold 9 | median 5", {MOSAIC, MONO}, 2, RP_U16},
        {"median 5 | gamma srgb", {MONO, LAYOUT(5, RP_U16, RP_BAYER_NONE)}, 2, RP_U8},
        {"median 3", {LAYOUT(16, RP_U16, RP_BAYER_NONE)}, 1, RP_U16},
        {"mask mono.pgm | lut curve.txt value@b=points.txt | colormap jet | lut colours.cube",
         {MONO, COLOUR},
         2,
         RP_U8},
        {"blur 1 | sharpen 1 | bin 2", {MONO, COLOUR}, 2, RP_U16},
        {"rotate 90 | crop 0,0,2,2 | average 3 | background 0.1", {MOSAIC, COLOUR}, 2, RP_F32},
        {"undistort lens.yaml model=fisheye model@b=pinhole | warp plane.txt | remap positions.tif only=a",
         {MONO, LAYOUT(3, RP_F32, RP_BAYER_NONE)},
         2,
         RP_U16},
        {"warp plane.txt only=a | hdr 1,4 | expr x*sin(v)", {COLOUR}, 2, RP_F32},
        {"blend", {COLOUR}, 9, RP_U8},
        {"flat mono.pgm | hdr 1,4", {MONO}, 2, RP_F32},
        {"levels to=255 only=a | blend | gamma 2", {MONO}, 2, 0},
        {"levels to=255 only=a | combine median | mask mono.pgm | save x.tif", {MONO}, 3, RP_U8},
        {"grid | gamma srgb", {MONO, COLOUR}, 2, RP_U8},
        {"stats bins=8 | normalize | normalize low=1 | spots threshold=1 min_area=2", {MONO}, 2, RP_U16},
        {"gain 2 | stats | spots threshold=1", {MONO}, 2, RP_U16},
        {"kernel append.cu columns=x:i32 only=b | kernel dynamic.cu dynamic=1", {MONO}, 2, RP_U16},
        {"flip h | resize 3x2 | rectify stereo.yaml entry=1 entry@b=2 frames=input", {MONO}, 2, RP_U16},
        {"rectify stereo.yaml entry=1 entry@b=2 frames=input | disparity | depth | cloud x.ply",
         {MONO},
         2,
         0},
        {"undistort folds.yaml model=fisheye model@b=pinhole", {MONO}, 2, RP_U16},
        {"undistort large.yaml model=fisheye model@b=pinhole", {MONO}, 2, RP_U16},
        {"demosaic | gamma srgb | ( save x depth=8 only=a ) | expr v/exposure*iso", {MOSAIC}, 2, RP_U8},
        {"gain 2", {{6, 4, 1, RP_U16, .coding = RP_MIPI10, .white = 1023}, MONO}, 2, RP_U16},
        {"demosaic | resize 3x2 | resize 4x4 fit=pad | tensor", {MOSAIC}, 2, 0},
        {"resize 9x9 method=nearest", {MONO, COLOUR}, 2, RP_U16},
        {"radiance | reflectance ones.tif box=0,0,1,1 albedo=0.5", {MONO}, 1, RP_F32},
        {"develop",
         {{6, 4, 1, RP_U16, RP_BAYER_RGGB, .white = 4095, .stated = RP_BLACK | RP_SHADING | RP_GAINS}},
         1,
         RP_U8},
        {"denoise 9 | develop", {MOSAIC, COLOUR}, 2, RP_U8},
        {"register", {MOSAIC, COLOUR}, 2, RP_F32},
        {"project rig.yaml size=8x4 | balance | blend width=2", {COLOUR}, 2, RP_U8},
        {"spots threshold=1 max_area=9 | triangulate rig.yaml", {MONO}, 2, RP_U16},
        {"bands", {MONO}, 5, RP_U16},
        {"math {a}/{c} range=0,2", {MONO}, 3, RP_U16},
    };
    rp_nvrtc nvrtc = need_nvrtc();
    print_message("NVRTC %d.%d, sm_%d\n", nvrtc.major, nvrtc.minor, architecture);
    bool seen[RP_OP_COUNT] = {0};
    for (const kind *wanted = kinds; wanted < kinds + RP_COUNT(kinds); wanted++) {
        planned made;
        plan_kind(wanted, &made);
        for (int i = 0; i < made.plan->pass_count; i++)
            compile_pass(&nvrtc, &made.plan->passes[i], seen);
        note_borrowing_stages(made.pipeline, seen);
        free_planned(&made);
    }
    compile_own(&nvrtc, rp_repacking_source);
    /* What ends a run is the host's work. */
    for (int i = 0; i < RP_OP_COUNT; i++)
        if (!seen[i] && !rp_has_shape(i, RP_SHAPE(END)) && i != RP_OP_decode)
            fail_msg("no pass above has %s; add it to a pipeline", rp_stage_entries[i].name);
}

/* With the shared memory of the smallest GPU. */
static void every_kind_of_joined_kernel_compiles(void **state) {
    (void)state;
    static const kind kinds[] = {
        {"demosaic | sharpen 1", {MOSAIC}, 2, RP_U8},
        {"median 3", {MOSAIC}, 2, RP_U16},
        {"gain 2 | resize 3x2", {MONO}, 2, RP_F32},
        {"demosaic | warp plane.txt", {MOSAIC}, 2, RP_U8},
    };
    rp_nvrtc nvrtc = need_nvrtc();
    for (const kind *wanted = kinds; wanted < kinds + RP_COUNT(kinds); wanted++) {
        planned made;
        rp_joining joining;
        plan_kind(wanted, &made);
        assert_true(rp_find_joining(made.plan->passes, made.plan->pass_count, 64 << 10, &joining));
        char *source = rp_joined_source(&joining);
        compile_own(&nvrtc, source);
        free(source);
        free_planned(&made);
    }
}

static void compile_codec(const rp_nvrtc *nvrtc, const rp_device_codec *codec) {
    char *source = rp_codec_source(codec);
    assert_non_null(source);
    rp_code code = compile(nvrtc, source, architecture);
    for (const rp_codec_kernel *kernel = codec->kernels; kernel->name; kernel++)
        assert_non_null(memmem(code.bytes, code.size, kernel->name, strlen(kernel->name) + 1));
    free(code.bytes);
    free(source);
}

static void every_codec_compiles(void **state) {
    (void)state;
    rp_nvrtc nvrtc = need_nvrtc();
    compile_codec(&nvrtc, &rp_shifter);
    for (const rp_decoder *row = rp_decoders; row->format; row++)
        compile_codec(&nvrtc, row->codec);
    for (const rp_encoder *row = rp_encoders; row->format; row++)
        compile_codec(&nvrtc, row->codec);
}

static void values_sizes_and_names_are_not_compiled_in(void **state) {
    (void)state;
    kind first = {"gain 2 | wb 1,2,3 | save here", {MOSAIC}, 2, RP_U8};
    kind second = {"gain 3 value@c=7 | wb 3,2,1 | save \"*/ #error\"", {MOSAIC, MOSAIC}, 5, RP_U8};
    second.layouts[1].width = 999;
    char *sources[] = {source_of(&first), source_of(&second)};
    assert_string_equal(sources[0], sources[1]);
    free(sources[0]);
    free(sources[1]);
}

int main(int count, char **arguments) {
    if (count > 1)
        architecture = (int)strtol(arguments[1], NULL, 10);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_kind_of_pass_compiles),
        cmocka_unit_test(every_kind_of_joined_kernel_compiles),
        cmocka_unit_test(every_codec_compiles),
        cmocka_unit_test(values_sizes_and_names_are_not_compiled_in),
    };
    return cmocka_run_group_tests(tests, set_up, leave_scratch);
}
