#include "checkpoint/settings.h"

#include "core/hash.h"
#include "formats/calibration/own_lens.h"
#include "sinks/stage_files.h"

#include <endian.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#define CAMERAS "the list of cameras"

/* Both lists hold pairs of strings: a name and a value. */
typedef struct description {
    rp_text given;
    size_t first_file; /* the offset in `given` from which the files follow */
    rp_text left_out;  /* the options that are at their defaults */
    rp_file_detail detail;
} description;

/* Takes over `value`, which is empty for a default. */
static void add(description *into, const char *name, rp_text *value) {
    rp_text *list = value->length ? &into->given : &into->left_out;
    char *text = rp_text_finish(value);
    into->given.failed |= !text;
    rp_pack_string(list, name);
    rp_pack_string(list, text ? text : "");
    free(text);
}

/* Those that bear on the output. With a camera's name, `values` is its rp_camera_options; else the
 * rp_options. */
static void add_options(description *into, const void *values, const char *camera) {
    const rp_option_row *row;
    for (int i = 0; (row = rp_option_row_at(i)); i++) {
        if (!row->spell || (row->kind == RP_TAKES_CAMERA) != (camera != NULL))
            continue;
        char name[RP_NAME_SIZE + 64];
        snprintf(name, sizeof name, "%s%s%s%s", row->label ? "" : "--",
                 row->label ? row->label : row->info.name, camera ? " of camera " : "", camera ? camera : "");
        rp_text value = {0};
        row->spell(row, values, &value);
        add(into, name, &value);
    }
}

/* It may lie in another of a bag's files than the frames do. */
static void add_lens(description *into, const rp_camera *camera) {
    char name[RP_NAME_SIZE + 64];
    snprintf(name, sizeof name, "the lens of camera %s", camera->name);
    rp_text value = {0};
    if (camera->layout.lens)
        rp_text_print(&value, "%016" PRIx64, rp_hash_own_lens(camera->layout.lens));
    add(into, name, &value);
}

static void add_cameras(description *into, const rp_capture *source) {
    rp_text names = {0};
    for (int i = 0; i < source->camera_count; i++)
        rp_text_print(&names, "%s%s", i ? ", " : "", source->names[i]);
    add(into, CAMERAS, &names);
    for (int i = 0; i < source->camera_count; i++) {
        add_options(into, &source->cameras[i].options, source->names[i]);
        add_lens(into, &source->cameras[i]);
    }
}

/* Without its comments, spacing and quotes. Free it; NULL if memory ran out. */
static char *spell_pipeline(const rp_script *script) {
    rp_text text = {0};
    rp_script_print(script, &text);
    return rp_text_finish(&text);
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

static int add_file(void *user, const char *path, rp_error *scratch) {
    description *into = user;
    struct stat facts;
    if (stat(path, &facts) != 0 || !S_ISREG(facts.st_mode))
        return RP_OK;
    FILE *file = into->detail == RP_BY_CONTENT ? fopen(path, "rbe") : NULL;
    rp_text value = {0};
    if (file) {
        rp_text_print(&value, "%jd %016" PRIx64, (intmax_t)facts.st_size, hash_content(file));
        fclose(file);
    } else {
        rp_text_print(&value, "%jd %jd.%09ld", (intmax_t)facts.st_size, (intmax_t)facts.st_mtim.tv_sec,
                      facts.st_mtim.tv_nsec);
    }
    rp_error_set(scratch, "the file %s", path);
    add(into, scratch->message, &value);
    return RP_OK;
}

/* Free both lists. */
static description describe(const rp_settings *settings, rp_file_detail detail) {
    description made = {.detail = detail};
    add_cameras(&made, settings->source);
    /* Two options have many spellings for one meaning. */
    rp_options plain = *settings->options;
    const rp_format *format = plain.format ? rp_format_find(plain.format) : NULL;
    plain.format = format ? (char *)format->name : NULL;
    plain.pipeline = spell_pipeline(settings->script);
    made.given.failed |= !plain.pipeline;
    add_options(&made, &plain, NULL);
    free(plain.pipeline);
    /* A state without this entry is of a run that kept the input's depth, and must not be mixed with others.
     */
    rp_text depth = {0};
    if (settings->leaves_input_depth)
        rp_text_print(&depth, "the result's own");
    add(&made, "the default depth", &depth);
    made.first_file = made.given.length;
    rp_error scratch;
    if (detail != RP_WITHOUT_FILES)
        made.given.failed |=
            rp_visit_stage_files(settings->script, settings->source, add_file, &made, &scratch) != RP_OK;
    made.given.failed |= made.left_out.failed;
    return made;
}

void rp_pack_settings(rp_text *packed, const rp_settings *settings, rp_file_detail detail) {
    description now = describe(settings, detail);
    rp_pack_bytes(packed, rp_bytes_of(&now.given));
    free(now.given.data);
    free(now.left_out.data);
}

static const char *look_up(rp_bytes list, const char *name) {
    while (list.size) {
        const char *own = rp_unpack_string(&list), *value = rp_unpack_string(&list);
        if (strcmp(own, name) == 0)
            return value;
    }
    return NULL;
}

static void name_change(const description *now, const char *name, const char *old, const char *new,
                        rp_error *error) {
    rp_error_append(error, "%s%s", *error->message ? "; " : "", name);
    bool is_option = look_up((rp_bytes){now->given.data, .size = now->first_file}, name) ||
                     look_up(rp_bytes_of(&now->left_out), name);
    if (!is_option) /* a file's hash would tell the user nothing */
        rp_error_append(error, " has changed");
    else if (old && new)
        rp_error_append(error, " was '%.400s', and is now '%.400s'", old, new);
    else
        rp_error_append(error,
                        old ? " was '%.400s', and is now left out" : " was left out, and is now '%.400s'",
                        old ? old : new);
}

static int compare(rp_bytes before, const description *now, rp_error *error) {
    enum { NAMED = 4 };
    rp_bytes given = rp_bytes_of(&now->given);
    if (before.size == given.size && memcmp(before.at, given.at, given.size) == 0)
        return RP_OK;
    int changes = 0;
    *error->message = '\0';
    for (rp_bytes rest = before; rest.size && changes < NAMED;) {
        const char *name = rp_unpack_string(&rest), *old = rp_unpack_string(&rest),
                   *new = look_up(given, name);
        if ((!new || strcmp(old, new) != 0) && ++changes)
            name_change(now, name, old, new, error);
    }
    for (rp_bytes rest = given; rest.size && changes < NAMED;) {
        const char *name = rp_unpack_string(&rest), *new = rp_unpack_string(&rest);
        if (!look_up(before, name) && ++changes)
            name_change(now, name, NULL, new, error);
    }
    return changes ? RP_ERROR_INVALID : RP_OK;
}

int rp_compare_settings(rp_bytes before, const rp_settings *settings, rp_file_detail detail,
                        rp_error *error) {
    description now = describe(settings, detail);
    int status = now.given.failed ? rp_fail_memory(error) : compare(before, &now, error);
    free(now.given.data);
    free(now.left_out.data);
    return status;
}

bool rp_has_same_cameras(rp_bytes before, const rp_capture *source) {
    description now = {0};
    add_cameras(&now, source);
    const char *old = look_up(before, CAMERAS), *new = look_up(rp_bytes_of(&now.given), CAMERAS);
    bool has = old && new &&strcmp(old, new) == 0;
    free(now.given.data);
    free(now.left_out.data);
    return has;
}
