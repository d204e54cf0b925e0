#include "sinks/record/backlog.h"

#include "core/system.h"
#include "core/text.h"
#include "sinks/record/compressor.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* It holds WANTED_SETS sets or WANTED_BYTES, whichever is more, as far as memory allows. */
enum { FEWEST_SETS = 2, WANTED_SETS = 64, WANTED_BYTES = 128 << 20 };

typedef struct file_name {
    char text[40];
} file_name;

typedef struct stored_frame {
    rp_task task;
    struct stored_set *set;
    rp_image image;
    file_name name;
} stored_frame;

typedef struct stored_set {
    rp_backlog *backlog;
    rp_frame_ref *refs; /* as the index will list them */
    atomic_bool is_whole;
    int unwritten;
    struct stored_set *next;
    stored_frame frames[];
} stored_set;

/* A camera's newest file, which its repeats refer to. */
typedef struct latest_frame {
    int64_t time;
    file_name name;
} latest_frame;

struct rp_backlog {
    rp_backlog_request request;
    rp_pool *writers;
    int64_t set_count, most_sets, dropped; /* the taking thread's */

    pthread_mutex_t lock;
    pthread_cond_t has_room;
    stored_set *idle, *oldest, *newest; /* the last two are the ends of the queue for the disk */
    bool has_gap;                       /* a set has failed, so no later one is listed */
    int status;                         /* of the first failure */
    rp_error error;

    latest_frame latest[];
};

static const rp_format *choose_format(const rp_layout *layout) {
    rp_error unused;
    return rp_format_check(&rp_format_tiff, layout, &unused) == RP_OK ? &rp_format_tiff : &rp_format_pnm;
}

static bool needs_file(const rp_frame_ref *ref) {
    return ref->present && !ref->repeat;
}

/* Under the lock. */
static void note_failure(rp_backlog *self, int status, const rp_error *error) {
    if (status != RP_OK && self->status == RP_OK) {
        self->status = status;
        self->error = *error;
    }
}

static void fail_set(stored_set *set, int status, const rp_error *error) {
    set->is_whole = false;
    pthread_mutex_lock(&set->backlog->lock);
    note_failure(set->backlog, status, error);
    pthread_mutex_unlock(&set->backlog->lock);
}

/* Ends one of the set's writes, and hands the sets that are then complete to the index. */
static void end_write(stored_set *set) {
    rp_backlog *self = set->backlog;
    pthread_mutex_lock(&self->lock);
    set->unwritten--;
    while ((set = self->oldest) && !set->unwritten) {
        rp_error error;
        self->has_gap |= !set->is_whole;
        if (!self->has_gap)
            note_failure(self, rp_index_add(self->request.index, set->refs, &error), &error);
        self->oldest = set->next;
        set->next = self->idle;
        self->idle = set;
        pthread_cond_signal(&self->has_room);
    }
    pthread_mutex_unlock(&self->lock);
}

static int write_file(const rp_backlog_request *request, const stored_frame *frame, rp_error *error) {
    RP_TRY(rp_index_begin(request->index, error));
    char *path;
    if (asprintf(&path, "%s/%s/%s", request->options->record,
                 request->source->names[frame - frame->set->frames], frame->name.text) < 0)
        return rp_fail_memory(error);
    rp_write_options options = {.overwrite = request->replaces,
                                .compression = request->options->record_compression ? RP_COMPRESSION_FAST
                                                                                    : RP_COMPRESSION_AUTO};
    const rp_format *format = choose_format(&frame->image.layout);
    int status = request->lanes && format == &rp_format_tiff
                     ? rp_write_compressed(request->lanes, path, &frame->image, options, error)
                     : rp_write_image(path, format, &frame->image, &options, error);
    free(path);
    return status;
}

static void write_frame(rp_task *task) {
    const stored_frame *frame = (stored_frame *)task;
    stored_set *set = frame->set;
    pthread_mutex_lock(&set->backlog->lock);
    bool is_needless = set->backlog->has_gap || !set->is_whole;
    pthread_mutex_unlock(&set->backlog->lock);
    rp_error error;
    int status = is_needless ? RP_OK : write_file(&set->backlog->request, frame, &error);
    if (status != RP_OK)
        fail_set(set, status, &error);
    end_write(set);
}

/* Samples of 8 bits travel in 16, and are stored in 8. */
static int copy_image(const rp_image *from, rp_image *to, rp_error *error) {
    rp_layout layout = from->layout;
    bool narrows = layout.eight_bit && layout.type == RP_U16;
    layout.type = narrows ? RP_U8 : layout.type;
    if (!to->data || !rp_layout_equal(&layout, &to->layout)) {
        rp_image_free(to);
        RP_TRY(rp_image_allocate_unset(to, &layout, error));
    }
    size_t bytes = rp_layout_row_bytes(&layout);
    for (int y = 0; y < layout.height; y++) {
        const uint16_t *restrict wide = rp_image_row(from, y);
        uint8_t *restrict row = rp_image_row(to, y);
        if (!narrows)
            memcpy(row, wide, bytes);
        for (size_t i = 0; narrows && i < bytes; i++)
            row[i] = (uint8_t)wide[i];
    }
    return RP_OK;
}

typedef struct copying {
    const rp_tapped_set *from;
    stored_set *to;
} copying;

static void copy_frame(void *user, int64_t camera, int seat) {
    (void)seat;
    const copying *job = user;
    const rp_image *image = &job->from->images[camera];
    stored_frame *frame = &job->to->frames[camera];
    rp_frame_ref *ref = &job->to->refs[camera];
    latest_frame *latest = &job->to->backlog->latest[camera];
    *ref = job->from->refs[camera];
    ref->present = image->data != NULL;
    /* A held frame is stored now if its first set was dropped. */
    ref->repeat &= ref->time == latest->time;
    ref->path = frame->name.text;
    if (needs_file(ref)) {
        latest->time = ref->time;
        snprintf(latest->name.text, sizeof latest->name.text, "%.24s.%s", ref->key,
                 rp_format_extension(choose_format(&image->layout), &image->layout));
        rp_error error;
        int status = copy_image(image, &frame->image, &error);
        if (status != RP_OK)
            fail_set(job->to, status, &error);
    }
    frame->name = latest->name;
}

/* Sets are made as they are needed, so a disk that keeps up costs little memory. NULL if there is none. */
static stored_set *add_set(rp_backlog *self) {
    int count = self->request.source->camera_count;
    stored_set *set =
        self->set_count < self->most_sets ? calloc(1, sizeof *set + count * sizeof *set->frames) : NULL;
    if (!set || !(set->refs = calloc(count, sizeof *set->refs))) {
        free(set);
        return NULL;
    }
    self->set_count++;
    set->backlog = self;
    for (int i = 0; i < count; i++)
        set->frames[i] = (stored_frame){{write_frame, NULL}, .set = set};
    return set;
}

static void start_writes(rp_backlog *self, stored_set *set) {
    int count = self->request.source->camera_count;
    pthread_mutex_lock(&self->lock);
    set->unwritten = 1; /* until all have started */
    for (int i = 0; i < count; i++)
        set->unwritten += needs_file(&set->refs[i]);
    set->next = NULL;
    *(self->oldest ? &self->newest->next : &self->oldest) = set;
    self->newest = set;
    pthread_mutex_unlock(&self->lock);
    for (int i = 0; i < count; i++)
        if (needs_file(&set->refs[i]))
            rp_pool_submit(self->writers, &set->frames[i].task);
    end_write(set);
}

bool rp_backlog_take(rp_backlog *self, const rp_tapped_set *from) {
    int count = self->request.source->camera_count;
    bool has_frames = false;
    for (int i = 0; i < count; i++)
        has_frames |= from->images[i].data != NULL;
    pthread_mutex_lock(&self->lock);
    while (self->request.source->can_wait && !self->idle && self->set_count == self->most_sets)
        pthread_cond_wait(&self->has_room, &self->lock);
    bool is_well = self->status == RP_OK;
    stored_set *set = is_well && has_frames ? self->idle : NULL;
    if (set)
        self->idle = set->next;
    pthread_mutex_unlock(&self->lock);
    if (!is_well || !has_frames)
        return is_well;
    if (set || (set = add_set(self))) {
        set->is_whole = true;
        rp_pool_share(from->pool, count, copy_frame, &(copying){from, set});
        start_writes(self, set);
    } else if (rp_is_milestone(++self->dropped)) {
        rp_log_write(self->request.log, RP_FAILURE,
                     "%" PRId64 " set%s not recorded so far, as writing to %s does not keep up",
                     self->dropped, rp_plural(self->dropped), self->request.options->record);
    }
    return true;
}

static int64_t choose_set_count(const rp_capture *source, const rp_options *options) {
    double bytes = 0, limit = (double)rp_usable_memory() / 4;
    for (int i = 0; i < source->camera_count; i++)
        bytes += (double)(rp_layout_bytes(&source->cameras[i].layout) + sizeof(stored_frame) +
                          sizeof(rp_frame_ref));
    if (options->memory_mib)
        limit = fmin(limit, ldexp((double)options->memory_mib, 20));
    return (int64_t)fmax(FEWEST_SETS, fmin(fmax(WANTED_SETS * bytes, WANTED_BYTES), limit) / bytes);
}

int rp_backlog_open(const rp_backlog_request *request, rp_backlog **backlog, rp_error *error) {
    rp_backlog *self = *backlog =
        calloc(1, sizeof *self + request->source->camera_count * sizeof *self->latest);
    if (!self)
        return rp_fail_memory(error);
    self->request = *request;
    self->most_sets = choose_set_count(request->source, request->options);
    pthread_mutex_init(&self->lock, NULL);
    pthread_cond_init(&self->has_room, NULL);
    /* Not --threads, which sets the pipeline's pace. */
    return rp_pool_open(0, &self->writers, error);
}

int rp_backlog_finish(rp_backlog *self, int64_t *dropped, rp_error *error) {
    rp_pool_close(self->writers);
    self->writers = NULL;
    *dropped = self->dropped;
    *error = self->error;
    return self->status;
}

void rp_backlog_close(rp_backlog *self) {
    if (!self)
        return;
    rp_pool_close(self->writers);
    for (stored_set *set; (set = self->idle);) {
        self->idle = set->next;
        for (int i = 0; i < self->request.source->camera_count; i++)
            rp_image_free(&set->frames[i].image);
        free(set->refs);
        free(set);
    }
    pthread_cond_destroy(&self->has_room);
    pthread_mutex_destroy(&self->lock);
    free(self);
}
