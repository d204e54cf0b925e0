#include "formats/image/tags/exif.h"

#include "formats/image/tags/radiometry.h"
#include "formats/image/tags/time.h"

#include <math.h>
#include <string.h>

enum {
    VALUES = RP_CHANGED_VALUES,
    PLACES = RP_CHANGED_PLACES,
    CAMERA = RP_CHANGED_CAMERA,
    ANY = VALUES | PLACES | CAMERA
};

typedef struct tag_rule {
    uint16_t first, last;
    unsigned invalid_after;
} tag_rule;

/* A stack may have these tags on its first page only. Time and place are never taken from another page. */
static const tag_rule file_rules[] = {
    {RP_TAG_MAKE, RP_TAG_MODEL, 0},
    {RP_TAG_ARTIST, RP_TAG_ARTIST, 0},
    {33432, 33432, 0}, /* copyright */
    {0},
};

static const tag_rule page_rules[] = {
    {RP_TAG_MAKE, RP_TAG_MODEL, 0},
    {RP_TAG_ARTIST, RP_TAG_ARTIST, 0},
    {33432, 33432, 0},
    {RP_TAG_TIME, RP_TAG_TIME, 0},
    {RP_TAG_TIME_TAKEN, RP_TAG_TIME_TAKEN, 0},  /* TIFF/EP has it here, */
    {RP_TAG_EXPOSURE, RP_TAG_EXPOSURE, CAMERA}, /* and these two */
    {RP_TAG_ISO, RP_TAG_ISO, CAMERA},
    {282, 283, PLACES}, /* resolution */
    {296, 296, PLACES}, /* and its unit */
    {RP_TAG_BLACK_PATTERN, RP_TAG_BLACK_LEVEL, ANY},
    {RP_TAG_EXIF, RP_TAG_EXIF, 0},
    {RP_TAG_GPS, RP_TAG_GPS, 0},
    /* carry.c corrects or drops the rest. */
    {RP_TAG_ORIENTATION, RP_TAG_ORIENTATION, RP_CHANGED_ORIENTATION},
    {RP_TAG_XMP, RP_TAG_XMP, 0},
    {RP_TAG_PROFILE, RP_TAG_PROFILE, 0},
    {RP_TAG_GEO_SCALE, RP_TAG_GEO_SCALE, 0},
    {RP_TAG_GEO_TIE_POINTS, RP_TAG_GEO_TIE_POINTS, 0},
    {RP_TAG_GEO_MATRIX, RP_TAG_GEO_MATRIX, 0},
    {RP_TAG_GEO_KEYS, RP_TAG_GEO_TEXTS, 0},
    {RP_TAG_GDAL_METADATA, RP_TAG_GDAL_METADATA, CAMERA},
    {0},
};

static const tag_rule photo_rules[] = {
    {36864, 36864, 0},      /* version */
    {36867, 36868, 0},      /* times, */
    {36880, 36882, 0},      /* their zones */
    {37520, 37522, 0},      /* and their fractions of a second */
    {37510, 37510, CAMERA}, /* the user's comment */
    {33434, 33434, CAMERA}, /* exposure time */
    {33437, 33437, CAMERA}, /* f-number */
    {34850, 34850, CAMERA}, /* program */
    {34855, 34855, CAMERA}, /* ISO, */
    {34864, 34869, CAMERA}, /* and its later kinds */
    {37377, 37386, CAMERA}, /* from shutter speed to focal length */
    {41986, 41987, CAMERA}, /* modes of exposure and white balance */
    {42032, 42037, CAMERA}, /* owner, serial numbers and lens */
    {RP_TAG_FOCAL_PLANE_X, RP_TAG_FOCAL_PLANE_UNIT, CAMERA | PLACES},
    {RP_TAG_FOCAL_LENGTH_ON_FILM, RP_TAG_FOCAL_LENGTH_ON_FILM, CAMERA | PLACES},
    {0},
};

static const tag_rule gps_rules[] = {{0, 31, 0}, {0}};

typedef struct selection {
    const tag_rule *rules;
    unsigned changes;
} selection;

static bool still_holds(uint16_t tag, const void *user) {
    const selection *chosen = user;
    for (const tag_rule *rule = chosen->rules; rule->last; rule++)
        if (tag >= rule->first && tag <= rule->last)
            return !(rule->invalid_after & chosen->changes);
    return false;
}

static void read_linked(const rp_tiff_header *header, rp_tiff_directory *main, uint16_t link,
                        selection chosen, rp_tiff_directory *into) {
    rp_tiff_read_directory(header, rp_tiff_number(main, link, 0), still_holds, &chosen, into);
    rp_tiff_remove_entry(main, link);
}

void rp_exif_read(const rp_tiff_header *header, uint64_t offset, unsigned changes, rp_exif *exif) {
    rp_tiff_read_directory(header, offset, still_holds, &(selection){page_rules, changes}, &exif->main);
    if (offset != header->first)
        rp_tiff_read_directory(header, header->first, still_holds, &(selection){file_rules, changes},
                               &exif->main);
    read_linked(header, &exif->main, RP_TAG_EXIF, (selection){photo_rules, changes}, &exif->photo);
    read_linked(header, &exif->main, RP_TAG_GPS, (selection){gps_rules, changes}, &exif->gps);
}

void rp_exif_read_block(int descriptor, uint64_t start, unsigned changes, rp_exif *exif) {
    rp_tiff_header header;
    if (rp_tiff_read_header(descriptor, start, &header))
        rp_exif_read(&header, header.first, changes, exif);
}

static bool tells_of_frame(uint16_t tag, const void *user) {
    (void)user;
    return tag == RP_TAG_EXPOSURE || tag == RP_TAG_EXIF || tag == RP_TAG_ISO || tag == RP_TAG_ORIENTATION ||
           (tag >= RP_TAG_ISO_STANDARD && tag <= RP_TAG_ISO_SPEED) || rp_tells_time(tag) ||
           rp_tells_radiometry(tag);
}

static double positive_real(const rp_exif *exif, uint16_t tag) {
    return rp_tiff_positive_real(rp_tiff_find_entry(&exif->main, tag) ? &exif->main : &exif->photo, tag);
}

/* Outside a raw file, one black level stands for all colours. */
static rp_colour_tags read_colour(const rp_tiff_directory *main) {
    uint64_t orientation = rp_tiff_number(main, RP_TAG_ORIENTATION, 0);
    rp_colour_tags colour = {.orientation = orientation <= 8 ? (int)orientation : 0};
    double black = rp_tiff_mean(main, RP_TAG_BLACK_LEVEL, NAN);
    for (int i = 0; isfinite(black) && i < 4; i++) {
        colour.black[i] = black;
        colour.stated = RP_BLACK;
    }
    return colour;
}

rp_tags rp_exif_tags(const rp_exif *exif) {
    double iso = positive_real(exif, RP_TAG_ISO);
    if (iso == UINT16_MAX)
        iso = 0;
    for (int tag = RP_TAG_ISO_SPEED; iso == 0 && tag >= RP_TAG_ISO_STANDARD; tag--)
        iso = positive_real(exif, tag);
    rp_shot shot = {0};
    rp_read_exif_time(&exif->main, &exif->photo, &shot);
    rp_tags tags = {
        .exposure = positive_real(exif, RP_TAG_EXPOSURE), .iso = iso, .taken = rp_shot_nanoseconds(&shot)};
    rp_read_radiometry(&exif->main, &tags);
    tags.colour = read_colour(&exif->main);
    return tags;
}

rp_tags rp_exif_read_tags(const rp_tiff_header *header, uint64_t offset) {
    rp_exif found = {0};
    rp_tiff_read_directory(header, offset, tells_of_frame, NULL, &found.main);
    rp_tiff_read_directory(header, rp_tiff_number(&found.main, RP_TAG_EXIF, 0), tells_of_frame, NULL,
                           &found.photo);
    rp_tags tags = rp_exif_tags(&found);
    rp_exif_free(&found);
    return tags;
}

uint64_t rp_exif_lay_out(rp_exif *exif, const rp_tiff_header *header, uint64_t start, rp_text *bytes) {
    uint16_t type = header->offset_bytes == 8 ? RP_TAG_LONG8 : RP_TAG_LONG;
    if (exif->photo.count)
        rp_tiff_add_entry(&exif->main, RP_TAG_EXIF, type, 1,
                          &(uint64_t){rp_tiff_lay_out(header, &exif->photo, start, bytes)});
    if (exif->gps.count)
        rp_tiff_add_entry(&exif->main, RP_TAG_GPS, type, 1,
                          &(uint64_t){rp_tiff_lay_out(header, &exif->gps, start, bytes)});
    bytes->failed |= rp_exif_failed(exif);
    return rp_tiff_lay_out(header, &exif->main, start, bytes);
}

/* JPEG and PNG have other places for XMP and profiles, and none for the tags of maps and raw files. */
static bool suits_block(uint16_t tag) {
    return tag != RP_TAG_XMP && (tag <= RP_TAG_EXPOSURE || tag == RP_TAG_ISO || tag == RP_TAG_TIME_TAKEN);
}

static void copy_what_fits(const rp_tiff_directory *from, bool is_main, size_t *room, rp_tiff_directory *to) {
    to->failed = from->failed;
    for (size_t i = 0; i < from->count; i++) {
        const rp_tiff_entry *entry = &from->entries[i];
        if ((is_main && !suits_block(entry->tag)) || rp_tiff_entry_bytes(entry) > *room)
            continue;
        *room -= rp_tiff_entry_bytes(entry);
        rp_tiff_add_entry(to, entry->tag, entry->type, entry->count, entry->values);
    }
}

void rp_exif_make_block(const rp_exif *exif, rp_text *bytes) {
    size_t room = 60000; /* for values; the rules above pass too few tags for their lists to fill the rest */
    rp_exif block = {0};
    copy_what_fits(&exif->gps, false, &room, &block.gps);
    copy_what_fits(&exif->main, true, &room, &block.main);
    copy_what_fits(&exif->photo, false, &room, &block.photo);
    bytes->failed |= rp_exif_failed(&block);
    if (block.main.count || block.photo.count || block.gps.count) {
        rp_text_add(bytes, "II*\0\0\0\0\0", 8);
        uint32_t first = rp_exif_lay_out(&block, &(rp_tiff_header){.offset_bytes = 4}, 0, bytes);
        if (!bytes->failed)
            memcpy(bytes->data + 4, &first, sizeof first);
    }
    rp_exif_free(&block);
}

void rp_exif_free(rp_exif *exif) {
    rp_tiff_directory_free(&exif->main);
    rp_tiff_directory_free(&exif->photo);
    rp_tiff_directory_free(&exif->gps);
}
