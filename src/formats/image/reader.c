/* Opens a file, chooses its codec, and makes the checks that all codecs share. */
#include "formats/image/codec.h"

#include "core/module.h"
#include "core/text.h"
#include "formats/image/format.h"
#include "formats/image/jpeg_frames.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static int name_failure(const rp_reader *reader, int status, rp_error *error) {
    if (status != RP_OK && reader->page != 0)
        rp_error_prepend(error, "page %" PRId64 ": ", reader->page);
    if (status != RP_OK && reader->part && *reader->part->name)
        rp_error_prepend(error, "%s: ", reader->part->name);
    if (status != RP_OK)
        rp_error_prepend(error, "%s: ", reader->path);
    return status;
}

static int check_kind(const struct stat *file, rp_error *error) {
    if (S_ISDIR(file->st_mode))
        return rp_fail(error, RP_ERROR_DATA, "this is a folder, not an image file");
    if (!S_ISREG(file->st_mode))
        return rp_fail(error, RP_ERROR_DATA, "this is a %s, not an image file; save its data to a file first",
                       S_ISFIFO(file->st_mode) ? "pipe" : "device or socket");
    return file->st_size > 0 ? RP_OK : rp_fail(error, RP_ERROR_DATA, "the file is empty");
}

static int open_stream(rp_reader *reader, rp_error *error) {
    /* Look first, as merely opening a pipe or a device disturbs whoever is at its other end. */
    if (stat(reader->path, &reader->file) != 0)
        return rp_fail_read(errno, error);
    RP_TRY(check_kind(&reader->file, error));
    int descriptor = open(reader->path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    if (descriptor < 0)
        return rp_fail_read(errno, error);
    if (fstat(descriptor, &reader->file) == 0)
        reader->stream = fdopen(descriptor, "rb");
    if (reader->stream)
        return RP_OK;
    int status = rp_fail_read(errno, error);
    close(descriptor);
    return status;
}

static void close_codec(rp_reader *reader) {
    if (reader->state && reader->info.format->codec->close)
        reader->info.format->codec->close(reader);
    free(reader->state);
    reader->state = NULL;
    rp_contents_release(reader->contents);
    reader->contents = NULL;
}

static int open_as(rp_reader *reader, const rp_format *format, const rp_camera_options *camera,
                   rp_error *error) {
    close_codec(reader);
    reader->info.format = format;
    reader->info.packet = RP_PIXELS;
    if (format->codec->lacks)
        return rp_fail(error, RP_ERROR_UNSUPPORTED, "%s", format->codec->lacks);
    reader->state = calloc(1, format->codec->state_size);
    return reader->state ? format->codec->open(reader, camera, error) : rp_fail_memory(error);
}

static int open_camera_raw(rp_reader *reader, const rp_camera_options *camera, rp_error *error) {
    void *format;
    RP_TRY(rp_module_find(RP_MODULE_RAW, "rp_format_camera_raw", &format, error));
    return open_as(reader, format, camera, error);
}

static int open_by_content(rp_reader *reader, const rp_camera_options *camera, rp_error *error) {
    reader->extension = rp_extension_of(reader->path);
    uint8_t start[32];
    ssize_t size = pread(fileno(reader->stream), start, sizeof start, 0);
    if (size < 0)
        return rp_fail_read(errno, error);
    const rp_foreign_kind *foreign_content = rp_foreign_kind_of_content(start, size);
    const rp_foreign_kind *foreign_name = rp_foreign_kind_of_extension(reader->extension);
    const rp_format *by_content = foreign_content ? NULL : rp_format_of_content(start, size);
    const rp_format *by_name = rp_format_of_input_path(reader->path);
    if (by_name == &rp_format_jpeg && rp_is_multipart(start, size))
        by_content = by_name;

    /* Headerless samples can begin like any signature, so the file is tried as headerless first. */
    if (by_name == &rp_format_raw || (!by_name && !foreign_name && camera->width)) {
        int status = open_as(reader, &rp_format_raw, camera, error);
        rp_error ignored;
        int second = status != RP_OK && by_content ? open_as(reader, by_content, camera, &ignored) : status;
        /* Some cameras call their own format .raw. */
        if (second == RP_AGAIN || (status != RP_OK && foreign_content == &rp_camera_raw))
            return open_camera_raw(reader, camera, error);
        return second == RP_OK ? RP_OK : status;
    }
    if (by_content && !(by_content == &rp_format_tiff && foreign_name == &rp_camera_raw)) {
        int status = open_as(reader, by_content, camera, error);
        return status == RP_AGAIN ? open_camera_raw(reader, camera, error) : status;
    }
    const rp_foreign_kind *foreign = foreign_content ? foreign_content : foreign_name;
    if (foreign)
        return foreign == &rp_camera_raw ? open_camera_raw(reader, camera, error)
                                         : rp_refuse_foreign(foreign, error);
    if (by_name)
        return rp_fail(error, RP_ERROR_DATA,
                       "the file is damaged, or is not the %s image that its name promises", by_name->name);
    return rp_fail(error, RP_ERROR_INVALID,
                   "this is not a PNG, TIFF, JPEG, PNM, FITS, .npy or camera raw file; if it is headerless, "
                   "give --size WxH");
}

int rp_reader_open(const char *path, const rp_camera_options *camera, rp_reader **reader, rp_error *error) {
    *reader = NULL;
    rp_reader *opened = calloc(1, sizeof *opened);
    if (opened)
        opened->path = strdup(path);
    int status = opened && opened->path ? open_stream(opened, error) : rp_fail_memory(error);
    if (status == RP_OK)
        status = open_by_content(opened, camera ? camera : &(rp_camera_options){0}, error);
    if (status != RP_OK) {
        rp_error_prepend(error, "%s: ", path);
        rp_reader_close(opened);
        return status;
    }
    opened->unread = true;
    *reader = opened;
    return RP_OK;
}

int64_t rp_reader_page_count(rp_reader *reader) {
    if (reader->part)
        return (int64_t)reader->part->count;
    if (reader->is_single)
        return 1;
    const rp_contents *contents = rp_reader_contents(reader);
    return contents ? contents->page_count : 2; /* without memory the second fails */
}

int rp_reader_parts(rp_reader *reader, rp_parts *parts, rp_error *error) {
    *parts = (rp_parts){0};
    if (!reader->info.format->codec->has_parts)
        return RP_OK;
    const rp_contents *contents = rp_reader_contents(reader);
    if (!contents)
        return name_failure(reader, rp_fail_memory(error), error);
    if (*contents->refusal)
        return rp_fail(error, RP_ERROR_UNSUPPORTED, "%s: %s", reader->path, contents->refusal);
    *parts = (rp_parts){(int)contents->part_count, contents->has_planes_and_times, contents->set_size};
    return RP_OK;
}

const char *rp_reader_part_name(const rp_reader *reader, int part) {
    return reader->contents->parts[part].name;
}

int rp_reader_choose_part(rp_reader *reader, const char *part, rp_error *error) {
    if (!part)
        return RP_OK;
    rp_parts parts;
    RP_TRY(rp_reader_parts(reader, &parts, error));
    if (!parts.count && !*part)
        return RP_OK;
    reader->part = parts.count ? rp_find_part(reader->contents, part) : NULL;
    reader->unread = false;
    return reader->part ? RP_OK
                        : rp_fail(error, RP_ERROR_DATA,
                                  "%s: lacks '%s', which its camera's first files hold; it is truncated, or "
                                  "belongs to another camera, which a pattern with {cam} can say",
                                  reader->path, part);
}

static int go_to_place(rp_reader *reader, rp_error *error) {
    const rp_contents *contents = rp_reader_contents(reader);
    if (!contents)
        return rp_fail_memory(error);
    reader->place = rp_find_page(contents, reader->part ? reader->part->pages[reader->page] : reader->page);
    if (reader->place.offset != RP_LOST)
        return reader->info.format->codec->seek(reader, error);
    rp_error_set(error, "frames are missing here; the file is truncated or damaged, or was never finished");
    int64_t last = contents->page_count - 1;
    if (reader->part && rp_find_page(contents, last).offset == RP_LOST)
        rp_error_append(error, ", and ends before its page %" PRId64, last);
    return RP_ERROR_DATA;
}

int rp_reader_seek(rp_reader *reader, int64_t page, rp_error *error) {
    if (page == reader->page && reader->unread)
        return RP_OK;
    int64_t count = rp_reader_page_count(reader);
    if (page < 0 || page >= count)
        return rp_fail(error, RP_ERROR_DATA, "%s: there is no page %" PRId64 " in its %" PRId64 " page%s",
                       reader->path, page, count, rp_plural(count));
    reader->page = page;
    int status = go_to_place(reader, error);
    reader->unread = status == RP_OK;
    return name_failure(reader, status, error);
}

void rp_reader_expect_bands(rp_reader *reader, int bands) {
    reader->bands_expected = bands;
    reader->unread &= reader->info.layout.channels >= bands;
}

int rp_reader_go_to(rp_reader *reader, rp_page page, rp_error *error) {
    RP_TRY(rp_reader_choose_part(reader, page.part, error));
    return rp_reader_seek(reader, page.number, error);
}

const rp_file_info *rp_reader_info(const rp_reader *reader) {
    return &reader->info;
}

rp_tags rp_reader_tags(rp_reader *reader) {
    const rp_codec *codec = reader->info.format->codec;
    return codec->read_tags ? codec->read_tags(reader) : (rp_tags){0};
}

void rp_reader_correct_tags(rp_reader *reader, rp_tags *tags) {
    if (reader->info.format->codec->has_late_tags)
        *tags = rp_reader_tags(reader);
}

rp_shot rp_reader_shot(const rp_reader *reader) {
    return rp_origin_shot(&(rp_origin){.reader = reader});
}

uint64_t rp_reader_position(const rp_reader *reader) {
    const rp_codec *codec = reader->info.format->codec;
    return codec->hash_position ? codec->hash_position(reader) : 0;
}

static int read_page(rp_reader *reader, const rp_image *into, rp_error *error) {
    const rp_layout *ours = &reader->info.layout, *theirs = &into->layout;
    if (!reader->unread)
        return rp_fail(error, RP_ERROR_INVALID, "the page has been read already, or could not be reached");
    if (theirs->width != ours->width || theirs->height != ours->height ||
        theirs->channels != ours->channels || theirs->type != ours->type ||
        (theirs->coding && theirs->coding != reader->info.packet) ||
        into->pitch < rp_layout_row_bytes(theirs))
        return rp_fail(error, RP_ERROR_INVALID, "the buffer does not fit its %s image",
                       rp_layout_describe(ours).text);
    reader->unread = false;
    return reader->info.format->codec->read(reader, into, error);
}

int rp_reader_read(rp_reader *reader, const rp_image *into, rp_error *error) {
    return name_failure(reader, read_page(reader, into, error), error);
}

void rp_reader_close(rp_reader *reader) {
    if (!reader)
        return;
    close_codec(reader);
    if (reader->stream)
        fclose(reader->stream);
    free(reader->path);
    free(reader);
}
