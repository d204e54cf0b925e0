#include "modules/bags/files.h"

#include "core/temporary.h"
#include "modules/bags/image.h"
#include "modules/bags/walk.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

static int open_file(const rp_bag_file *file, int *descriptor, rp_error *error) {
    *descriptor =
        file->temporary >= 0 ? file->temporary : open(file->path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    return *descriptor < 0 ? rp_fail_read(errno, error) : RP_OK;
}

static void close_file(const rp_bag_file *file, int descriptor) {
    if (descriptor != file->temporary)
        close(descriptor);
}

static rp_stretch whole_file(int descriptor) {
    off_t size = lseek(descriptor, 0, SEEK_END);
    return (rp_stretch){size < 0 ? 0 : size, .descriptor = descriptor};
}

static bool starts_with(const rp_fields *start, const char *signature) {
    return start->size >= strlen(signature) && memcmp(start->bytes, signature, strlen(signature)) == 0;
}

static int list_content(rp_bag_file *file, rp_stretch *content, int threads, rp_catalogue *catalogue,
                        rp_error *error) {
    rp_fields start;
    RP_TRY(rp_stretch_view(content, 0, rp_least(content->size, 16), &start, error));
    static const rp_record_format *const formats[] = {&rp_mcap_format, &rp_ros1_format};
    for (int i = 0; i < RP_COUNT(formats); i++)
        if (starts_with(&start, formats[i]->signature))
            return rp_walk_records(formats[i], content, threads, catalogue, error);
    if (starts_with(&start, RP_DATABASE_SIGNATURE)) {
        RP_TRY(rp_database_open(file->temporary < 0 ? file->path : NULL, &file->database, error));
        return rp_database_list(file->database, content->descriptor, catalogue, error);
    }
    if (starts_with(&start, "#ROS"))
        return rp_fail(error, RP_ERROR_UNSUPPORTED,
                       "only ROS 1 bags of version 2.0 are read; run `rosbag fix` on it");
    rp_name_damage(catalogue, "%s",
                   content->size ? "the file is damaged, or is no MCAP file, ROS 1 bag or SQLite database"
                                 : "the file is empty");
    return RP_OK;
}

/* Nothing can be found within a compressed file, so it is decompressed once, as rosbag2 itself does. */
static int list_compressed(rp_bag_file *file, rp_stretch *stored, int threads, rp_catalogue *catalogue,
                           rp_error *error) {
    const char *folder = rp_temporary_folder();
    int status = rp_open_unnamed_file(folder, &file->temporary, error);
    if (status == RP_OK)
        status = rp_decompress_to_file(&(rp_compressed){RP_ZSTD, stored, 0, stored->size}, file->temporary,
                                       folder, error);
    if (status == RP_ERROR_DATA) {
        rp_name_damage(catalogue, "its %s; the messages before that point are read", error->message);
    } else if (status != RP_OK) {
        rp_error_prepend(error, "it is decompressed into a temporary file: ");
        rp_error_append(error, " (set TMPDIR, or run `zstd -d` on it)");
        return status;
    }
    rp_stretch content = whole_file(file->temporary);
    status = list_content(file, &content, threads, catalogue, error);
    rp_stretch_free(&content);
    return status;
}

static int list_file(rp_bag_file *file, int threads, rp_catalogue *catalogue, rp_error *error) {
    int descriptor;
    RP_TRY(open_file(file, &descriptor, error));
    rp_stretch stored = whole_file(descriptor);
    rp_fields start;
    int status = rp_stretch_view(&stored, 0, rp_least(stored.size, 4), &start, error);
    if (status == RP_OK)
        status = (rp_starts_like_zstd(&start) ? list_compressed : list_content)(file, &stored, threads,
                                                                                catalogue, error);
    rp_catalogue_end_file(catalogue);
    rp_stretch_free(&stored);
    close(descriptor);
    return status;
}

int rp_list_bag_files(rp_bag_files *files, const rp_file_list *paths, int threads, rp_error *error) {
    rp_catalogue *catalogue = &files->catalogue;
    if (!(files->at = calloc(paths->count, sizeof *files->at)))
        return rp_fail_memory(error);
    for (size_t i = 0; i < paths->count; i++) {
        files->at[files->count++] = (rp_bag_file){paths->at[i].path, .temporary = -1};
        catalogue->path = paths->at[i].path;
        catalogue->file = (int)i;
        int status = list_file(&files->at[i], threads, catalogue, error);
        if (status != RP_OK) {
            rp_error_prepend(error, "%s: ", catalogue->path);
            return status;
        }
    }
    return RP_OK;
}

void rp_bag_files_free(rp_bag_files *files) {
    for (int i = 0; i < files->count; i++) {
        rp_database_close(files->at[i].database);
        if (files->at[i].temporary >= 0)
            close(files->at[i].temporary);
    }
    free(files->at);
    rp_catalogue_free(&files->catalogue);
    rp_chunk_cache_free(files->cache);
}

const char *rp_path_of_frame(const rp_bag_files *files, const rp_bag_frame *frame) {
    return files->at[files->catalogue.chunks[frame->chunk].file].path;
}

typedef struct loading {
    const rp_topic *topic;
    const rp_bag_frame *frame;
    const rp_chunk *chunk;
    int descriptor;
    const rp_frame_target *target;
} loading;

static int decode(const loading *self, rp_stretch *from, int64_t at, rp_error *error) {
    rp_message message = {from, at, self->frame->size, self->topic->is_cdr};
    rp_message_storage storage = {0};
    int status = rp_message_decompress(&message, RP_MAX_BAG_BYTES, &storage, error);
    if (status == RP_OK)
        status = (self->topic->kind == RP_TOPIC_IMAGE ? rp_decode_image : rp_decode_compressed_image)(
            &message, self->target, error);
    free(storage.bytes.bytes);
    return status;
}

static int load_row(const loading *self, const rp_database *database, rp_error *error) {
    uint8_t *bytes = malloc((size_t)self->frame->size + 1);
    int status = bytes ? rp_database_read(database, self->descriptor, self->frame, bytes, error)
                       : rp_fail_memory(error);
    if (status == RP_OK)
        status = decode(self, &(rp_stretch){self->frame->size, .memory = bytes}, 0, error);
    free(bytes);
    return status;
}

static int load_cached(const loading *self, rp_chunk_cache *cache, rp_error *error) {
    const rp_decompressed *content;
    RP_TRY(rp_chunk_acquire(cache, self->chunk, self->descriptor, &content, error));
    int status = decode(self, &(rp_stretch){content->size, .memory = content->bytes}, self->frame->at, error);
    rp_chunk_release(cache, content);
    return status;
}

/* The pixels go from the file straight to their place. */
static int load_straight(const loading *self, rp_error *error) {
    const rp_chunk *chunk = self->chunk;
    rp_stretch content = {chunk->size, .descriptor = self->descriptor, .start = chunk->at,
                          .keeps_crc = chunk->crc};
    int status = decode(self, &content, self->frame->at, error);
    if (status <= RP_OK && rp_stretch_check(&content, chunk->crc, error) != RP_OK)
        status = RP_ERROR_DATA;
    rp_stretch_free(&content);
    return status;
}

int rp_load_bag_frame(const rp_bag_files *files, const rp_topic *topic, const rp_bag_frame *frame,
                      const rp_frame_target *target, rp_error *error) {
    loading self = {topic, frame, &files->catalogue.chunks[frame->chunk], .target = target};
    const rp_bag_file *file = &files->at[self.chunk->file];
    /* Frames that share a CRC share the reading of their chunk too. */
    bool is_shared = self.chunk->codec || (self.chunk->crc && self.chunk->frames > 1);
    RP_TRY(open_file(file, &self.descriptor, error));
    int status = file->database ? load_row(&self, file->database, error)
                 : is_shared    ? load_cached(&self, files->cache, error)
                                : load_straight(&self, error);
    close_file(file, self.descriptor);
    return status;
}
