#include "checkpoint/settings.h"

#include "core/hash.h"
#include "sinks/stage_files.h"

#include <endian.h>
#include <inttypes.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#define FILE_LABEL "the file "

/* Takes over `value`. */
static void add_text(rp_text *settings, const char *name, rp_text *value) {
    char *text = rp_text_finish(value);
    settings->failed |= !text;
    rp_pack_string(settings, name);
    rp_pack_string(settings, text ? text : "");
    free(text);
}

RP_PRINTF(5)
static void add_option(rp_text *settings, bool is_given, const char *option, const char *camera,
                       const char *format, ...) {
    if (!is_given)
        return;
    char name[RP_NAME_SIZE + 64], value[256];
    snprintf(name, sizeof name, "%s%s%s", option, camera ? " of camera " : "", camera ? camera : "");
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(value, sizeof value, format, arguments);
    va_end(arguments);
    rp_pack_string(settings, name);
    rp_pack_string(settings, value);
}

static void add_choice(rp_text *settings, const char *option, int choice) {
    const rp_option_info *info;
    for (int i = 0; strcmp((info = rp_option_describe(i))->name, option + strlen("--")) != 0;)
        i++;
    const char *word = info->takes;
    for (int i = 0; i < choice; i++)
        word = strchr(word, '|') + 1;
    add_option(settings, choice != 0, option, NULL, "%.*s", (int)strcspn(word, "|"), word);
}

static void add_options(rp_text *settings, const rp_options *options) {
    const rp_format *format = options->format ? rp_format_find(options->format) : NULL;
    add_option(settings, format, "--format", NULL, "%s", format ? format->name : "");
    add_option(settings, options->depth, "--depth", NULL, "%s", options->depth ? options->depth : "");
    add_option(settings, options->quality, "--quality", NULL, "%" PRId64, options->quality);
    add_option(settings, options->tolerance_given, "--tolerance", NULL, "%" PRId64 "ns", options->tolerance);
    add_choice(settings, "--compression", options->compression);
    add_choice(settings, "--match", options->match);
}

static void add_cameras(rp_text *settings, const rp_capture *source) {
    rp_text names = {0};
    for (int i = 0; i < source->camera_count; i++)
        rp_text_print(&names, "%s%s", i ? ", " : "", source->names[i]);
    add_text(settings, "the list of cameras", &names);
    for (int i = 0; i < source->camera_count; i++) {
        const rp_camera_options *own = &source->cameras[i].options;
        const char *name = source->names[i];
        int exponent; /* %a would follow the locale */
        int64_t mantissa = llround(ldexp(frexp(own->white, &exponent), 53));
        bool is_whole = own->white == floor(own->white);
        add_option(settings, own->white && is_whole, "--bits or --white", name, "%.0f", own->white);
        add_option(settings, !is_whole, "--bits or --white", name, "%" PRId64 "*2^%d", mantissa,
                   exponent - 53);
        add_option(settings, own->bayer_given, "--bayer", name, "%s", rp_bayer_name(own->bayer));
        add_option(settings, own->shift, "--shift", name, "%d", own->shift);
        add_option(settings, own->width, "--size", name, "%dx%d", own->width, own->height);
        add_option(settings, own->pixel_format, "--pixel-format", name, "%s",
                   own->pixel_format ? own->pixel_format : "");
        add_option(settings, own->stride, "--stride", name, "%" PRId64, own->stride);
        add_option(settings, own->hold, "--hold", name, "given");
    }
}

/* Without its comments, spacing and quotes. */
static void add_pipeline(rp_text *settings, const rp_script *script) {
    rp_text text = {0};
    for (const rp_invocation *stage = script->stages; stage < script->stages + script->count; stage++) {
        const rp_stage_entry *entry = &rp_stage_entries[stage->stage];
        rp_text_print(&text, "%s%s", text.length ? " | " : "", entry->name);
        for (const rp_setting *own = stage->settings; own < stage->settings + stage->setting_count; own++) {
            const char *key = entry->stage->options[own->option].name;
            bool is_bare = !own->camera && strcmp(key, "value") == 0;
            rp_text_print(&text, " %s%s%s%s%s", is_bare ? "" : key, own->camera ? "@" : "",
                          own->camera ? own->camera : "", is_bare ? "" : "=", own->argument.text);
        }
        if (stage->only)
            rp_text_print(&text, " only=%s", stage->only);
    }
    if (script->count)
        add_text(settings, "the pipeline", &text);
}

/* Eight bytes to a step, as maps are large. */
static uint64_t hash_content(FILE *file) {
    uint64_t hash = RP_HASH_START, words[1 << 13];
    for (size_t got; (got = fread(words, 1, sizeof words, file)) > 0;) {
        for (size_t i = 0; i < got / sizeof *words; i++) {
            hash = (hash ^ le64toh(words[i])) * UINT64_C(0x9e3779b97f4a7c15);
            hash ^= hash >> 32;
        }
        hash = rp_hash(hash, words + got / sizeof *words, got % sizeof *words);
    }
    return hash;
}

typedef struct file_list {
    rp_text *settings;
    bool by_content;
} file_list;

static int add_file(void *user, const char *path, rp_error *scratch) {
    const file_list *list = user;
    struct stat facts;
    if (stat(path, &facts) != 0 || !S_ISREG(facts.st_mode))
        return RP_OK;
    FILE *file = list->by_content ? fopen(path, "rbe") : NULL;
    rp_text value = {0};
    if (file) {
        rp_text_print(&value, "%jd %016" PRIx64, (intmax_t)facts.st_size, hash_content(file));
        fclose(file);
    } else {
        rp_text_print(&value, "%jd %jd.%09ld", (intmax_t)facts.st_size, (intmax_t)facts.st_mtim.tv_sec,
                      facts.st_mtim.tv_nsec);
    }
    rp_error_set(scratch, FILE_LABEL "%s", path);
    add_text(list->settings, scratch->message, &value);
    return RP_OK;
}

void rp_describe_settings(const rp_job *job, rp_file_detail detail, rp_text *settings) {
    add_cameras(settings, job->source);
    add_options(settings, job->options);
    add_pipeline(settings, job->pipeline);
    file_list files = {settings, detail == RP_BY_CONTENT};
    rp_error scratch;
    if (detail != RP_WITHOUT_FILES)
        settings->failed |=
            rp_visit_stage_files(job->pipeline, job->source, add_file, &files, &scratch) != RP_OK;
}

static const char *look_up(rp_bytes settings, const char *name) {
    while (settings.size) {
        const char *own = rp_unpack_string(&settings), *value = rp_unpack_string(&settings);
        if (strcmp(own, name) == 0)
            return value;
    }
    return NULL;
}

static void name_change(const char *name, const char *before, const char *now, rp_error *error) {
    rp_error_append(error, "%s%s", *error->message ? "; " : "", name);
    if (strncmp(name, FILE_LABEL, strlen(FILE_LABEL)) == 0)
        rp_error_append(error, " has changed");
    else if (before && now)
        rp_error_append(error, " was '%.400s', and is now '%.400s'", before, now);
    else
        rp_error_append(error,
                        before ? " was '%.400s', and is now left out" : " was left out, and is now '%.400s'",
                        before ? before : now);
}

int rp_compare_settings(rp_bytes before, rp_bytes now, rp_error *error) {
    enum { NAMED = 4 };
    if (before.size == now.size && memcmp(before.at, now.at, now.size) == 0)
        return RP_OK;
    int changes = 0;
    *error->message = '\0';
    for (rp_bytes rest = before; rest.size && changes < NAMED;) {
        const char *name = rp_unpack_string(&rest), *old = rp_unpack_string(&rest), *new = look_up(now, name);
        if ((!new || strcmp(old, new) != 0) && ++changes)
            name_change(name, old, new, error);
    }
    for (rp_bytes rest = now; rest.size && changes < NAMED;) {
        const char *name = rp_unpack_string(&rest), *new = rp_unpack_string(&rest);
        if (!look_up(before, name) && ++changes)
            name_change(name, NULL, new, error);
    }
    return changes ? RP_ERROR_INVALID : RP_OK;
}
