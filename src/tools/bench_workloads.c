#include "tools/bench_workloads.h"

#include "core/text.h"
#include "sinks/make.h"

#include <stdio.h>
#include <string.h>

/* clang-format off */
#define LARGE_OF(bayer, channels, map_type) {bayer, channels, map_type, .kinds = {{8, 4096, 3000}}}
#define LARGE LARGE_OF(RP_BAYER_RGGB, 1, RP_U16)
#define LARGE_MONO LARGE_OF(RP_BAYER_NONE, 1, RP_U16)
#define LARGE_STATING(steps) {RP_BAYER_RGGB, 1, RP_U16, {{8, 4096, 3000}}, .stated = RP_BLACK | RP_GAINS | RP_MATRIX | (steps)}
#define MIXED {RP_BAYER_RGGB, 1, RP_U16, .kinds = {{5, 2064, 1544}, {1, 160, 120}, {2, 4095, 2999}}}
#define SMALL {RP_BAYER_RGGB, 1, RP_U16, .kinds = {{64, 640, 512}}}
#define STEREO {RP_BAYER_NONE, 1, RP_U16, .kinds = {{2, 1920, 1080}}}
/* clang-format on */
#define CALIBRATE "dark \"@/{cam}-dark.npy\" | flat \"@/{cam}-flat.npy\""
#define CCM "ccm 1.6,-0.4,-0.2,-0.3,1.5,-0.2,0,-0.5,1.5"
#define DEVELOP CALIBRATE "| wb 1.9,1,1.4 | demosaic | " CCM " | gamma srgb"
#define COLOURS "black 64 | wb 1.9,1,1.4 | demosaic | "
#define SPOTS "spots threshold=1000"
#define EXPR "expr \"clip((v-64)*1.5, 0, white)\""
#define TENSOR "tensor mean=0.485,0.456,0.406 std=0.229,0.224,0.225"
#define NEAR "({cam0}+{cam1}+{cam2}+{cam3})"
#define FAR "({cam4}+{cam5}+{cam6}+{cam7})"
#define MATH "math (" NEAR "-" FAR ")/(" NEAR "+" FAR ") range=-1,1"

static const rp_workload jobs[] = {
    {"calibrate-large", LARGE, CALIBRATE, .result = RP_U16},
    {"develop-large", LARGE, DEVELOP, .result = RP_U8},
    {"develop-changing-large", LARGE, DEVELOP, RP_U8, .manner = RP_BENCH_CHANGING},
    {"develop-typed-large", LARGE, COLOURS CCM " | gamma srgb", .result = RP_U8},
    {"develop-tags-large", LARGE_STATING(0), "develop", RP_U8, .manner = RP_BENCH_TAGGED},
    {"develop-shading-large", LARGE_STATING(RP_SHADING), "develop", RP_U8, .manner = RP_BENCH_TAGGED},
    {"calibrate-float-large", LARGE_OF(RP_BAYER_RGGB, 1, RP_F32), CALIBRATE, .result = RP_U16},
    {"develop-mixed", MIXED, DEVELOP, .result = RP_U8},
    {"median-large", LARGE, "combine median", .result = RP_U16},
    {"calibrate-small", SMALL, CALIBRATE, .result = RP_U16},
    {"develop-small", SMALL, DEVELOP, .result = RP_U8},
    {"undistort-large", LARGE_MONO, "undistort", .result = RP_U16},
    {"develop-undistort-large", LARGE, DEVELOP "| undistort", .result = RP_U8},
    {"best-large", LARGE, "demosaic best", .result = RP_U16},
    {"expr-large", LARGE_MONO, EXPR, .result = RP_U16},
    {"math-large", LARGE_MONO, MATH, .result = RP_U16},
    {"stats-large", LARGE_MONO, .stages = "stats"},
    {"normalize-large", LARGE_MONO, "normalize", .result = RP_U16},
    {"spots-large", LARGE_MONO, .stages = SPOTS},
    {"tensor-large", LARGE, .stages = "demosaic | resize 640x640 fit=pad fill=1831 | " TENSOR},
    {"picture-large", LARGE, COLOURS "gamma srgb", .result = RP_U8},
    {"picture-auto-large", LARGE, "black 64 | wb auto | demosaic | gamma srgb", .result = RP_U8},
    {"picture-sharpen-large", LARGE, COLOURS "gamma srgb | sharpen 0.5", .result = RP_U8},
    {"picture-resize-large", LARGE, COLOURS "gamma srgb | resize 1024x750", .result = RP_U8},
    {"picture-undistort-large", LARGE, COLOURS "undistort | gamma srgb", .result = RP_U8},
    {"picture-blur-large", LARGE, COLOURS "blur 3", .result = RP_U8},
    {"picture-median-large", LARGE, COLOURS "median 5", .result = RP_U8},
    {"picture-all-large", LARGE,
     "black 64 | defects | wb auto | demosaic | undistort | gamma srgb | sharpen 0.5", .result = RP_U8},
    {"disparity-mono", STEREO, .stages = "disparity"},
    {"stream-large", LARGE, CALIBRATE, RP_U16, .manner = RP_BENCH_STREAMING},
};

#define FRAME_KINDS "mono|mosaic|rgb"
static const struct {
    const char *name;
    rp_bench_shape shape;
} frame_kinds[] = {{"mono", LARGE_MONO}, {"mosaic", LARGE}, {"rgb", LARGE_OF(RP_BAYER_NONE, 3, RP_U16)}};
enum { MONO = 1, MOSAIC = 2, RGB = 4, ANY = 7, PLAIN = MONO | RGB };

/* Each stage at a usual setting, and the frames that it takes. A test holds this against the registry. */
static const struct {
    const char *text;
    unsigned kinds;
} stages[] = {
    {"black 64", ANY},
    {"dark \"@/{cam}-dark.npy\"", ANY},
    {"flat \"@/{cam}-flat.npy\"", ANY},
    {"gain 1.5", ANY},
    {"radiance", MONO},
    {"wb auto", MOSAIC | RGB},
    {"demosaic", MOSAIC},
    {CCM, RGB},
    {"gray", RGB},
    {"gamma srgb", ANY},
    {"develop", MOSAIC | RGB},
    {"levels black=64 white=3000", ANY},
    {"lut \"@/curve.txt\"", ANY},
    {"colormap viridis", MONO},
    {"threshold 2000", ANY},
    {"mask \"@/{cam}-flat.npy\"", ANY},
    {EXPR, ANY},
    {"defects", ANY},
    {"blur 3", ANY},
    {"median 3", ANY},
    {"denoise 200", ANY},
    {"sharpen 0.5", ANY},
    {"crop 8,8,2048,1500", ANY},
    {"flip h", ANY},
    {"rotate 90", ANY},
    {"bin 2", ANY},
    {"resize 1920x1080", PLAIN},
    {"undistort", PLAIN},
    {"rectify", PLAIN},
    {"project \"@/rig.yaml\" size=4096x2048", PLAIN},
    {"warp \"@/homography.txt\"", PLAIN},
    {"remap \"@/positions.npy\"", PLAIN},
    {"register", MONO | MOSAIC},
    {"combine mean", ANY},
    {"hdr 1,2,4,8,16,32,64,128", ANY},
    {"blend", ANY},
    {"grid", ANY},
    {"bands", MONO},
    {MATH, ANY},
    {"average 8", ANY},
    {"background 0.05", ANY},
    {"normalize", ANY},
    {"balance", PLAIN},
    {"stats", ANY},
    {SPOTS, MONO},
    {TENSOR, RGB},
    {"save unused/{cam}.tif", ANY},
};
_Static_assert(RP_COUNT(jobs) + 3 * RP_COUNT(stages) <= RP_MAX_WORKLOADS, "there is room for all");

static int name_length(const char *stage) {
    return (int)strcspn(stage, " ");
}

static int list_all(rp_workload *all) {
    int count = RP_COUNT(jobs);
    memcpy(all, jobs, sizeof jobs);
    for (int i = 0; i < RP_COUNT(stages); i++) {
        for (int kind = 0; kind < RP_COUNT(frame_kinds); kind++) {
            if (!(stages[i].kinds >> kind & 1))
                continue;
            all[count] = (rp_workload){.shape = frame_kinds[kind].shape, .stages = stages[i].text};
            snprintf(all[count++].name, sizeof all->name, "%.*s-%s", name_length(stages[i].text),
                     stages[i].text, frame_kinds[kind].name);
        }
    }
    return count;
}

/* A stage's name stands for that stage on each kind of frames. */
static bool is_named(const rp_workload *all, int index, const char *word) {
    size_t length = name_length(all[index].stages);
    return strcmp(word, all[index].name) == 0 ||
           (index >= RP_COUNT(jobs) && strlen(word) == length && strncmp(word, all[index].name, length) == 0);
}

static int refuse_word(const rp_workload *all, int count, const char *word, rp_error *error) {
    rp_error_set(error, "unknown workload '%s'; there are:", word);
    for (int i = 0; i < count; i++)
        rp_error_append(error, " %s", all[i].name);
    return RP_ERROR_INVALID;
}

static int choose_standard(const char *const *words, int word_count, rp_workload *all, rp_error *error) {
    int count = list_all(all), kept = 0;
    bool is_chosen[RP_MAX_WORKLOADS] = {0};
    for (int word = 0; word < word_count; word++) {
        bool is_known = false;
        for (int i = 0; i < count; i++)
            if (is_named(all, i, words[word]))
                is_chosen[i] = is_known = true;
        if (!is_known)
            return refuse_word(all, count, words[word], error);
    }
    for (int i = 0; i < count; i++)
        if (is_chosen[i] || !word_count)
            all[kept++] = all[i];
    return kept;
}

static int choose_users(const char *pipeline, const char *const *words, int word_count, rp_workload *chosen,
                        rp_error *error) {
    unsigned kinds = word_count ? 0 : MOSAIC;
    for (int i = 0; i < word_count; i++) {
        int kind = rp_choice_index(FRAME_KINDS, words[i]);
        if (kind < 0)
            return rp_fail(error, RP_ERROR_INVALID,
                           "with -p, name the frames to run it on: " FRAME_KINDS ", not '%s'", words[i]);
        kinds |= 1u << kind;
    }
    int count = 0;
    for (int kind = 0; kind < RP_COUNT(frame_kinds); kind++) {
        if (!(kinds >> kind & 1))
            continue;
        chosen[count] = (rp_workload){.shape = frame_kinds[kind].shape, pipeline, .is_users = true};
        snprintf(chosen[count++].name, sizeof chosen->name, "pipeline-%s", frame_kinds[kind].name);
    }
    return count;
}

int rp_choose_workloads(const rp_options *options, const char *const *words, int word_count,
                        rp_workload chosen[RP_MAX_WORKLOADS], rp_error *error) {
    rp_type depth;
    RP_TRY(rp_parse_depth(options, &depth, error));
    int count = options->pipeline ? choose_users(options->pipeline, words, word_count, chosen, error)
                                  : choose_standard(words, word_count, chosen, error);
    const rp_camera_options all = rp_options_for_camera(options, "");
    for (rp_workload *load = chosen; load < chosen + (count > 0 ? count : 0); load++) {
        load->shape.has_scene = strstr(load->stages, "register");
        load->result = depth ? depth : load->result;
        for (int kind = 0; all.width && kind < RP_COUNT(load->shape.kinds); kind++) {
            load->shape.kinds[kind].width = all.width;
            load->shape.kinds[kind].height = all.height;
        }
    }
    return count;
}
