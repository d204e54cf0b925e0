#include "capture/files/cards.h"

#include "capture/files/keys.h"
#include "core/path.h"
#include "formats/image/format.h"

#include <string.h>

/* In a form, # is a digit, and * is all the rest. */
static bool has_form(const char *name, const char *form) {
    for (; *form && *form != '*'; form++, name++)
        if (*form == '#' ? !rp_is_digit(*name) : rp_lower(*form) != rp_lower(*name))
            return false;
    return *form || !*name;
}

bool rp_has_band_digits(const rp_file_list *images) {
    unsigned bands = 0;
    for (size_t i = 0; i < images->count; i++) {
        const char *name = rp_base_name(images->at[i].path);
        bool is_band = has_form(name, "DJI_####.TIF") && name[7] >= '1' && name[7] <= '5';
        if ((!is_band && !has_form(name, "DJI_###0.JPG")) || has_form(name, "DJI_000*"))
            return false;
        bands |= 1u << (name[7] - '0');
    }
    return __builtin_popcount(bands) > 1;
}

int rp_add_bands_by_digit(rp_rig *rig, const char *folder, const rp_file_list *images, rp_error *error) {
    int first = rig->count;
    for (size_t i = 0; i < images->count; i++) {
        const char *path = images->at[i].path, *digits = rp_base_name(path) + strlen("DJI_");
        RP_TRY(rp_rig_add_file(rig, first, (char[]){digits[3], '\0'}, folder,
                               rp_keyed_file(path, (rp_span){digits, 3}), error));
    }
    return rp_key_by_folders(rig, first, error);
}

/* The band is what follows the form. A user may have sorted the bands into folders, which are then cameras.
 */
static bool holds_bands(const rp_file_list *images, const char *form) {
    const char *first = NULL;
    for (size_t i = 0; i < images->count; i++) {
        const char *name = rp_base_name(images->at[i].path);
        if (!has_form(name, form))
            continue;
        const char *band = name + strlen(form) - 1;
        if (first && strcmp(band, first) != 0)
            return true;
        first = band;
    }
    return false;
}

static bool names_its_band(const char *path) {
    rp_error ignored;
    rp_reader *reader;
    if (rp_reader_open(path, NULL, &reader, &ignored) != RP_OK)
        return false;
    rp_shot shot = rp_reader_shot(reader);
    rp_reader_close(reader);
    return *shot.band;
}

bool rp_has_band_numbers(const rp_file_list *images) {
    const char *first = NULL;
    for (size_t i = 0; i < images->count; i++) {
        const char *path = images->at[i].path, *name = rp_base_name(path);
        if (!has_form(name, "IMG_####_#.tif") && !has_form(name, "IMG_####_##.tif"))
            return false;
        first = !first || strcmp(path, first) < 0 ? path : first;
    }
    return holds_bands(images, "IMG_####_*") && names_its_band(first);
}

int rp_add_bands_by_number(rp_rig *rig, const char *folder, const rp_file_list *images, rp_error *error) {
    int first = rig->count;
    for (size_t i = 0; i < images->count; i++) {
        const char *path = images->at[i].path, *digits = rp_base_name(path) + strlen("IMG_");
        char band[3];
        rp_span_copy(rp_span_between(digits + strlen("0001_"), rp_span_end(rp_stem(path))), band,
                     sizeof band);
        RP_TRY(rp_rig_add_file(rig, first, band, folder, rp_keyed_file(path, (rp_span){digits, 4}), error));
    }
    return rp_key_by_folders(rig, first, error);
}

static bool is_drone_folder(const rp_file_camera *folder) {
    const rp_file_list *images = &folder->files;
    return holds_bands(images, "DJI_##############_####_*") || /* Mavic 3M, and DJI's other recent cameras */
           holds_bands(images, "IMG_######_######_####_*") ||  /* Parrot Sequoia */
           (has_form(rp_base_name(folder->origin), "###") &&
            holds_bands(images, "IMG_####_*")) || /* MicaSense */
           rp_has_band_digits(images);
}

/* A camera goes on from DCIM/100CANON to DCIM/101CANON. */
static bool continues(const char *folder, const char *first) {
    const char *name = rp_base_name(folder), *first_name = rp_base_name(first);
    return strlen(name) == 8 && has_form(name, "###*") && !has_form(name, "########") &&
           has_form(first_name, "###*") && strcmp(name + 3, first_name + 3) == 0 &&
           strspn(name, "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ_") == 8 &&
           rp_span_equal(rp_folder_of(folder), rp_folder_of(first));
}

bool rp_are_card_folders(const rp_file_camera *folders, int count) {
    int of_drone = 0, of_one_file = 0, continued = 0;
    for (int i = 0; i < count; i++) {
        of_drone += is_drone_folder(&folders[i]);
        of_one_file += folders[i].files.count == 1; /* the power failed */
        continued += continues(folders[i].origin, folders[0].origin);
    }
    return (of_drone && of_drone + of_one_file == count) || continued == count;
}
