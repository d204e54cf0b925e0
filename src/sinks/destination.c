#include "sinks/destination.h"

#include "core/path.h"
#include "core/text.h"

#include <stdlib.h>
#include <string.h>

#define FORMAT_NAMES "png|tif|jpg|pnm|npy|raw|fits"

static int find_format(const char *name, const rp_format **format, rp_error *error) {
    *format = name ? rp_format_find(name) : NULL;
    if (!name || *format)
        return RP_OK;
    rp_error_set(error, "--format takes " FORMAT_NAMES ", not '%s'", name);
    rp_spelling spelling = {.word = name};
    rp_spelling_offer_choices(&spelling, FORMAT_NAMES);
    rp_spelling_suggest(&spelling, error);
    return RP_ERROR_INVALID;
}

static int classify(rp_destination *destination, rp_error *error) {
    const char *text = destination->text;
    const rp_format *implied = rp_format_of_path(text);
    if (strcmp(text, "-") == 0) {
        destination->kind = RP_TO_STREAM;
        implied = &rp_format_raw;
    } else if (implied) {
        destination->kind = RP_TO_PATTERN;
    } else if (rp_is_image_path(text)) {
        return rp_fail(error, RP_ERROR_UNSUPPORTED, "%s: cannot write this format; use one of " FORMAT_NAMES,
                       text);
    } else if (rp_path_has_placeholder(text)) {
        return rp_fail(error, RP_ERROR_INVALID, "%s: a pattern must end in an image extension, such as .png",
                       text);
    }
    if (implied && destination->format && implied != destination->format)
        return rp_fail(error, RP_ERROR_INVALID, "-o %s writes %s, but --format is %s; drop one of them", text,
                       implied->name, destination->format->name);
    destination->format = implied ? implied : destination->format;
    return RP_OK;
}

int rp_destination_parse(const char *text, const char *format, rp_destination *destination, rp_error *error) {
    *destination = (rp_destination){.kind = RP_TO_FOLDER, .text = text};
    if (!*text)
        return rp_fail(error, RP_ERROR_INVALID, "the output's path is empty; give a folder, a pattern or -");
    RP_TRY(find_format(format, &destination->format, error));
    RP_TRY(classify(destination, error));
    if (destination->kind != RP_TO_STREAM && !(destination->resolved = rp_path_resolve(text)))
        return rp_fail(error, RP_ERROR_IO, "%.200s: the path is too long, or the current folder is gone",
                       text);
    return RP_OK;
}

int rp_destination_format(const rp_destination *destination, const rp_format *input, const rp_layout *layout,
                          const rp_format **format, rp_error *error) {
    if (destination->format)
        *format = destination->format;
    else if (input && input->lossless_image && rp_format_check(input, layout, error) == RP_OK)
        *format = input;
    else
        *format = rp_format_check(&rp_format_png, layout, error) == RP_OK ? &rp_format_png : &rp_format_tiff;
    return rp_format_check(*format, layout, error);
}

char *rp_destination_path(const rp_destination *destination, bool resolved, const char *camera,
                          const rp_frame_ref *frame, const char *extension) {
    const char *base = resolved ? destination->resolved : destination->text;
    if (destination->kind == RP_TO_PATTERN)
        return rp_path_expand(base, &(rp_path_fields){camera, frame->key, frame->name});
    rp_text path = {0};
    rp_text_print(&path, "%s%s%s/%s.%s", base, *rp_base_name(base) ? "/" : "", camera, frame->name,
                  extension);
    return rp_text_finish(&path);
}

bool rp_destination_owns(const rp_destination *destination, const char *path, bool is_folder) {
    if (destination->kind != (is_folder ? RP_TO_FOLDER : RP_TO_PATTERN))
        return false;
    /* Resolving costs system calls, which a million inputs should not pay. */
    if (!is_folder && !rp_path_fits(rp_base_name(destination->resolved), rp_base_name(path)))
        return false;
    char *resolved = rp_path_resolve(path);
    bool owned = resolved && (is_folder ? strcmp(resolved, destination->resolved) == 0
                                        : rp_path_fits(destination->resolved, resolved));
    free(resolved);
    return owned;
}
