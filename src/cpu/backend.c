#include "cpu/backend.h"

#include "core/system.h"
#include "cpu/joined.h"
#include "cpu/tile.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

enum {
    GAP_FLOATS =
        8192, /* after a thread's scratch, or its core would prefetch lines that the next one writes */
    MOST_RING_FLOATS = 4 << 20, /* for each thread; passes that need more store their images instead */
};

typedef struct cpu_backend {
    rp_backend base;
    rp_pool *pool;
    const rp_row_functions *rows;
    float *scratch;
    size_t scratch_floats; /* for each thread */
} cpu_backend;

static int allocate(rp_backend *backend, rp_buffer *buffer, rp_error *error) {
    (void)backend;
    buffer->device = rp_allocate_samples(buffer->size);
    if (!buffer->device)
        return rp_fail(error, RP_ERROR_MEMORY, "out of memory: %s more were needed",
                       rp_describe_bytes(buffer->size).text);
    buffer->host = buffer->memory == RP_MEMORY_HOST ? buffer->device : NULL;
    return RP_OK;
}

static void release(rp_backend *backend, const rp_buffer *buffer) {
    (void)backend;
    free(buffer->device);
}

static int free_memory(rp_backend *backend, size_t *bytes, rp_error *error) {
    (void)backend, (void)error;
    *bytes = rp_usable_memory();
    return RP_OK;
}

typedef struct copying {
    char *to;
    const char *from;
    size_t size;
} copying;

static void copy_page(void *user, int64_t index, int seat) {
    (void)seat;
    const copying *job = user;
    size_t first = index * RP_HUGE_PAGE;
    memcpy(job->to + first, job->from + first, MIN(job->size - first, RP_HUGE_PAGE));
}

static int copy(rp_backend *backend, rp_queue queue, void *to, const void *from, size_t size,
                rp_error *error) {
    (void)error;
    /* A caller's set may still be read after the pool has gone. */
    rp_pool *pool = queue == RP_QUEUE_UPLOAD ? ((cpu_backend *)backend)->pool : NULL;
    rp_pool_share(pool, rp_divide_up((int64_t)size, RP_HUGE_PAGE), copy_page, &(copying){to, from, size});
    return RP_OK;
}

static int clear(rp_backend *backend, void *to, unsigned char byte, size_t size, rp_error *error) {
    (void)backend, (void)error;
    memset(to, byte, size);
    return RP_OK;
}

/* Work is done by the time that a call returns, so an event only has to tell the time. */
struct rp_event {
    double time;
};

static int new_event(rp_backend *backend, bool timed, rp_event **event, rp_error *error) {
    (void)backend, (void)timed;
    return (*event = calloc(1, sizeof **event)) ? RP_OK : rp_fail_memory(error);
}

static void free_event(rp_backend *backend, rp_event *event) {
    (void)backend;
    free(event);
}

static int record(rp_backend *backend, rp_queue queue, rp_event *event, rp_error *error) {
    (void)backend, (void)queue, (void)error;
    event->time = rp_now();
    return RP_OK;
}

static int elapsed(rp_backend *backend, rp_event *from, rp_event *to, double *seconds, rp_error *error) {
    (void)backend, (void)error;
    *seconds = to->time - from->time;
    return RP_OK;
}

static int stream_wait(rp_backend *backend, void *stream, rp_event *event, rp_error *error) {
    (void)backend, (void)stream, (void)event, (void)error;
    return RP_OK;
}

static void divert(rp_backend *backend, void *const *stream) {
    (void)backend, (void)stream;
}

static int check_memory(rp_backend *backend, const void *first, size_t size, bool on_device,
                        rp_error *error) {
    (void)backend;
    if (on_device)
        return rp_fail(error, RP_ERROR_INVALID,
                       "it is in a GPU's memory, and the back end is the CPU; copy it to the host, or use "
                       "the back end cuda");
    return rp_check_readable(first, size, error);
}

static int already_ordered(rp_backend *backend, rp_queue queue, rp_event *event, rp_error *error) {
    (void)backend, (void)queue, (void)event, (void)error;
    return RP_OK;
}

static int already_reached(rp_backend *backend, rp_event *event, rp_error *error) {
    (void)backend, (void)event, (void)error;
    return RP_OK;
}

static int already_finished(rp_backend *backend, rp_error *error) {
    (void)backend, (void)error;
    return RP_OK;
}

static int reserve_scratch(cpu_backend *cpu, size_t floats, rp_error *error) {
    floats += GAP_FLOATS;
    if (floats <= cpu->scratch_floats)
        return RP_OK;
    size_t bytes = floats * sizeof(float) * rp_pool_threads(cpu->pool);
    float *grown = aligned_alloc(64, bytes);
    if (!grown)
        return rp_fail_memory(error);
    free(cpu->scratch);
    cpu->scratch = memset(grown, 0, bytes);
    cpu->scratch_floats = floats;
    return RP_OK;
}

static int prepare(rp_backend *backend, const rp_pass *pass, rp_program **program, rp_error *error) {
    *program = NULL;
    if (pass->user_source)
        return rp_fail(error, RP_ERROR_UNSUPPORTED,
                       "%s can run only on a GPU, and this run is on the CPU; see `rigpipe devices`",
                       pass->user_path);
    return reserve_scratch((cpu_backend *)backend, rp_cpu_scratch_floats(pass), error);
}

typedef struct launched {
    const cpu_backend *cpu;
    const rp_pass *pass;
    const rp_pass_arguments *arguments;
} launched;

static void run_tile(void *user, int64_t index, int worker) {
    const launched *job = user;
    const rp_pass_arguments *arguments = job->arguments;
    const rp_tile *tile = &arguments->tiles[index];
    if (!job->pass->runs_once && arguments->presence && !arguments->presence[tile->camera].present)
        return;
    if (job->pass->is_alone) {
        job->cpu->rows->frame_kernel(job->pass, arguments, tile);
        return;
    }
    float *scratch = job->cpu->scratch + worker * job->cpu->scratch_floats;
    int64_t clipped = rp_cpu_run_tile(job->cpu->rows, job->pass, arguments, tile, scratch);
    __atomic_fetch_add(arguments->clipped, clipped, __ATOMIC_RELAXED);
}

static int launch(rp_backend *backend, const rp_pass *pass, rp_program *program,
                  const rp_pass_arguments *arguments, rp_error *error) {
    (void)program, (void)error;
    launched job = {(cpu_backend *)backend, pass, arguments};
    rp_pool_loop(job.cpu->pool, arguments->tile_count, run_tile, &job);
    return RP_OK;
}

typedef struct joined_launch {
    const cpu_backend *cpu;
    rp_joined joined;
    rp_joined_tiling tilings[RP_MAX_CAMERAS];
    int64_t ends[RP_MAX_CAMERAS]; /* of each entry's tiles, among all */
} joined_launch;

static void run_joined_tile(void *user, int64_t index, int worker) {
    const joined_launch *job = user;
    int entry = 0;
    while (index >= job->ends[entry])
        entry++;
    const rp_joined_tiling *tiling = &job->tilings[entry];
    int64_t clipped =
        rp_run_joined_tile(&job->joined, entry, tiling, (int)(index - job->ends[entry]) + tiling->count,
                           job->cpu->scratch + worker * job->cpu->scratch_floats);
    __atomic_fetch_add(job->joined.arguments->clipped, clipped, __ATOMIC_RELAXED);
}

/* Returns the floats of scratch that a thread needs. */
static size_t find_tiles(joined_launch *job) {
    const rp_pass *first = job->joined.passes;
    const rp_frame_info *presence = job->joined.arguments->presence;
    int threads = rp_pool_threads(job->cpu->pool);
    int least_count = threads > 1 ? (int)rp_divide_up(2 * (int64_t)threads, first->entry_count) : 1;
    size_t floats = 0;
    for (int i = 0; i < first->entry_count; i++) {
        bool is_present = !presence || presence[first->entries[i].camera].present;
        job->tilings[i] = is_present ? rp_tile_joined(&job->joined, i, least_count) : (rp_joined_tiling){0};
        job->ends[i] = (i ? job->ends[i - 1] : 0) + job->tilings[i].count;
        floats = MAX(floats, job->tilings[i].scratch_floats);
    }
    return floats;
}

static int launch_joined(rp_backend *backend, const rp_pass *passes, int count, rp_program *program,
                         const rp_pass_arguments *arguments, rp_error *error) {
    (void)program;
    cpu_backend *cpu = (cpu_backend *)backend;
    joined_launch job;
    job.cpu = cpu;
    job.joined = (rp_joined){cpu->rows, passes, arguments, count};
    size_t floats = find_tiles(&job);
    if (floats > MOST_RING_FLOATS)
        return RP_AGAIN;
    RP_TRY(reserve_scratch(cpu, floats, error));
    rp_pool_loop(cpu->pool, job.ends[passes->entry_count - 1], run_joined_tile, &job);
    return RP_OK;
}

static int prepare_joined(rp_backend *backend, const rp_pass *passes, int count, rp_program **program,
                          rp_text *tiles, int *tile_count, rp_error *error) {
    (void)program, (void)tiles, (void)tile_count, (void)error;
    const rp_row_functions *rows = ((const cpu_backend *)backend)->rows;
    if (passes[count - 1].is_alone)
        return RP_AGAIN;
    for (int i = 1; i < count; i++)
        if (!rp_reads_from_ring(rows, &passes[i]))
            return RP_AGAIN;
    return count > 1 || rp_has_row_form(rows, passes) ? RP_OK : RP_AGAIN;
}

enum { SPIN_ROUNDS = 1 << 20 };

static void spin(void *user, int64_t index, int worker) {
    (void)index, (void)worker;
    ((const cpu_backend *)user)->rows->spin(SPIN_ROUNDS);
}

static double arithmetic_rate(rp_backend *backend) {
    enum { TRIES = 5 };
    cpu_backend *cpu = (cpu_backend *)backend;
    const int threads = rp_pool_threads(cpu->pool);
    double best = 0;
    for (int i = 0; i < TRIES; i++) {
        double start = rp_now();
        rp_pool_loop(cpu->pool, threads, spin, cpu);
        best = fmax(best, cpu->rows->spin(1) * SPIN_ROUNDS * threads / (rp_now() - start));
    }
    return best;
}

static void close_backend(rp_backend *backend) {
    free(((cpu_backend *)backend)->scratch);
    free(backend);
}

static const rp_backend_ops ops = {
    .allocate = allocate,
    .release = release,
    .free_memory = free_memory,
    .copy = copy,
    .clear = clear,
    .new_event = new_event,
    .free_event = free_event,
    .record = record,
    .queue_wait = already_ordered,
    .host_wait = already_reached,
    .poll = already_reached,
    .elapsed = elapsed,
    .finish = already_finished,
    .stream_wait = stream_wait,
    .divert = divert,
    .record_everything = already_reached,
    .check_memory = check_memory,
    .count_tiles = rp_cpu_count_tiles,
    .prepare = prepare,
    .launch = launch,
    .prepare_joined = prepare_joined,
    .launch_joined = launch_joined,
    .arithmetic_rate = arithmetic_rate,
    .close = close_backend,
};

typedef struct tier {
    const char *name;
    const rp_row_functions *rows;
    bool usable;
} tier;

static int choose_tier(tier *chosen, rp_error *error) {
    const tier tiers[] = {
#if defined(__x86_64__)
        {"avx512", &rp_rows_avx512,
         __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512dq") &&
             __builtin_cpu_supports("avx512vl")},
        {"avx2", &rp_rows_avx2, __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")},
#elif defined(__aarch64__)
        {"neon", &rp_rows_neon, true},
#endif
        {"plain", &rp_rows_plain, true},
    };
    const char *wanted = getenv("RIGPIPE_CPU");
    for (int i = 0; i < RP_COUNT(tiers); i++) {
        *chosen = tiers[i];
        if (chosen->usable && (!wanted || !*wanted || strcmp(wanted, chosen->name) == 0))
            return RP_OK;
    }
    rp_error_set(error, "RIGPIPE_CPU is '%s', but this processor offers only:", wanted);
    for (int i = 0; i < RP_COUNT(tiers); i++)
        if (tiers[i].usable)
            rp_error_append(error, " %s", tiers[i].name);
    return RP_ERROR_INVALID;
}

int rp_cpu_open(rp_pool *pool, rp_backend **backend, rp_error *error) {
    tier chosen;
    RP_TRY(choose_tier(&chosen, error));
    cpu_backend *cpu = calloc(1, sizeof *cpu);
    if (!cpu)
        return rp_fail_memory(error);
    cpu->base.ops = &ops;
    cpu->base.name = "cpu";
    cpu->base.gpu = -1;
    cpu->base.integrated = true;
    snprintf(cpu->base.device, sizeof cpu->base.device, "%d thread%s, %s", rp_pool_threads(pool),
             rp_plural(rp_pool_threads(pool)), chosen.name);
    cpu->pool = pool;
    cpu->rows = chosen.rows;
    *backend = &cpu->base;
    return RP_OK;
}
