#include "modules/bags/walk.h"

#include "core/grow.h"
#include "core/pool.h"

#include <inttypes.h>

enum { BATCH_BYTES = 512 << 20, TYPE_BYTES = 64 };

/* Compressed chunks are gathered, decompressed side by side, and then read in order. */
typedef struct pending_chunk {
    rp_chunk chunk;
    rp_decompressed content;
    int status;
    rp_error error;
} pending_chunk;

typedef struct walk {
    const rp_record_format *format;
    rp_stretch *file;
    rp_catalogue *catalogue;
    char (*types)[TYPE_BYTES]; /* by a schema's 16-bit number */
    int64_t *places;           /* of the chunks' records, by the index */
    size_t place_count, place_capacity, next_place;
    int64_t last_damage; /* the place that was last named */

    int threads;
    rp_pool *pool; /* opened for the first compressed chunk */
    pending_chunk *batch;
    int batch_count;
    int64_t batch_bytes;
} walk;

/* Turns damage into a note. */
static int survive(walk *self, int status, int64_t place, const rp_error *error) {
    if (status != RP_ERROR_DATA)
        return status;
    if (place != self->last_damage)
        rp_name_damage(self->catalogue, "damaged at byte %" PRId64 ": %s; messages there are lost", place,
                       error->message);
    self->last_damage = place;
    return RP_OK;
}

static int take_declaration(walk *self, const rp_record *record, rp_error *error) {
    if (record->kind == RP_RECORD_SCHEMA) {
        if (!self->types && !(self->types = calloc(UINT16_MAX + 1, TYPE_BYTES)))
            return rp_fail_memory(error);
        rp_span_copy(record->type, self->types[record->id], TYPE_BYTES);
    }
    if (record->kind != RP_RECORD_CHANNEL)
        return RP_OK;
    rp_span type =
        record->type.length ? record->type : rp_span_of(self->types ? self->types[record->schema] : "");
    if (record->schema && !type.length)
        return rp_fail(error, RP_ERROR_DATA, "a topic has no known type");
    return rp_catalogue_add_channel(self->catalogue, record->id, record->topic, type, record->encoding,
                                    error);
}

/* An uncompressed chunk is checked only with its frames, and the one that gives a lens may have none. */
static int check_first_lens(const walk *self, const rp_topic *topic, const rp_chunk *chunk, rp_error *error) {
    if (topic->kind != RP_TOPIC_CAMERA_INFO || topic->infos.count || chunk->codec || !chunk->crc)
        return RP_OK;
    if (chunk->at == self->last_damage) /* it is named already */
        return RP_ERROR_DATA;
    rp_stretch content = {chunk->size, .descriptor = self->file->descriptor, .start = chunk->at};
    return rp_stretch_check(&content, chunk->crc, error);
}

/* `from` holds the chunk's content from `start` on. */
static int take_record(walk *self, const rp_record *record, const rp_chunk *chunk, rp_stretch *from,
                       int64_t start, rp_error *error) {
    if (record->kind != RP_RECORD_MESSAGE)
        return take_declaration(self, record, error);
    int64_t size = record->end - record->at;
    if (size > RP_MAX_BAG_BYTES)
        return rp_fail(error, RP_ERROR_DATA, "a message is beyond the limit of 2 GiB");
    rp_topic *topic;
    RP_TRY(rp_catalogue_count(self->catalogue, record->id, &topic, error));
    if (!topic)
        return RP_OK;
    RP_TRY(check_first_lens(self, topic, chunk, error));
    rp_bag_frame frame = {.logged = record->logged, .at = record->at - start, .size = size};
    return rp_catalogue_add_message(self->catalogue, topic, (rp_message){from, record->at, .size = size},
                                    frame, chunk, error);
}

static int walk_chunk(walk *self, const rp_chunk *chunk, rp_stretch *from, int64_t start, int64_t end,
                      rp_error *error) {
    rp_record record;
    for (int64_t at = start; at < end; at = record.end) {
        int status = self->format->read_record(from, at, end, &record, error);
        if (status == RP_END && chunk->is_cut)
            return RP_OK;
        if (status == RP_END || (status == RP_OK && record.kind == RP_RECORD_CHUNK))
            status = rp_fail(error, RP_ERROR_DATA, "a record does not fit its chunk");
        if (status != RP_OK)
            return survive(self, status, chunk->at, error);
        RP_TRY(survive(self, take_record(self, &record, chunk, from, start, error), chunk->at, error));
    }
    return RP_OK;
}

static void decompress_pending(void *user, int64_t index, int worker) {
    (void)worker;
    walk *self = user;
    pending_chunk *item = &self->batch[index];
    item->status = rp_read_chunk(&item->chunk, self->file->descriptor, &item->content, &item->error);
}

static int finish_batch(walk *self, rp_error *error) {
    int count = self->batch_count;
    self->batch_bytes = self->batch_count = 0;
    if (count)
        rp_pool_loop(self->pool, count, decompress_pending, self);
    for (int i = 0; i < count; i++) {
        pending_chunk *item = &self->batch[i];
        rp_stretch content = {item->content.size, .memory = item->content.bytes};
        if (item->status == RP_OK)
            RP_TRY(walk_chunk(self, &item->chunk, &content, 0, content.size, error));
        else
            *error = item->error;
        RP_TRY(survive(self, item->status, item->chunk.at, error));
    }
    return RP_OK;
}

static int take_chunk(walk *self, rp_chunk chunk, rp_error *error) {
    if (chunk.size > self->file->size - chunk.at)
        chunk = (rp_chunk){chunk.at, self->file->size - chunk.at, .codec = chunk.codec, .is_cut = true};
    if (!chunk.codec || self->batch_bytes + chunk.plain_size > BATCH_BYTES)
        RP_TRY(finish_batch(self, error));
    if (!chunk.codec) /* its CRC is checked with its frames, as only then is all of it read */
        return walk_chunk(self, &chunk, self->file, chunk.at, chunk.at + chunk.size, error);
    if (!self->pool) {
        RP_TRY(rp_pool_open(self->threads, &self->pool, error));
        if (!(self->batch = calloc(rp_pool_threads(self->pool), sizeof *self->batch)))
            return rp_fail_memory(error);
    }
    self->batch[self->batch_count++].chunk = chunk;
    self->batch_bytes += chunk.plain_size;
    return self->batch_count == rp_pool_threads(self->pool) ? finish_batch(self, error) : RP_OK;
}

static int take_index_entry(walk *self, const rp_record *record, rp_error *error) {
    const rp_catalogue *catalogue = self->catalogue;
    for (rp_fields counts = rp_fields_of(record->counts); counts.at < counts.size && !counts.failed;) {
        uint64_t id = rp_take_unsigned(&counts, self->format->id_bytes);
        uint32_t count = rp_take_unsigned(&counts, self->format->count_bytes);
        if (id < catalogue->channel_count)
            catalogue->channels[id].listed = rp_least(catalogue->channels[id].listed + count, INT32_MAX);
    }
    int64_t *places = rp_grow(self->places, self->place_count, &self->place_capacity, sizeof *places);
    if (!places)
        return rp_fail_memory(error);
    self->places = places;
    places[self->place_count++] = record->at;
    return RP_OK;
}

/* As far as it can be read. */
static int read_index(walk *self, int64_t at, rp_error *error) {
    int status = RP_OK;
    for (rp_record record; status == RP_OK; at = record.end) {
        status = self->format->read_record(self->file, at, self->file->size, &record, error);
        if (status != RP_OK || record.kind == RP_RECORD_CHUNK || record.kind == RP_RECORD_DATA_END)
            break;
        status = (record.kind == RP_RECORD_INDEX ? take_index_entry : take_declaration)(self, &record, error);
    }
    return status == RP_END || status == RP_ERROR_DATA ? RP_OK : status;
}

/* 0 if the index knows none. */
static int64_t next_chunk_after(walk *self, int64_t at) {
    for (; self->next_place < self->place_count; self->next_place++)
        if (self->places[self->next_place] > at && self->places[self->next_place] < self->file->size)
            return self->places[self->next_place];
    return 0;
}

static int take_outer_record(walk *self, const rp_record *record, rp_error *error) {
    if (record->kind == RP_RECORD_CHUNK)
        return take_chunk(self, record->chunk, error);
    if (record->kind == RP_RECORD_OTHER)
        return RP_OK;
    RP_TRY(finish_batch(self, error));
    rp_chunk whole = {.size = self->file->size};
    return survive(self, take_record(self, record, &whole, self->file, 0, error), record->end, error);
}

/* RP_END if the file ends before its messages do. */
static int walk_data(walk *self, int64_t at, int64_t index, rp_error *error) {
    int64_t size = self->file->size;
    while (at != index) {
        rp_record record;
        if (at == size && !index && !self->format->marks_data_end)
            return RP_OK;
        int status = self->format->read_record(self->file, at, size, &record, error);
        if (status == RP_OK && record.kind == RP_RECORD_DATA_END)
            return RP_OK;
        if (status == RP_OK)
            RP_TRY(take_outer_record(self, &record, error));
        if (status == RP_OK && record.end <= size) {
            at = record.end;
            continue;
        }
        if (status >= RP_OK && (!index || index > size))
            return RP_END;
        if (status >= RP_OK)
            status = rp_fail(error, RP_ERROR_DATA, "a record goes beyond the file's end");
        RP_TRY(survive(self, status, at, error));
        if (!(at = next_chunk_after(self, at)))
            break;
    }
    return RP_OK;
}

static int walk_file(walk *self, rp_error *error) {
    rp_catalogue *catalogue = self->catalogue;
    int64_t first, index, damages = catalogue->damages;
    int status = self->format->read_start(self->file, &first, &index, error);
    if (status != RP_OK)
        return survive(self, status, 0, error);
    if (index > 0 && index < self->file->size)
        RP_TRY(read_index(self, index, error));
    status = walk_data(self, first, index, error);
    if (status < RP_OK)
        return status;
    RP_TRY(finish_batch(self, error));
    if (status == RP_END)
        rp_name_damage(catalogue,
                       "the file is cut short at byte %" PRId64
                       ", by a recorder that was killed or a copy that "
                       "was stopped; its whole messages are read, and any others are lost",
                       self->file->size);
    if (!index && catalogue->damages == damages)
        rp_log_write(catalogue->log, RP_WARNING,
                     "%s has no index, but its messages are whole, and all are read", catalogue->path);
    return RP_OK;
}

int rp_walk_records(const rp_record_format *format, rp_stretch *file, int threads, rp_catalogue *catalogue,
                    rp_error *error) {
    walk self = {format, file, catalogue, .last_damage = -1, .threads = threads};
    int status = walk_file(&self, error);
    for (int i = 0; self.batch && i < rp_pool_threads(self.pool); i++)
        free(self.batch[i].content.bytes);
    rp_pool_close(self.pool);
    free(self.batch);
    free(self.places);
    free(self.types);
    return status;
}
