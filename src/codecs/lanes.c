/* A lane's pinned memory holds a header, and then the packets. One copy takes both to a block of the device's
 * memory, where each job's work memory follows. Encoders' results come back in the packets' place. */
#include "codecs/lanes.h"

#include "codecs/balance.h"
#include "codecs/programs.h"
#include "codecs/shift.h"
#include "codecs/work_memory.h"
#include "core/system.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#define BATCH_SAMPLES 5.5e6
#define RATE_OF_A_CORE 0.45e12 /* an H100's 33e12 multiply-adds a second decode as much as 75 cores */
enum { MOST_ENTRIES = 2 * RP_MOST_JOBS }; /* with a shift after each */

typedef struct header {
    rp_codec_job jobs[MOST_ENTRIES];
    rp_verdict verdicts[MOST_ENTRIES];
} header;

typedef struct lane_job {
    rp_packet packet;
    const rp_codec_program *program;
    size_t packet_at, work_at, result_at, result_size;
    size_t pixels_at; /* 0 unless they go up with the packet */
    bool has_succeeded;
} lane_job;

struct rp_lane {
    rp_lanes *lanes;
    rp_stream *stream;
    rp_buffer pinned;
    bool is_taken;

    rp_lane_batch batch;
    bool is_promised;    /* the balance still counts on the batch */
    size_t used;         /* of the pinned memory */
    int64_t allocations; /* the back end's, when the lane was taken */
    int count;
    lane_job jobs[MOST_ENTRIES];
};

struct rp_lanes {
    rp_lanes_request request;
    const rp_stream_ops *ops;
    rp_codec_programs programs;
    rp_work_memory memory;

    pthread_mutex_t lock;
    pthread_cond_t returned;
    rp_balance balance;
    rp_lane_counts counts;
    rp_lane all[RP_MOST_LANES];
};

static size_t aligned(size_t size) {
    return roundup(size, 256);
}

rp_lanes *rp_lanes_open(const rp_lanes_request *request) {
    rp_lanes *lanes = calloc(1, sizeof *lanes);
    if (!lanes)
        return NULL;
    lanes->request = *request;
    lanes->request.count = MIN(request->count, RP_MOST_LANES);
    lanes->ops = request->backend->ops->streams;
    lanes->programs = (rp_codec_programs){request->backend, request->log, .lock = PTHREAD_MUTEX_INITIALIZER};
    rp_work_memory_init(&lanes->memory, request->backend, request->device_bytes);
    if (request->shares)
        lanes->balance.expected_speed =
            request->backend->ops->arithmetic_rate(request->backend) / RATE_OF_A_CORE;
    pthread_mutex_init(&lanes->lock, NULL);
    pthread_cond_init(&lanes->returned, NULL);
    for (rp_lane *lane = lanes->all; lane < lanes->all + lanes->request.count; lane++) {
        rp_error ignored;
        lane->lanes = lanes;
        if (lanes->ops->open(request->backend, &lane->stream, &ignored) != RP_OK) {
            rp_lanes_close(lanes);
            return NULL;
        }
    }
    return lanes;
}

void rp_lanes_close(rp_lanes *lanes) {
    if (!lanes)
        return;
    for (rp_lane *lane = lanes->all; lane < lanes->all + lanes->request.count; lane++) {
        lanes->ops->close(lanes->request.backend, lane->stream);
        rp_buffer_release(lanes->request.backend, &lane->pinned);
    }
    rp_work_memory_release(&lanes->memory);
    rp_codec_programs_release(&lanes->programs);
    free(lanes);
}

rp_lane_counts rp_lanes_counts(rp_lanes *lanes) {
    if (!lanes)
        return (rp_lane_counts){0};
    pthread_mutex_lock(&lanes->lock);
    rp_lane_counts counts = lanes->counts;
    pthread_mutex_unlock(&lanes->lock);
    return counts;
}

void rp_lanes_load(rp_lanes *lanes, const rp_device_codec *codec) {
    rp_find_codec_program(&lanes->programs, codec);
}

bool rp_join_batch(rp_lane_batch *batch, double samples, double seconds) {
    if (batch->jobs == RP_MOST_JOBS || (batch->jobs && batch->samples + samples > BATCH_SAMPLES))
        return false;
    batch->jobs++;
    batch->samples += samples;
    batch->seconds += seconds;
    return true;
}

/* The first, so that no more lanes pin memory than are used at once. */
static rp_lane *find_idle(rp_lanes *lanes) {
    for (rp_lane *lane = lanes->all; lane < lanes->all + lanes->request.count; lane++)
        if (!lane->is_taken)
            return lane;
    return NULL;
}

static rp_lane *take(rp_lanes *lanes, rp_lane_batch batch, bool may_decline) {
    rp_lane *lane = NULL;
    pthread_mutex_lock(&lanes->lock);
    if (!may_decline || rp_balance_favours_device(&lanes->balance, batch.seconds)) {
        rp_balance_promise(&lanes->balance, batch.seconds);
        while (!(lane = find_idle(lanes)))
            pthread_cond_wait(&lanes->returned, &lanes->lock);
        lane->is_taken = lane->is_promised = true;
        lane->batch = batch;
        lane->used = aligned(sizeof(header));
        lane->count = 0;
        lane->allocations = lanes->request.backend->allocations;
    }
    pthread_mutex_unlock(&lanes->lock);
    return lane;
}

rp_lane *rp_lanes_take(rp_lanes *lanes, rp_lane_batch batch) {
    return take(lanes, batch, false);
}

rp_lane *rp_lanes_offer(rp_lanes *lanes, rp_lane_batch batch) {
    return take(lanes, batch, lanes->request.shares);
}

void rp_lanes_note_library(rp_lanes *lanes, rp_lane_batch batch, double seconds) {
    pthread_mutex_lock(&lanes->lock);
    rp_balance_note_library(&lanes->balance, batch.seconds, seconds);
    pthread_mutex_unlock(&lanes->lock);
}

static int count_successes(const rp_lane *lane) {
    int count = 0;
    for (const lane_job *job = lane->jobs; job < lane->jobs + lane->count; job++)
        count += job->has_succeeded && job->packet.codec != &rp_shifter;
    return count;
}

void rp_lane_give(rp_lane *lane) {
    rp_lanes *lanes = lane->lanes;
    pthread_mutex_lock(&lanes->lock);
    if (lane->is_promised)
        rp_balance_settle(&lanes->balance, lane->batch.seconds);
    *(lane->batch.encodes ? &lanes->counts.encoded : &lanes->counts.decoded) += count_successes(lane);
    lane->is_taken = false;
    pthread_cond_signal(&lanes->returned);
    pthread_mutex_unlock(&lanes->lock);
}

/* Keeps the first `kept` bytes. */
static int grow_pinned(rp_lane *lane, size_t size, size_t kept, rp_error *error) {
    rp_backend *backend = lane->lanes->request.backend;
    rp_buffer grown = {0};
    RP_TRY(rp_buffer_reserve(backend, &grown, RP_MEMORY_HOST, size + size / 8, error));
    if (lane->pinned.size)
        memcpy(grown.host, lane->pinned.host, kept);
    rp_buffer_release(backend, &lane->pinned);
    lane->pinned = grown;
    return RP_OK;
}

bool rp_lane_begin(rp_lane *lane, size_t room, rp_packet *packet) {
    const size_t padded = aligned(room + RP_PACKET_PADDING),
                 jobs_left = MAX(lane->batch.jobs - lane->count, 1);
    rp_error ignored;
    if (lane->count == MOST_ENTRIES ||
        (lane->used + padded > lane->pinned.size &&
         grow_pinned(lane, lane->used + jobs_left * padded, lane->used, &ignored) != RP_OK))
        return false;
    *packet = (rp_packet){(unsigned char *)lane->pinned.host + lane->used, .room = room};
    return true;
}

int rp_lane_add(rp_lane *lane, const rp_packet *packet, void *pixels, size_t pitch) {
    const rp_codec_program *program = rp_find_codec_program(&lane->lanes->programs, packet->codec);
    if (!program)
        return RP_NO_JOB;
    header *head = lane->pinned.host;
    const int job = lane->count++;
    lane->jobs[job] = (lane_job){*packet, program, .packet_at = lane->used};
    head->jobs[job] = (rp_codec_job){.pixels = pixels, .pitch = (unsigned)pitch};
    memcpy(head->jobs[job].blocks, packet->blocks, sizeof packet->blocks);
    head->verdicts[job] = (rp_verdict){0};
    memset(packet->bytes + packet->length, 0, RP_PACKET_PADDING);
    lane->used += aligned(packet->length + RP_PACKET_PADDING);
    return job;
}

int rp_lane_add_from_host(rp_lane *lane, const rp_packet *packet, const rp_image *image) {
    const size_t bytes = image->pitch * image->layout.height;
    if (aligned(packet->length + RP_PACKET_PADDING) + bytes > packet->room)
        return RP_NO_JOB;
    const int job = rp_lane_add(lane, packet, NULL, image->pitch);
    if (job != RP_NO_JOB) {
        lane->jobs[job].pixels_at = lane->used;
        memcpy((char *)lane->pinned.host + lane->used, image->data, bytes);
        lane->used += aligned(bytes);
    }
    return job;
}

bool rp_lane_shift(rp_lane *lane, int job, const rp_layout *layout) {
    if (!layout->shift)
        return true;
    const rp_codec_job decoder = ((const header *)lane->pinned.host)->jobs[job];
    rp_packet packet;
    return rp_lane_begin(lane, RP_SHIFT_ROOM, &packet) && rp_prepare_shift(layout, &packet) &&
           rp_lane_add(lane, &packet, decoder.pixels, decoder.pitch) != RP_NO_JOB;
}

/* Those from `first` up to `end`, which have one codec. */
static int launch_jobs(rp_lane *lane, const header *on_device, int first, int end, rp_error *error) {
    const rp_codec_program *program = lane->jobs[first].program;
    for (int kernel = 0; program->codec->kernels[kernel].name; kernel++) {
        rp_grid grid = {.rows = end - first, .threads = program->codec->kernels[kernel].threads};
        for (int i = first; i < end; i++)
            grid.columns = MAX(grid.columns, lane->jobs[i].packet.blocks[kernel]);
        if (grid.columns)
            RP_TRY(lane->lanes->ops->launch(lane->lanes->request.backend, lane->stream,
                                            program->kernels[kernel], grid, on_device->jobs + first, error));
    }
    return RP_OK;
}

static int queue_jobs(rp_lane *lane, unsigned char *block, rp_error *error) {
    rp_backend *backend = lane->lanes->request.backend;
    const rp_stream_ops *ops = lane->lanes->ops;
    header *head = lane->pinned.host, *on_device = (header *)block;
    size_t zeroed_until = lane->used;
    for (int i = 0; i < lane->count; i++) {
        const lane_job *job = &lane->jobs[i];
        head->jobs[i].packet = block + job->packet_at;
        if (job->pixels_at)
            head->jobs[i].pixels = (char *)block + job->pixels_at;
        head->jobs[i].work = block + job->work_at;
        head->jobs[i].verdict = on_device->verdicts + i;
        zeroed_until = job->packet.zeroed_bytes ? job->work_at + job->packet.zeroed_bytes : zeroed_until;
    }
    RP_TRY(ops->copy(backend, lane->stream, block, head, lane->used, error));
    /* One call costs less than one for each job, though it clears more. */
    if (zeroed_until > lane->used)
        RP_TRY(ops->clear(backend, lane->stream, block + lane->used, zeroed_until - lane->used, error));
    for (int first = 0, end; first < lane->count; first = end) {
        for (end = first + 1; end < lane->count && lane->jobs[end].program == lane->jobs[first].program;)
            end++;
        RP_TRY(launch_jobs(lane, on_device, first, end, error));
    }
    return ops->copy(backend, lane->stream, head->verdicts, on_device->verdicts, sizeof head->verdicts,
                     error);
}

/* Returns the bytes of all results. */
static size_t read_verdicts(rp_lane *lane) {
    const header *head = lane->pinned.host;
    size_t total = 0;
    for (int i = 0; i < lane->count; i++) {
        lane_job *job = &lane->jobs[i];
        const size_t length = lane->batch.encodes ? head->verdicts[i].length : 0;
        job->has_succeeded =
            !head->verdicts[i].doubts && job->packet.result_offset + length <= job->packet.work_bytes;
        job->result_at = total;
        job->result_size = job->has_succeeded ? length : 0;
        total += aligned(job->result_size);
    }
    return total;
}

static int queue_results(rp_lane *lane, const unsigned char *block, size_t total, rp_error *error) {
    if (total > lane->pinned.size)
        RP_TRY(grow_pinned(lane, total, 0, error));
    for (const lane_job *job = lane->jobs; job < lane->jobs + lane->count; job++)
        if (job->result_size)
            RP_TRY(lane->lanes->ops->copy(
                lane->lanes->request.backend, lane->stream, (char *)lane->pinned.host + job->result_at,
                block + job->work_at + job->packet.result_offset, job->result_size, error));
    return RP_OK;
}

/* Also after a failure, as something may have been queued. */
static int finish(rp_lane *lane, int status, rp_error *error) {
    rp_error later;
    int waited = lane->lanes->ops->finish(lane->lanes->request.backend, lane->stream,
                                          status == RP_OK ? error : &later);
    return status == RP_OK ? waited : status;
}

static int run_in(rp_lane *lane, unsigned char *block, rp_error *error) {
    rp_lanes *lanes = lane->lanes;
    pthread_mutex_lock(&lanes->lock);
    rp_balance_start(&lanes->balance, rp_now());
    pthread_mutex_unlock(&lanes->lock);
    const int status = finish(lane, queue_jobs(lane, block, error), error);
    const size_t total = status == RP_OK ? read_verdicts(lane) : 0;
    pthread_mutex_lock(&lanes->lock);
    /* What the device doubts has cost its time, and spared the library nothing. */
    const double spared = lane->batch.seconds * count_successes(lane) / MAX(lane->batch.jobs, 1);
    /* An allocation holds up the driver for all threads. */
    if (lanes->request.backend->allocations == lane->allocations)
        rp_balance_stop(&lanes->balance, spared, rp_now());
    else
        rp_balance_stop_unmeasured(&lanes->balance, rp_now());
    rp_balance_settle(&lanes->balance, lane->batch.seconds);
    lane->is_promised = false;
    pthread_mutex_unlock(&lanes->lock);
    RP_TRY(status);
    return total ? finish(lane, queue_results(lane, block, total, error), error) : RP_OK;
}

void rp_lane_run(rp_lane *lane) {
    size_t size = lane->used;
    for (lane_job *job = lane->jobs; job < lane->jobs + lane->count; job++) {
        job->work_at = size;
        size += aligned(job->packet.work_bytes);
    }
    rp_work_block *block = lane->count ? rp_work_memory_take(&lane->lanes->memory, size) : NULL;
    if (!block)
        return;
    /* If the device has failed, the set's passes or its download will say so. */
    rp_error ignored;
    if (run_in(lane, block->buffer.device, &ignored) != RP_OK)
        for (int i = 0; i < lane->count; i++)
            lane->jobs[i].has_succeeded = false;
    rp_work_memory_give(&lane->lanes->memory, block);
}

bool rp_lane_succeeded(const rp_lane *lane, int job) {
    return job != RP_NO_JOB && lane->jobs[job].has_succeeded;
}

rp_bytes rp_lane_result(const rp_lane *lane, int job) {
    if (!rp_lane_succeeded(lane, job))
        return (rp_bytes){0};
    return (rp_bytes){(const char *)lane->pinned.host + lane->jobs[job].result_at,
                      .size = lane->jobs[job].result_size};
}

int rp_lane_fetch(rp_lane *lane, void *to, const void *on_device, size_t size, rp_error *error) {
    return finish(
        lane, lane->lanes->ops->copy(lane->lanes->request.backend, lane->stream, to, on_device, size, error),
        error);
}
