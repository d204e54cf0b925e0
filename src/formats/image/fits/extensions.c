#include "formats/image/fits/extensions.h"

#include "core/grow.h"
#include "formats/image/fits/hdus.h"

#include <inttypes.h>
#include <string.h>
#include <strings.h>

#define SCIENCE "SCI|SCIENCE|IMAGE|DATA|FLUX"
#define AUXILIARY                                                                                            \
    "ERR|ERROR|ERRORS|SIG|SIGMA|STDDEV|RMS|NOISE|UNCERT|UNCERTAINTY|VAR|VARIANCE|IVAR|INVVAR|STAT|DQ|"       \
    "GROUPDQ|PIXELDQ|QUAL|QUALITY|FLAG|FLAGS|MASK|MSK|BPM|BADPIX|WHT|WEIGHT|WEIGHTS|CON|CTX|EXPMAP|BKG|"     \
    "PSF|WCSDVARR|IMARR|THUMB|THUMBNAIL|PREVIEW|ICCPROFILE"

typedef struct image {
    rp_fits_hdu hdu;
    int64_t number; /* of its HDU; the primary one is 0 */
    int64_t chip;   /* CCDCHIP, by which Hubble tells extensions of one name apart; -1 without it */
} image;

typedef struct image_list {
    image *at;
    size_t count, capacity;
    bool breaks_off;
} image_list;

/* Whether one of the name's runs of letters is among the choices. */
static bool has_word(const char *name, const char *choices) {
    char word[RP_FITS_TEXT_SIZE];
    for (size_t length = 0;; name++) {
        bool is_letter = rp_lower(*name) >= 'a' && rp_lower(*name) <= 'z';
        word[length] = (char)(is_letter ? *name : '\0');
        if (!is_letter && length && rp_choice_index(choices, word) >= 0)
            return true;
        if (!*name)
            return false;
        length = is_letter ? length + 1 : 0;
    }
}

bool rp_fits_is_auxiliary(const char *name) {
    return has_word(name, AUXILIARY);
}

static void find_images(const rp_reader *reader, image_list *list, rp_contents *contents) {
    rp_fits_header header = {0};
    rp_fits_hdu hdu = {0};
    rp_error ignored;
    int status;
    for (int64_t number = 0; (status = rp_fits_read_hdu(reader, hdu.end, &header, &hdu, &ignored)) == RP_OK;
         number++) {
        contents->is_costly = number >= RP_LONG_LIST;
        if (!hdu.is_image)
            continue;
        image *grown = rp_grow(list->at, list->count, &list->capacity, sizeof *grown);
        contents->failed |= !grown;
        if (!grown)
            break;
        list->at = grown;
        grown[list->count++] = (image){hdu, number, rp_fits_integer(&header, "CCDCHIP", -1)};
    }
    contents->failed |= status == RP_ERROR_MEMORY;
    /* After the last HDU only padding may follow, or less than a header. */
    char next = '\0';
    if (status == RP_END && reader->file.st_size - hdu.end >= RP_FITS_RECORD)
        rp_read_exactly(fileno(reader->stream), hdu.end, &next, 1, &ignored);
    list->breaks_off =
        status != RP_END || (next && next != ' ') || hdu.end - reader->file.st_size >= RP_FITS_RECORD;
    rp_fits_header_free(&header);
}

static bool has_same_size(const rp_fits_hdu *a, const rp_fits_hdu *b) {
    return a->width == b->width && a->height == b->height;
}

static bool is_numbered(const char *name) {
    return strpbrk(name, "0123456789");
}

/* The image by which the others are judged. A small one in the primary header is their preview. */
static const image *find_main(const image_list *list) {
    const image *found = NULL;
    for (const image *each = list->at; each < list->at + list->count; each++) {
        const rp_fits_hdu *hdu = &each->hdu;
        if (rp_fits_is_auxiliary(hdu->name))
            continue;
        if (found)
            return !*found->hdu.name && !found->number &&
                           (is_numbered(hdu->name) || has_word(hdu->name, SCIENCE)) &&
                           found->hdu.width * found->hdu.height < hdu->width * hdu->height
                       ? each
                       : found;
        found = each;
    }
    return found ? found : list->at;
}

/* Beside an image that calls itself the science data, all that do not are about it. */
static bool holds_frames(const image *each, const image *main) {
    const rp_fits_hdu *hdu = &each->hdu;
    if (each->number < main->number)
        return false;
    if (strcasecmp(hdu->name, main->hdu.name) == 0)
        return true;
    if (rp_fits_is_auxiliary(hdu->name))
        return false;
    return has_word(hdu->name, SCIENCE) ||
           (!has_word(main->hdu.name, SCIENCE) && (is_numbered(hdu->name) || has_same_size(hdu, &main->hdu)));
}

static bool is_same_camera(const image *a, const image *b) {
    return has_same_size(&a->hdu, &b->hdu) && a->hdu.bits == b->hdu.bits &&
           a->hdu.channels == b->hdu.channels && a->chip == b->chip &&
           strcasecmp(a->hdu.name, b->hdu.name) == 0;
}

static void add_part(const image *first, rp_contents *contents) {
    char name[RP_PART_NAME_SIZE];
    int used = *first->hdu.name ? snprintf(name, sizeof name, "%s", first->hdu.name)
                                : snprintf(name, sizeof name, "HDU%" PRId64, first->number);
    if (first->chip >= 0 && !is_numbered(name))
        snprintf(name + used, sizeof name - used, "%" PRId64, first->chip);
    rp_add_part(contents, name);
}

/* Gives false if the image was cut short. */
static bool add_frames(const rp_reader *reader, const rp_fits_hdu *hdu, rp_part *part,
                       rp_contents *contents) {
    int64_t page = contents->page_count, present = rp_fits_frames_present(reader, hdu);
    /* A damaged header may promise any number of compressed frames, and none takes less than a bit. */
    if (present / 8 > hdu->end - hdu->data)
        present = 0;
    rp_add_pages(contents, hdu->offset, present, 0);
    if (present < hdu->frames)
        rp_add_lost_page(contents);
    for (; part && page < contents->page_count; page++)
        rp_add_to_part(contents, part, page);
    return present == hdu->frames;
}

static void sort_images(const rp_reader *reader, const image_list *list, rp_contents *contents) {
    const image *main = find_main(list), *end = list->at + list->count;
    size_t latest[RP_MAX_CAMERAS] = {0}; /* each part's image */
    bool has_cameras = false, is_whole = true;
    for (const image *each = main; each < end; each++)
        has_cameras |= holds_frames(each, main) && !is_same_camera(each, main);
    for (const image *each = main; each < end; each++) {
        if (!holds_frames(each, main))
            continue;
        size_t part = 0;
        while (part < contents->part_count && !is_same_camera(each, &list->at[latest[part]]))
            part++;
        if (has_cameras && part == contents->part_count)
            add_part(each, contents);
        bool has_part = part < contents->part_count;
        if (has_part)
            latest[part] = each - list->at;
        is_whole = add_frames(reader, &each->hdu, has_part ? &contents->parts[part] : NULL, contents);
    }
    if (is_whole && list->breaks_off) {
        rp_add_lost_page(contents);
        rp_report_loss(contents);
    }
}

void rp_fits_list_frames(rp_reader *reader, rp_contents *contents) {
    image_list list = {0};
    find_images(reader, &list, contents);
    if (list.count)
        sort_images(reader, &list, contents);
    free(list.at);
}
