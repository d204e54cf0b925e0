#include "formats/image/jpeg_tags.h"

#include "formats/image/tags/carry.h"
#include "formats/image/tags/xmp.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* What a segment's data starts with, the final NUL included. */
static const char EXIF_NAME[] = "Exif\0", XMP_NAME[] = "http://ns.adobe.com/xap/1.0/",
                  PROFILE_NAME[] = "ICC_PROFILE";

enum { APP1 = 0xe1, APP2 = 0xe2, START_OF_SCAN = 0xda, SEGMENT_HEAD = 4, LARGEST_SEGMENT = 65533 };

static void append_from_file(int descriptor, int64_t start, int64_t end, rp_text *text) {
    if (end <= start || text->length + (end - start) > RP_LARGEST_TAG)
        return;
    size_t before = text->length;
    rp_text_add_zeros(text, end - start);
    rp_error ignored;
    if (!text->failed &&
        rp_read_exactly(descriptor, start, text->data + before, end - start, &ignored) != RP_OK)
        text->length = before;
}

void rp_jpeg_read_exif(const rp_reader *reader, unsigned changes, rp_exif *exif) {
    enum { MOST_SEGMENTS = 512 };
    int descriptor = fileno(reader->stream), parts = 0, parts_promised = 0;
    bool has_exif = false;
    rp_text xmp = {0}, profile = {0};
    uint8_t head[SEGMENT_HEAD + sizeof XMP_NAME];
    const uint8_t *data = head + SEGMENT_HEAD;
    int64_t end = reader->place.offset + 2;
    for (int i = 0; i < MOST_SEGMENTS && pread(descriptor, head, sizeof head, end) == sizeof head &&
                    head[0] == 0xff && head[1] != START_OF_SCAN;
         i++) {
        int64_t start = end + SEGMENT_HEAD;
        end += head[1] == 0xff ? 1 : 2 + (head[2] << 8 | head[3]); /* 0xff may pad a marker */
        if (head[1] == APP1 && !has_exif && memcmp(data, EXIF_NAME, sizeof EXIF_NAME - 1) == 0) {
            has_exif = true;
            rp_exif_read_block(descriptor, start + sizeof EXIF_NAME, changes, exif);
        } else if (head[1] == APP1 && !xmp.length && memcmp(data, XMP_NAME, sizeof XMP_NAME) == 0) {
            append_from_file(descriptor, start + (int64_t)sizeof XMP_NAME, end, &xmp);
        } else if (head[1] == APP2 && memcmp(data, PROFILE_NAME, sizeof PROFILE_NAME) == 0 &&
                   data[sizeof PROFILE_NAME] == parts + 1) {
            size_t before = profile.length;
            append_from_file(descriptor, start + (int64_t)sizeof PROFILE_NAME + 2, end, &profile);
            parts += profile.length > before;
            parts_promised = data[sizeof PROFILE_NAME + 1];
        }
    }
    if (parts != parts_promised)
        profile.length = 0;
    if (xmp.length || xmp.failed)
        rp_tiff_replace_bytes(&exif->main, RP_TAG_XMP, RP_TAG_BYTE, &xmp);
    if (profile.length || profile.failed)
        rp_tiff_replace_bytes(&exif->main, RP_TAG_PROFILE, RP_TAG_OPAQUE, &profile);
    free(xmp.data);
    free(profile.data);
}

/* Frees `data`. */
static void make_segment(const char *name, size_t name_size, rp_text *data, rp_text *segment) {
    segment->failed = data->failed;
    if (data->length && !data->failed && name_size + data->length <= LARGEST_SEGMENT) {
        rp_text_add(segment, name, name_size);
        rp_text_add(segment, data->data, data->length);
    }
    free(data->data);
}

bool rp_jpeg_make_tags(const rp_layout *layout, const rp_origin *origin, rp_jpeg_tags *tags) {
    rp_exif exif = {0};
    rp_carry_tags(origin, layout, &exif);
    rp_exif_mark_srgb(&exif, layout);
    rp_text block = {0}, xmp = {0};
    rp_exif_make_block(&exif, &block);
    make_segment(EXIF_NAME, sizeof EXIF_NAME, &block, &tags->exif);
    /* Of a packet that is too long for a segment, the part that outlasts processing is kept. */
    const char *packet = rp_tiff_text(&exif.main, RP_TAG_XMP);
    if (*packet)
        rp_xmp_keep(packet, sizeof XMP_NAME + strlen(packet) > LARGEST_SEGMENT ? RP_CHANGED_VALUES : 0, "",
                    &xmp);
    make_segment(XMP_NAME, sizeof XMP_NAME, &xmp, &tags->xmp);
    const rp_tiff_entry *profile = rp_tiff_find_entry(&exif.main, RP_TAG_PROFILE);
    if (profile)
        rp_text_add(&tags->profile, (const char *)profile->values, rp_tiff_entry_bytes(profile));
    rp_exif_free(&exif);
    return !tags->exif.failed && !tags->xmp.failed && !tags->profile.failed;
}

void rp_jpeg_tags_free(rp_jpeg_tags *tags) {
    free(tags->exif.data);
    free(tags->xmp.data);
    free(tags->profile.data);
}
