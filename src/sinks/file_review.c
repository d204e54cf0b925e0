/* A note is an item, an extension and a size. Since version 2 of the state, the item is negative and the time
 * of change follows. */
#include "sinks/file_review.h"

#include "core/system.h"
#include "sinks/set_paths.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

typedef struct file_note {
    int64_t item, size, time;
    const char *extension;
    bool has_time;
} file_note;

static int64_t nanoseconds(struct timespec time) {
    return (int64_t)((uint64_t)time.tv_sec * RP_SECOND + (uint64_t)time.tv_nsec);
}

void rp_note_file(rp_text *notes, int item, const char *extension, const char *path) {
    struct stat file = {.st_size = -1};
    stat(path, &file);
    rp_pack_number(notes, -1 - item);
    rp_pack_string(notes, extension);
    rp_pack_number(notes, file.st_size);
    rp_pack_number(notes, nanoseconds(file.st_mtim));
}

/* Its item is -1 after the last. */
static file_note next_note(rp_bytes *notes) {
    if (!notes->size)
        return (file_note){.item = -1};
    int64_t item = rp_unpack_number(notes);
    file_note note = {item < 0 ? ~item : item, .extension = rp_unpack_string(notes), .has_time = item < 0};
    note.size = rp_unpack_number(notes);
    note.time = note.has_time ? rp_unpack_number(notes) : 0;
    return note;
}

/* Data that never reached the disk reads as whole blocks of zeros. Looks at up to `most`. */
static bool has_blank_block(const char *path, int64_t most) {
    static const char zeros[4096];
    char block[sizeof zeros];
    FILE *file = fopen(path, "rbe");
    bool has = !file;
    for (size_t size, count = 0; !has && most-- && (size = fread(block, 1, sizeof block, file)); count++)
        has = (size > 64 || !count) && memcmp(block, zeros, size) == 0;
    if (file)
        fclose(file);
    return has;
}

static bool is_readable(const char *path) {
    rp_reader *reader = NULL;
    rp_image image = {0};
    rp_error unused;
    bool is = rp_reader_open(path, NULL, &reader, &unused) == RP_OK &&
              rp_image_allocate(&image, &rp_reader_info(reader)->layout, &unused) == RP_OK &&
              rp_reader_read(reader, &image, &unused) == RP_OK;
    rp_image_free(&image);
    rp_reader_close(reader);
    return is;
}

/* No run would have written it so. */
static bool is_damaged(const char *path, const struct stat *file, const file_note *note) {
    const rp_format *format = rp_format_of_path(path);
    return format && format != &rp_format_raw ? !is_readable(path) : file->st_size < note->size;
}

static bool is_as_noted(const rp_file_review *review, const struct stat *file, const file_note *note) {
    int64_t time = nanoseconds(file->st_mtim);
    return file->st_size == note->size &&
           (note->has_time ? time == note->time : time <= nanoseconds(review->last_write));
}

/* Whether it counts as done. `note` is NULL if there is none for this path. */
static bool judge(const rp_file_review *review, const char *path, const file_note *note) {
    struct stat file;
    if (stat(path, &file) != 0 || !file.st_size)
        return false;
    if (note && is_as_noted(review, &file, note))
        return review->is_synced || !has_blank_block(path, INT64_MAX);
    bool is_in_doubt = (note && note->has_time && !review->is_void) ||
                       nanoseconds(file.st_mtim) > nanoseconds(review->last_write);
    if (!is_in_doubt || (note && is_damaged(path, &file, note)) ||
        (!review->has_ended && has_blank_block(path, 1)))
        return false;
    rp_hashes_add(&review->findings->doubted, rp_path_hash(path));
    return note && review->compares;
}

static bool review_item(const rp_sink *sink, const rp_file_review *review, const rp_sink_item *item,
                        const file_note *note) {
    const rp_frame_ref *frame = &review->refs[item->source];
    const char *extension = note ? note->extension : item->extension;
    if (!frame->present || !extension || !rp_has_set_files(sink, item))
        return !note;
    char *path = rp_set_file_path(sink, item, review->set, frame, extension),
         *earlier = rp_set_file_path(sink, item, review->earlier_set, frame, extension);
    review->findings->doubted.failed |= !path || !earlier;
    bool has_moved = path && earlier && strcmp(path, earlier) != 0, holds = !note;
    struct stat file;
    if (has_moved && note && stat(earlier, &file) == 0 && is_as_noted(review, &file, note))
        rp_pack_string(&review->findings->misnumbered, earlier);
    if (path && !review->renewed)
        holds |= judge(review, path, has_moved ? NULL : note);
    else if (path && note)
        rp_note_file(review->renewed, (int)note->item, extension, path);
    free(path);
    free(earlier);
    return holds;
}

bool rp_verify_set_files(const rp_sink *sink, const rp_file_review *review, rp_bytes notes) {
    bool holds = true;
    file_note note = next_note(&notes);
    for (int i = 0; i < sink->item_count; i++) {
        bool is_noted = note.item == i && !notes.failed;
        holds &= review_item(sink, review, &sink->items[i], is_noted ? &note : NULL);
        if (is_noted)
            note = next_note(&notes);
    }
    return holds && note.item < 0;
}
