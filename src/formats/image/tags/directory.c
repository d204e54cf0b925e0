#include "formats/image/tags/directory.h"

#include "core/grow.h"
#include "formats/image/number_types.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MOST_ENTRIES = 4096, BIG_VERSION = 43, LAST_CLASSIC_TYPE = 13 };

/* 0 for an unknown type. */
static size_t type_bytes(uint16_t type) {
    static const uint8_t sizes[] = {0, 1, 1, 2, 4, 8, 1, 1, 2, 4, 8, 4, 8, 4, 0, 0, 8, 8, 8};
    return type < RP_COUNT(sizes) ? sizes[type] : 0;
}

static bool read_at(const rp_tiff_header *header, uint64_t offset, void *bytes, size_t size) {
    rp_error ignored;
    return offset <= INT64_MAX / 2 && rp_read_exactly(header->descriptor, (int64_t)(header->start + offset),
                                                      bytes, size, &ignored) == RP_OK;
}

bool rp_tiff_read_header(int descriptor, uint64_t start, rp_tiff_header *header) {
    uint8_t bytes[16];
    *header = (rp_tiff_header){.descriptor = descriptor, .start = start};
    if (!read_at(header, 0, bytes, sizeof bytes))
        return false;
    header->big_endian = *bytes == 'M';
    header->offset_bytes = rp_unsigned_at(bytes + 2, 2, header->big_endian) == BIG_VERSION ? 8 : 4;
    header->first = rp_unsigned_at(bytes + header->offset_bytes, header->offset_bytes, header->big_endian);
    return true;
}

const rp_tiff_entry *rp_tiff_find_entry(const rp_tiff_directory *directory, uint16_t tag) {
    for (size_t i = 0; i < directory->count; i++)
        if (directory->entries[i].tag == tag)
            return &directory->entries[i];
    return NULL;
}

uint64_t rp_tiff_number(const rp_tiff_directory *directory, uint16_t tag, uint64_t index) {
    const rp_tiff_entry *entry = rp_tiff_find_entry(directory, tag);
    if (!entry || index >= entry->count)
        return 0;
    return rp_unsigned_at(entry->values + index * type_bytes(entry->type), type_bytes(entry->type), false);
}

double rp_tiff_real(const rp_tiff_directory *directory, uint16_t tag, uint64_t index) {
    /* By type: unsigned, signed, float, or a dash for what is no number. */
    static const char kinds[] = "-u-uuui-iiiff---ui-";
    const rp_tiff_entry *entry = rp_tiff_find_entry(directory, tag);
    if (!entry || index >= entry->count || kinds[entry->type] == '-')
        return NAN;
    bool is_fraction = entry->type == RP_TAG_FRACTION || entry->type == RP_TAG_SIGNED_FRACTION;
    rp_number_type type = {kinds[entry->type], is_fraction ? 4 : type_bytes(entry->type), false};
    const uint8_t *value = entry->values + index * type_bytes(entry->type);
    double divisor = is_fraction ? rp_number_value(type, value + 4) : 1;
    return divisor != 0 ? rp_number_value(type, value) / divisor : NAN;
}

double rp_tiff_mean(const rp_tiff_directory *directory, uint16_t tag, double otherwise) {
    const rp_tiff_entry *entry = rp_tiff_find_entry(directory, tag);
    double sum = 0;
    for (uint64_t i = 0; entry && i < entry->count; i++)
        sum += rp_tiff_real(directory, tag, i);
    return entry ? sum / (double)entry->count : otherwise;
}

double rp_tiff_positive_real(const rp_tiff_directory *directory, uint16_t tag) {
    double value = rp_tiff_real(directory, tag, 0);
    return isfinite(value) && value > 0 ? value : 0;
}

const char *rp_tiff_text(const rp_tiff_directory *directory, uint16_t tag) {
    const rp_tiff_entry *entry = rp_tiff_find_entry(directory, tag);
    return entry ? (const char *)entry->values : "";
}

size_t rp_tiff_entry_bytes(const rp_tiff_entry *entry) {
    return entry->count * type_bytes(entry->type);
}

void rp_tiff_add_entry(rp_tiff_directory *directory, uint16_t tag, uint16_t type, uint64_t count,
                       const void *values) {
    if (rp_tiff_find_entry(directory, tag))
        return;
    rp_tiff_entry *grown = rp_grow(directory->entries, directory->count, &directory->capacity, sizeof *grown);
    if (grown)
        directory->entries = grown;
    uint8_t *copy = grown ? calloc(count * type_bytes(type) + 1, 1) : NULL;
    directory->failed |= !copy;
    if (copy)
        grown[directory->count++] =
            (rp_tiff_entry){tag, type, count, memcpy(copy, values, count * type_bytes(type))};
}

void rp_tiff_add_text(rp_tiff_directory *directory, uint16_t tag, const char *text) {
    if (*text)
        rp_tiff_add_entry(directory, tag, RP_TAG_TEXT, strlen(text) + 1, text);
}

void rp_tiff_remove_entry(rp_tiff_directory *directory, uint16_t tag) {
    for (size_t i = 0; i < directory->count; i++) {
        if (directory->entries[i].tag == tag) {
            free(directory->entries[i].values);
            directory->entries[i] = directory->entries[--directory->count];
            return;
        }
    }
}

void rp_tiff_replace_bytes(rp_tiff_directory *directory, uint16_t tag, uint16_t type, rp_text *bytes) {
    rp_tiff_remove_entry(directory, tag);
    directory->failed |= bytes->failed;
    if (bytes->length && !bytes->failed)
        rp_tiff_add_entry(directory, tag, type, bytes->length, bytes->data);
    free(bytes->data);
    *bytes = (rp_text){0};
}

static void read_entry(const rp_tiff_header *header, uint16_t tag, const uint8_t *stored,
                       rp_tiff_directory *directory) {
    size_t width = header->offset_bytes;
    uint16_t type = rp_unsigned_at(stored + 2, 2, header->big_endian);
    uint64_t count = rp_unsigned_at(stored + 4, width, header->big_endian);
    if (!type_bytes(type) || !count || count > RP_LARGEST_TAG / type_bytes(type))
        return;
    size_t size = count * type_bytes(type),
           word = type == RP_TAG_FRACTION || type == RP_TAG_SIGNED_FRACTION ? 4 : type_bytes(type);
    uint8_t *values = malloc(size);
    directory->failed |= !values;
    if (values && size <= width)
        memcpy(values, stored + 4 + width, size);
    if (values &&
        (size <= width ||
         read_at(header, rp_unsigned_at(stored + 4 + width, width, header->big_endian), values, size))) {
        for (size_t i = 0; header->big_endian && i < size; i += word)
            memcpy(values + i, &(uint64_t){rp_unsigned_at(values + i, word, true)}, word);
        rp_tiff_add_entry(directory, tag, type, count, values);
    }
    free(values);
}

static size_t count_bytes(const rp_tiff_header *header) {
    return header->offset_bytes == 8 ? 8 : 2;
}

static size_t entry_bytes(const rp_tiff_header *header) {
    return 4 + 2 * header->offset_bytes;
}

/* The count, the list and the link to the next directory; NULL if they cannot be read. One read is enough for
 * most. A link that the file's end cuts off is 0. */
static uint8_t *read_list(const rp_tiff_header *header, uint64_t offset, uint64_t *count, bool *failed) {
    uint8_t start[1024] = {0};
    ssize_t got = offset && offset <= INT64_MAX / 2
                      ? pread(header->descriptor, start, sizeof start, (off_t)(header->start + offset))
                      : 0;
    *count = rp_unsigned_at(start, count_bytes(header), header->big_endian);
    if (*count == 0 || *count > MOST_ENTRIES)
        return NULL;
    size_t needed = count_bytes(header) + *count * entry_bytes(header), size = needed + header->offset_bytes;
    uint8_t *list = calloc(size, 1);
    *failed |= !list;
    if (list && size <= sizeof start)
        memcpy(list, start, size);
    else if (list)
        got = pread(header->descriptor, list, size, (off_t)(header->start + offset));
    if (got >= (ssize_t)needed)
        return list;
    free(list);
    return NULL;
}

bool rp_tiff_read_directory(const rp_tiff_header *header, uint64_t offset, rp_tiff_filter *wanted,
                            const void *user, rp_tiff_directory *directory) {
    uint64_t count;
    uint8_t *list = read_list(header, offset, &count, &directory->failed);
    if (!list)
        return false;
    const uint8_t *stored = list + count_bytes(header);
    for (uint64_t i = 0; i < count; i++, stored += entry_bytes(header)) {
        uint16_t tag = rp_unsigned_at(stored, 2, header->big_endian);
        if ((!wanted || wanted(tag, user)) && !rp_tiff_find_entry(directory, tag))
            read_entry(header, tag, stored, directory);
    }
    directory->next = rp_unsigned_at(stored, header->offset_bytes, header->big_endian);
    free(list);
    return true;
}

void rp_tiff_directory_free(rp_tiff_directory *directory) {
    for (size_t i = 0; i < directory->count; i++)
        free(directory->entries[i].values);
    free(directory->entries);
    *directory = (rp_tiff_directory){0};
}

static int compare_tags(const void *a, const void *b) {
    return ((const rp_tiff_entry *)a)->tag - ((const rp_tiff_entry *)b)->tag;
}

static void add_number(rp_text *bytes, uint64_t number, size_t width) {
    rp_text_add(bytes, (const char *)&number, width);
}

/* Values come first, then the list. Both start at even offsets. */
uint64_t rp_tiff_lay_out(const rp_tiff_header *header, rp_tiff_directory *directory, uint64_t start,
                         rp_text *bytes) {
    if (directory->count)
        qsort(directory->entries, directory->count, sizeof *directory->entries, compare_tags);
    size_t width = header->offset_bytes;
    rp_text list = {0};
    for (size_t i = 0; i < directory->count; i++) {
        const rp_tiff_entry *entry = &directory->entries[i];
        if (entry->type > LAST_CLASSIC_TYPE && width == 4)
            continue;
        size_t size = entry->count * type_bytes(entry->type);
        add_number(bytes, 0, (start + bytes->length) % 2);
        add_number(&list, entry->tag, 2);
        add_number(&list, entry->type, 2);
        add_number(&list, entry->count, width);
        add_number(&list, size <= width ? rp_unsigned_at(entry->values, size, false) : start + bytes->length,
                   width);
        if (size > width)
            rp_text_add(bytes, (const char *)entry->values, size);
    }
    add_number(bytes, 0, (start + bytes->length) % 2);
    uint64_t offset = start + bytes->length;
    add_number(bytes, list.length / entry_bytes(header), count_bytes(header));
    add_number(&list, directory->next, width);
    if (!list.failed)
        rp_text_add(bytes, list.data, list.length);
    bytes->failed |= list.failed;
    free(list.data);
    return offset;
}
