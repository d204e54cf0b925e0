#include "formats/image/tags/carry.h"

#include "formats/image/tags/placing.h"
#include "formats/image/tags/shot.h"
#include "formats/image/tags/xmp.h"

#include <stdlib.h>
#include <string.h>

static void keep_lasting_xmp(rp_tiff_directory *tags, unsigned changes, const char *view) {
    rp_text kept = {0};
    const char *packet = rp_tiff_text(tags, RP_TAG_XMP);
    if (*packet || *view)
        rp_xmp_keep(packet, changes, view, &kept);
    rp_tiff_replace_bytes(tags, RP_TAG_XMP, RP_TAG_BYTE, &kept);
}

/* A profile says which colours the samples stand for. That outlasts filters, but not a curve, nor
 * arithmetic that needs floats. */
static bool profile_holds(const rp_origin *origin, const rp_layout *layout) {
    const rp_layout *before = &origin->reader->info.layout;
    return !(origin->changes & RP_CHANGED_CAMERA) && layout->channels == before->channels &&
           layout->is_picture == before->is_picture && !layout->is_srgb &&
           (layout->type != RP_F32 || before->type == RP_F32);
}

static void set_gdal_items(rp_tiff_directory *tags, rp_text *items) {
    rp_text list = {.failed = items->failed};
    if (items->length && !items->failed) {
        rp_text_print(&list, "<GDALMetadata>\n%s</GDALMetadata>", items->data);
        rp_text_add_zeros(&list, 1);
    }
    rp_tiff_replace_bytes(tags, RP_TAG_GDAL_METADATA, RP_TAG_TEXT, &list);
    free(items->data);
}

/* GDAL's other items are statistics, scales and units, which hold only for the samples as they were. */
static void keep_band_names(rp_tiff_directory *tags, bool has_same_bands) {
    static const char end_tag[] = "</Item>", role[] = "role=\"description\"";
    rp_text items = {0};
    const char *item = rp_tiff_text(tags, RP_TAG_GDAL_METADATA), *end;
    for (; has_same_bands && (item = strstr(item, "<Item ")) && (end = strstr(item, end_tag)); item = end)
        if (memmem(item, end - item, role, strlen(role)))
            rp_text_print(&items, "%.*s%s\n", (int)(end - item), item, end_tag);
    set_gdal_items(tags, &items);
}

static void name_bands(rp_tiff_directory *tags, const rp_band_name *names, int count) {
    rp_text items = {0};
    for (int band = 0; band < count; band++) {
        /* GDAL unescapes an item's text once more after parsing it. */
        rp_text once = {0};
        rp_add_xml_text(&once, names[band].text, strlen(names[band].text));
        rp_text_print(&items, "<Item name=\"DESCRIPTION\" sample=\"%d\" role=\"description\">", band);
        items.failed |= once.failed;
        if (!once.failed)
            rp_add_xml_text(&items, once.data, once.length);
        rp_text_print(&items, "</Item>\n");
        free(once.data);
    }
    set_gdal_items(tags, &items);
}

/* Reads what the frame that a registered image was fitted to says of the pixels' places. */
static void read_view(const rp_origin *origin, const rp_placement *placement, rp_exif *exif) {
    const rp_reader *view = origin->view;
    if (!view || !view->info.format->codec->read_exif)
        return;
    bool is_moved = placement->is_moved || placement->is_warped;
    view->info.format->codec->read_exif(
        view, (is_moved ? RP_CHANGED_PLACES : 0) | (origin->changes & RP_CHANGED_ORIENTATION), exif);
    rp_correct_orientation(&exif->main, placement);
    if (is_moved) {
        rp_correct_map_position(&exif->main, placement);
        rp_tiff_remove_entry(&exif->main, RP_TAG_XMP);
    }
}

static void take_geometry(const rp_tiff_directory *from, rp_tiff_directory *to) {
    to->failed |= from->failed;
    for (const rp_tiff_entry *entry = from->entries; from->count && entry < from->entries + from->count;
         entry++) {
        if (!rp_tells_geometry(entry->tag))
            continue;
        rp_tiff_remove_entry(to, entry->tag);
        rp_tiff_add_entry(to, entry->tag, entry->type, entry->count, entry->values);
    }
}

static void correct(const rp_origin *origin, const rp_layout *layout, const char *view_xmp,
                    rp_tiff_directory *tags) {
    unsigned changes = origin->changes;
    keep_lasting_xmp(tags, changes, view_xmp);
    rp_correct_orientation(tags, &layout->placement);
    bool is_lost = (layout->changes & RP_CHANGED_CAMERA && !origin->is_aligned) || layout->view.is_registered;
    if (changes & RP_CHANGED_PLACES)
        rp_correct_map_position(tags, is_lost ? NULL : &layout->placement);
    if (!profile_holds(origin, layout))
        rp_tiff_remove_entry(tags, RP_TAG_PROFILE);
    if (changes)
        keep_band_names(tags, layout->channels == origin->reader->info.layout.channels);
}

static void add_version(rp_exif *exif) {
    rp_tiff_add_entry(&exif->photo, RP_TAG_EXIF_VERSION, RP_TAG_OPAQUE, 4, "0232");
}

void rp_carry_tags(const rp_origin *origin, const rp_layout *layout, rp_exif *exif) {
    const rp_reader *reader = origin->reader;
    if (reader && reader->info.format->codec->read_exif) {
        reader->info.format->codec->read_exif(reader, origin->changes, exif);
        rp_exif view = {0};
        read_view(origin, &layout->placement, &view);
        correct(origin, layout, rp_tiff_text(&view.main, RP_TAG_XMP), &exif->main);
        take_geometry(&view.main, &exif->main);
        take_geometry(&view.photo, &exif->photo);
        rp_exif_free(&view);
    } else if (reader) {
        rp_shot shot = rp_origin_shot(origin);
        rp_exif_add_shot(exif, &shot);
        if (exif->photo.count)
            add_version(exif);
    }
    if (origin->band_count == layout->channels)
        name_bands(&exif->main, origin->bands, origin->band_count);
}

void rp_exif_mark_srgb(rp_exif *exif, const rp_layout *layout) {
    if (!layout->is_picture || !layout->is_srgb)
        return;
    add_version(exif);
    rp_tiff_add_entry(&exif->photo, RP_TAG_COLOUR_SPACE, RP_TAG_SHORT, 1, &(uint16_t){1});
}
