#include "core/options.h"

#include "core/home.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* From a file for all cameras, and for one; then the same given directly. */
enum { RANKS = 4 };

/* Every row says whether the option bears on what `run` writes for a set of files. If it does, `speller`
 * spells its value for the state file, and --resume refuses a change. */
#define INFO(name, value, groups, speller, help)                                                             \
    .info = {sizeof(rp_option_info), name, value, help, groups}, .spell = speller
#define NEUTRAL NULL
#define SPELT_AS_WHITE NULL /* it sets the same field */
#define FIELD(field) .offset = offsetof(rp_options, field)
enum {
    IN = RP_OPTIONS_INPUT,
    ENGINE = RP_OPTIONS_ENGINE,
    RUN = RP_OPTIONS_RUN,
    CALIBRATE = RP_OPTIONS_CALIBRATE,
    ALIGN = RP_OPTIONS_ALIGN,
    BENCH = RP_OPTIONS_BENCH,
    TOOLS = CALIBRATE | ALIGN,
};

static void spell_tolerance(const rp_option_row *row, const void *values, rp_text *text) {
    (void)row;
    const rp_options *options = values;
    if (options->tolerance_given)
        rp_text_print(text, "%" PRId64 "ns", options->tolerance);
}

static void spell_list(const rp_option_row *row, const void *values, rp_text *text) {
    const rp_strings *list = (const rp_strings *)((const char *)values + row->offset);
    for (int i = 0; i < list->count; i++)
        rp_text_print(text, "%s%s", i ? ", " : "", list->items[i]);
}

static const rp_option_row all_options[] = {
    {INFO("board", "CxR", CALIBRATE, NEUTRAL,
          "a chessboard's inner corners, as 9x6, or a ChArUco board's squares, as charuco:4x5"),
     RP_TAKES_TEXT, FIELD(board)},
    {INFO("square", "LENGTH", CALIBRATE, NEUTRAL, "a square's side, in um, mm, cm, m or in, as 25mm"),
     RP_TAKES_TEXT, FIELD(square)},
    {INFO("marker", "LENGTH", CALIBRATE, NEUTRAL, "a ChArUco marker's side; measured unless given"),
     RP_TAKES_TEXT, FIELD(marker)},
    {INFO("dictionary", "NAME", CALIBRATE, NEUTRAL, "of a ChArUco board's markers, as 4x4_1000"),
     RP_TAKES_TEXT, FIELD(dictionary)},
    {INFO("lens", "auto|pinhole|rational|fisheye", CALIBRATE, NEUTRAL,
          "the lenses' model; auto takes the plainest that fits, and says which"),
     RP_TAKES_CHOICE, FIELD(lens)},
    {INFO("darks", "INPUT", CALIBRATE, NEUTRAL, "frames taken without light; may be repeated, as NAME=PATH"),
     RP_TAKES_LIST, FIELD(darks)},
    {INFO("flats", "INPUT", CALIBRATE, NEUTRAL, "frames of an evenly lit field"), RP_TAKES_LIST,
     FIELD(flats)},
    {INFO("flat-darks", "INPUT", CALIBRATE, NEUTRAL,
          "darks at the flats' exposure; the darks serve unless given"),
     RP_TAKES_LIST, FIELD(flat_darks)},
    {INFO("method", "mean|median|sigma", CALIBRATE, NEUTRAL, "how frames are merged; the mean unless given"),
     RP_TAKES_CHOICE, FIELD(method)},
    {INFO("reference", "CAM", ALIGN, NEUTRAL, "the camera that the others are brought onto"), RP_TAKES_TEXT,
     FIELD(reference)},
    {INFO("model", "homography|affine|shift", ALIGN, NEUTRAL, "what to fit; a homography unless given"),
     RP_TAKES_CHOICE, FIELD(model)},
    {INFO("network", NULL, RP_OPTIONS_DEVICES, NEUTRAL,
          "also look for GenICam cameras, on USB and by a broadcast on every network"),
     RP_TAKES_FLAG, FIELD(network)},
    {INFO("inputs", "INPUT", 0, NEUTRAL, "in a configuration file, the inputs"), RP_TAKES_LIST,
     FIELD(inputs)},

    {INFO("pipeline", "TEXT", RUN | ALIGN | BENCH, rp_spell_text, "the stages to run, joined by |"),
     RP_TAKES_TEXT, FIELD(pipeline), .label = "the pipeline"},
    {INFO("output", "PATH", RUN | TOOLS, NEUTRAL,
          "a folder; for run also a file, a pattern with {cam}, {frame}, {name} or {set}, or -"),
     RP_TAKES_TEXT, FIELD(output)},
    {INFO("format", "png|tif|jpg|pnm|npy|raw|fits", RUN, rp_spell_text, "the output's format"), RP_TAKES_TEXT,
     FIELD(format)},
    {INFO("depth", "8|16|f32", RUN | BENCH, rp_spell_text,
          "8 maps white to 255, the others keep counts; by default, what the result needs"),
     RP_TAKES_TEXT, FIELD(depth)},
    {INFO("quality", "N", RUN, rp_spell_integer, "quality of JPEG and H.264; 95 and 85 unless given"),
     RP_TAKES_INTEGER, FIELD(quality), 1, 100},
    {INFO("compression", "auto|none|fast|best|deflate|zstd", RUN, rp_spell_choice,
          "for PNG and TIFF: trades speed for size"),
     RP_TAKES_CHOICE, FIELD(compression)},
    {INFO("overwrite", NULL, RUN | TOOLS, NEUTRAL, "replace outputs that exist"), RP_TAKES_FLAG,
     FIELD(overwrite)},
    {INFO("resume", NULL, RUN, NEUTRAL, "go on where this command stopped; also fine on a first run"),
     RP_TAKES_FLAG, FIELD(resume)},
    {INFO("shard", "I/N", RUN, NEUTRAL, "do only the I-th of N stretches of the sets, from 0"),
     RP_TAKES_SHARD, FIELD(shard)},
    {INFO("report", "FILE", RUN, NEUTRAL, "write the run's counts as JSON; - is standard output"),
     RP_TAKES_TEXT, FIELD(report)},
    {INFO("record", "DIR", RUN, NEUTRAL, "keep the live cameras' frames, for `rigpipe run DIR` to replay"),
     RP_TAKES_TEXT, FIELD(record)},
    {INFO("record-compression", "none|fast", RUN, NEUTRAL,
          "fast deflates the recording's frames, without loss"),
     RP_TAKES_CHOICE, FIELD(record_compression)},
    {INFO("preview", "[HOST:]PORT", RUN, NEUTRAL,
          "show the cameras in a browser; HOST is 127.0.0.1 unless given"),
     RP_TAKES_TEXT, FIELD(preview)},
    {INFO("no-fuse", NULL, RUN, NEUTRAL, "run each stage as its own pass; the samples are the same"),
     RP_TAKES_FLAG, FIELD(no_fuse)},

    {INFO("config", "FILE", IN, NEUTRAL,
          "YAML with long options, inputs and pipeline; the command line wins"),
     RP_TAKES_LIST, FIELD(configs)},
    {INFO("bayer", "none|rggb|grbg|gbrg|bggr", IN, rp_spell_bayer,
          "the mosaic's top-left 2x2 cell, row by row"),
     RP_TAKES_CAMERA, .apply = rp_option_bayer},
    {INFO("bits", "N", IN, SPELT_AS_WHITE, "white is 2^N - 1"), RP_TAKES_CAMERA, .min = 1, .max = 32,
     .apply = rp_option_bits},
    {INFO("white", "N", IN, rp_spell_white, "the white level"), RP_TAKES_CAMERA, .apply = rp_option_white,
     .label = "--bits or --white"},
    {INFO("shift", "N", IN, rp_spell_shift, "shift samples right first, for left-aligned sensors"),
     RP_TAKES_CAMERA, .max = 15, .apply = rp_option_shift},
    {INFO("size", "WxH", IN | BENCH, rp_spell_size, "the size of a camera's, or of headerless, frames"),
     RP_TAKES_CAMERA, .apply = rp_option_size},
    {INFO("pixel-format", "F", IN, rp_spell_pixel_format,
          "u8, u16le, u16be, raw10p, raw12p, a FourCC such as RG12 or MJPG, or a GenICam name such as "
          "Mono12p"),
     RP_TAKES_CAMERA, .apply = rp_option_pixel_format},
    {INFO("stride", "BYTES", IN, rp_spell_stride,
          "bytes from one row to the next, in a camera or a headerless file"),
     RP_TAKES_CAMERA, .min = 1, .max = INT32_MAX, .apply = rp_option_stride},
    {INFO("fps", "N", IN, NEUTRAL,
          "frames a second: a camera's or a written video's rate; else the pace of reading"),
     RP_TAKES_CAMERA, .apply = rp_option_fps},
    {INFO("control", "NAME=VALUE", IN, NEUTRAL, "set a camera's control; `rigpipe devices` lists them"),
     RP_TAKES_CAMERA, .apply = rp_option_control},
    {INFO("io", "auto|mmap|userptr", IN, NEUTRAL,
          "how a camera's driver delivers; auto avoids a copy where it can"),
     RP_TAKES_CAMERA, .apply = rp_option_io},
    {INFO("topic", "[NAME=]TOPIC", IN, spell_list, "of a bag, read only this topic; may be repeated"),
     RP_TAKES_LIST, FIELD(topics)},
    {INFO("split", "[CAM=]NAME,NAME", IN, spell_list,
          "cut each frame into equal columns, as cameras of these names"),
     RP_TAKES_LIST, FIELD(splits)},
    {INFO("match", "auto|key|time|order", IN, rp_spell_choice,
          "form sets by the number in the name, by time, or by position"),
     RP_TAKES_CHOICE, FIELD(match)},
    {INFO("tolerance", "TIME", IN, spell_tolerance,
          "how far a frame may be from its set, as 5ms; half an interval unless given"),
     RP_TAKES_DURATION, FIELD(tolerance)},
    {INFO("hold", "CAM", IN, rp_spell_hold, "let this slower camera's latest frame serve again"),
     RP_TAKES_CAMERA, .apply = rp_option_hold},
    {INFO("strict", NULL, IN, NEUTRAL, "count incomplete and dropped sets as failures"), RP_TAKES_FLAG,
     FIELD(strict)},
    {INFO("frames", "N", IN, NEUTRAL, "stop after N sets"), RP_TAKES_INTEGER, FIELD(frames), 1, INT64_MAX},

    {INFO("backend", "auto|cuda|cpu", ENGINE, NEUTRAL, "auto uses the GPU if there is one, and says which"),
     RP_TAKES_CHOICE, FIELD(backend)},
    {INFO("device", "N", ENGINE, NEUTRAL, "which GPU, from 0"), RP_TAKES_INTEGER, FIELD(device), 0, 1023},
    {INFO("transfer", "auto|copy|mapped", ENGINE, NEUTRAL,
          "copy frames to the GPU, or let it read host memory"),
     RP_TAKES_CHOICE, FIELD(transfer)},
    {INFO("codecs", "auto|cpu|gpu", ENGINE, NEUTRAL, "where PNG, JPEG and TIFF are decoded and encoded"),
     RP_TAKES_CHOICE, FIELD(codecs)},
    {INFO("memory", "MIB", ENGINE, NEUTRAL,
          "the most memory that frames and maps may take on the GPU or CPU"),
     RP_TAKES_INTEGER, FIELD(memory_mib), 1, INT32_MAX},
    {INFO("threads", "N", ENGINE | IN, NEUTRAL, "worker threads; all cores unless given"), RP_TAKES_INTEGER,
     FIELD(threads), 1, 1024},
};

const rp_option_row *rp_option_row_at(int index) {
    return index >= 0 && index < RP_COUNT(all_options) ? &all_options[index] : NULL;
}

static void free_setting(rp_camera_setting *setting) {
    free(setting->camera);
    free(setting->value);
    free(setting);
}

/* Where the camera's name ends; NULL if there is none. A name may hold '=', a value only as a control's. */
static const char *find_name_end(const rp_option_row *row, const char *text) {
    if (row->apply == rp_option_hold)
        return text + strlen(text);
    const char *equals = strrchr(text, '=');
    return equals && row->apply == rp_option_control ? memrchr(text, '=', equals - text) : equals;
}

static int add_camera_setting(rp_options *options, const rp_option_row *row, const char *text,
                              rp_error *error) {
    const char *equals = find_name_end(row, text);
    const char *value = equals ? equals + (*equals == '=') : text;
    rp_camera_options trial = {0};
    RP_TRY(row->apply(row, value, &trial, error));

    rp_camera_setting *setting = calloc(1, sizeof *setting);
    if (!setting)
        return rp_fail_memory(error);
    setting->option = row;
    setting->rank = 2 * !options->reading_file + (equals != NULL);
    setting->camera = equals ? strndup(text, equals - text) : NULL;
    setting->value = strdup(value);
    if (!setting->value || (equals && !setting->camera)) {
        free_setting(setting);
        return rp_fail_memory(error);
    }
    rp_camera_setting **end = &options->camera_settings;
    while (*end)
        end = &(*end)->next;
    *end = setting;
    return RP_OK;
}

static int set_flag(const rp_option_row *row, const char *value, bool *flag, rp_error *error) {
    int index = value ? rp_choice_index("0|1|false|true", value) : 1;
    if (index < 0)
        return rp_fail(error, RP_ERROR_INVALID, "--%s is a flag, and cannot be '%s'", row->info.name, value);
    *flag = index % 2;
    return RP_OK;
}

static int set_text(const char *value, char **text, rp_error *error) {
    char *copy = strdup(value);
    if (!copy)
        return rp_fail_memory(error);
    free(*text);
    *text = copy;
    return RP_OK;
}

static void free_list(rp_strings *list) {
    while (list->count)
        free((char *)list->items[--list->count]);
    free(list->items);
    list->items = NULL;
}

/* What is given directly takes the place of a file's items. */
static int add_to_list(const char *value, bool from_file, rp_strings *list, rp_error *error) {
    if (list->count && from_file && !list->from_file)
        return RP_OK;
    if (from_file != list->from_file)
        free_list(list);
    list->from_file = from_file;
    const char **grown = reallocarray(list->items, list->count + 1, sizeof *grown);
    if (!grown)
        return rp_fail_memory(error);
    list->items = grown;
    if (!(grown[list->count] = strdup(value)))
        return rp_fail_memory(error);
    list->count++;
    return RP_OK;
}

static int set_option(rp_options *options, const rp_option_row *row, const char *value, rp_error *error) {
    void *field = (char *)options + row->offset;
    if (row->kind == RP_TAKES_FLAG)
        return set_flag(row, value, field, error);
    if (!value)
        return rp_fail(error, RP_ERROR_INVALID, "--%s needs a value: %s", row->info.name, row->info.takes);
    if (field == &options->configs && options->reading_file)
        return rp_fail(error, RP_ERROR_INVALID, "%s cannot be used here; give it on the command line",
                       row->info.name);
    if (row->kind == RP_TAKES_LIST)
        return add_to_list(value, options->reading_file, field, error);
    if (row->kind == RP_TAKES_TEXT)
        return set_text(value, field, error);
    if (row->kind == RP_TAKES_CHOICE)
        return rp_option_choice(row, value, field, error);
    if (row->kind == RP_TAKES_SHARD)
        return rp_option_shard(value, field, error);
    options->device_given |= field == &options->device;
    if (row->kind == RP_TAKES_INTEGER)
        return rp_option_integer(row, value, field, error);
    if (row->kind == RP_TAKES_DURATION) {
        RP_TRY(rp_option_duration(row, value, field, error));
        options->tolerance_given = true;
        return RP_OK;
    }
    return add_camera_setting(options, row, value, error);
}

/* Inputs are expanded as they are opened. */
static int set_with_home(rp_options *options, const rp_option_row *row, const char *value, rp_error *error) {
    if (!value || !row->info.takes || rp_choice_index("PATH|FILE|DIR", row->info.takes) < 0)
        return set_option(options, row, value, error);
    char *path = rp_expand_home(value);
    int status = path ? set_option(options, row, path, error) : rp_fail_memory(error);
    free(path);
    return status;
}

int rp_options_set(rp_options *options, const char *name, const char *value, rp_error *error) {
    rp_spelling spelling = {.word = name};
    for (int i = 0; i < RP_COUNT(all_options); i++) {
        if (strcmp(all_options[i].info.name, name) == 0)
            return set_with_home(options, &all_options[i], value, error);
        rp_spelling_offer(&spelling, all_options[i].info.name);
    }
    rp_error_set(error, "unknown option --%s", name);
    rp_spelling_suggest(&spelling, error);
    return RP_ERROR_INVALID;
}

void rp_options_free(rp_options *options) {
    for (int i = 0; i < RP_COUNT(all_options); i++) {
        void *field = (char *)options + all_options[i].offset;
        if (all_options[i].kind == RP_TAKES_TEXT)
            free(*(char **)field);
        else if (all_options[i].kind == RP_TAKES_LIST)
            free_list(field);
    }
    for (rp_camera_setting *setting = options->camera_settings, *next; setting; setting = next) {
        next = setting->next;
        free_setting(setting);
    }
    *options = (rp_options){0};
}

static bool applies(const rp_camera_setting *setting, int rank, const char *camera) {
    return setting->rank == rank && (!setting->camera || strcmp(setting->camera, camera) == 0);
}

rp_camera_options rp_options_for_camera(const rp_options *options, const char *camera) {
    rp_camera_options result = {0};
    rp_error unused; /* every value was checked when it was set */
    for (int rank = 0; rank < RANKS; rank++) {
        for (const rp_camera_setting *setting = options->camera_settings; setting; setting = setting->next) {
            if (!applies(setting, rank, camera))
                continue;
            setting->option->apply(setting->option, setting->value, &result, &unused);
            if (setting->option->apply == rp_option_bayer)
                result.bayer_is_own = setting->camera;
        }
    }
    return result;
}

/* By name, as a module has its own copy of each function. */
const char *rp_options_control(const rp_options *options, const char *camera, int index) {
    for (int rank = 0; rank < RANKS; rank++)
        for (const rp_camera_setting *setting = options->camera_settings; setting; setting = setting->next)
            if (strcmp(setting->option->info.name, "control") == 0 && applies(setting, rank, camera) &&
                index-- == 0)
                return setting->value;
    return NULL;
}

bool rp_options_has_setting(const rp_options *options, const char *name) {
    const rp_camera_setting *setting = options->camera_settings;
    while (setting && strcmp(setting->option->info.name, name) != 0)
        setting = setting->next;
    return setting;
}

int rp_find_camera(const char *name, const char *const *names, int count, rp_error *error) {
    enum { LISTED = 12 };
    for (int i = 0; i < count; i++)
        if (strcmp(names[i], name) == 0)
            return i;
    rp_error_set(error, "there is no camera '%s' among", name);
    rp_spelling spelling = {.word = name};
    for (int i = 0; i < count; i++) {
        if (i <= LISTED)
            rp_error_append(error, "%s %s", i ? "," : "", i < LISTED ? names[i] : "...");
        rp_spelling_offer(&spelling, names[i]);
    }
    rp_spelling_suggest(&spelling, error);
    return RP_ERROR_INVALID;
}

int rp_options_check_cameras(const rp_options *options, const char *const *names, int count,
                             rp_error *error) {
    for (const rp_camera_setting *setting = options->camera_settings; setting; setting = setting->next) {
        if (setting->camera && rp_find_camera(setting->camera, names, count, error) < 0) {
            rp_error_prepend(error, "--%s %s%s%s: ", setting->option->info.name, setting->camera,
                             *setting->value ? "=" : "", setting->value);
            return RP_ERROR_INVALID;
        }
    }
    return RP_OK;
}
