/* Opens a file, chooses its codec, and makes the checks that all codecs share. */
#include "formats/image/codec.h"

#include "core/text.h"
#include "formats/image/format.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static int name_failure(const rp_reader *reader, int status, rp_error *error) {
    if (status != RP_OK && reader->page != 0)
        rp_error_prepend(error, "page %" PRId64 ": ", reader->page);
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
}

static int open_as(rp_reader *reader, const rp_format *format, const rp_camera_options *camera,
                   rp_error *error) {
    close_codec(reader);
    reader->info.format = format;
    if (format->codec->lacks)
        return rp_fail(error, RP_ERROR_UNSUPPORTED, "%s", format->codec->lacks);
    reader->state = calloc(1, format->codec->state_size);
    return reader->state ? format->codec->open(reader, camera, error) : rp_fail_memory(error);
}

static int open_by_content(rp_reader *reader, const rp_camera_options *camera, rp_error *error) {
    uint8_t start[32];
    ssize_t size = pread(fileno(reader->stream), start, sizeof start, 0);
    if (size < 0)
        return rp_fail_read(errno, error);
    const rp_foreign_kind *foreign_content = rp_foreign_kind_of_content(start, size);
    const rp_foreign_kind *foreign_name = rp_foreign_kind_of_extension(rp_extension_of(reader->path));
    const rp_format *by_content = foreign_content ? NULL : rp_format_of_content(start, size);
    const rp_format *by_name = rp_format_of_path(reader->path);

    /* Headerless samples can begin like any signature, so the file is tried as headerless first. */
    if (by_name == &rp_format_raw || (!by_name && !foreign_name && camera->width)) {
        int status = open_as(reader, &rp_format_raw, camera, error);
        rp_error ignored;
        if (status != RP_OK && by_content && open_as(reader, by_content, camera, &ignored) == RP_OK)
            return RP_OK;
        if (status != RP_OK && foreign_content == &rp_camera_raw) /* some cameras call theirs .raw */
            return rp_refuse_foreign(foreign_content, error);
        return status;
    }
    if (by_content && !(by_content == &rp_format_tiff && foreign_name == &rp_camera_raw))
        return open_as(reader, by_content, camera, error);
    if (foreign_content || foreign_name)
        return rp_refuse_foreign(foreign_content ? foreign_content : foreign_name, error);
    if (by_name)
        return rp_fail(error, RP_ERROR_DATA,
                       "the file is damaged, or is not the %s image that its name promises", by_name->name);
    return rp_fail(
        error, RP_ERROR_INVALID,
        "this is not a PNG, TIFF, JPEG, PNM, FITS or .npy file; if it is headerless, give --size WxH");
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
    const rp_codec *codec = reader->info.format->codec;
    return codec->page_count ? codec->page_count(reader) : 1;
}

int rp_reader_seek(rp_reader *reader, int64_t page, rp_error *error) {
    if (page == reader->page && reader->unread)
        return RP_OK;
    int64_t count = rp_reader_page_count(reader);
    if (page < 0 || page >= count)
        return rp_fail(error, RP_ERROR_DATA, "%s: there is no page %" PRId64 " in its %" PRId64 " page%s",
                       reader->path, page, count, rp_plural(count));
    const rp_codec *codec = reader->info.format->codec;
    if (!codec->seek)
        return RP_OK;
    reader->page = page;
    int status = codec->seek(reader, page, error);
    reader->unread = status == RP_OK;
    return name_failure(reader, status, error);
}

const rp_file_info *rp_reader_info(const rp_reader *reader) {
    return &reader->info;
}

rp_tags rp_reader_tags(rp_reader *reader) {
    const rp_codec *codec = reader->info.format->codec;
    return codec->read_tags ? codec->read_tags(reader) : (rp_tags){0};
}

rp_shot rp_reader_shot(const rp_reader *reader) {
    return rp_origin_shot(&(rp_origin){.reader = reader});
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
