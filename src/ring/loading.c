#include "ring/loading.h"

#include "capture/publish.h"
#include "core/system.h"

#include <stdlib.h>

typedef struct rp_load {
    rp_task task;
    rp_loading *loading;
    int camera;
    struct rp_load *next; /* in the same task */
    rp_lane_batch batch;  /* of a task's first load; without jobs unless the device may decode */
    double seconds;       /* likewise */
    uint64_t stamp;
    int job;
    bool has_ended;
} rp_load;

int rp_loading_init(rp_loading *loading, rp_error *error) {
    loading->loads = calloc(loading->source->camera_count, sizeof *loading->loads);
    return loading->loads ? RP_OK : rp_fail_memory(error);
}

void rp_loading_release(rp_loading *loading) {
    free(loading->loads);
}

static void end_load(rp_load *load, int status, const rp_error *error) {
    load->has_ended = true;
    load->loading->end(load->loading->user, load->loading->entry, load->camera, status, error);
}

/* Before the read, so that a change during it shows later. */
static void take_stamp(rp_load *load) {
    if (load->loading->takes_stamps)
        load->stamp = rp_frame_stamp(load->camera, &load->loading->refs[load->camera]);
}

static void load_by_library(rp_load *load) {
    const rp_loading *own = load->loading;
    own->set->frames[load->camera].present = false; /* a job that failed has left it there */
    take_stamp(load);
    rp_error error;
    int status = own->rotation->has_failed
                     ? RP_OK
                     : rp_capture_load(own->source, load->camera, &own->refs[load->camera], own->set, &error);
    end_load(load, status, &error);
}

/* Whatever goes wrong with a job, its load does not end, so that the library has the last word. */
static void load_on_lane(rp_load *first, rp_lane *lane) {
    const rp_loading *own = first->loading;
    rp_error error;
    for (rp_load *load = first; load; load = load->next) {
        rp_device_target device = {lane, own->set, load->camera, .job = RP_NO_JOB};
        take_stamp(load);
        int status = rp_capture_load_on_lane(own->source, &own->refs[load->camera], &device, &error);
        load->job = status == RP_OK ? device.job : RP_NO_JOB;
        if (device.job == RP_NO_JOB)
            end_load(load, status, &error);
    }
    /* After all the decoders, so that each kind shares its launches. */
    for (rp_load *load = first; load; load = load->next)
        if (load->job != RP_NO_JOB && !rp_lane_shift(lane, load->job, &own->set->frames[load->camera].layout))
            load->job = RP_NO_JOB;
    rp_lane_run(lane);
    for (rp_load *load = first; load; load = load->next)
        if (rp_lane_succeeded(lane, load->job))
            end_load(load, RP_OK, &error);
    rp_lane_give(lane);
}

static void run_loads(rp_task *task) {
    rp_load *first = (rp_load *)task;
    const rp_loading *own = first->loading;
    rp_lanes *lanes = first->batch.jobs && !own->rotation->has_failed ? own->engine->codecs.lanes : NULL;
    const double start = rp_now();
    rp_lane *lane = lanes ? rp_lanes_offer(lanes, first->batch) : NULL;
    if (lane)
        load_on_lane(first, lane);
    for (rp_load *load = first; load; load = load->next)
        if (!load->has_ended)
            load_by_library(load);
    first->seconds = rp_now() - start;
    if (lanes && !lane)
        rp_lanes_note_library(lanes, first->batch, first->seconds);
    rp_rotation_release(own->rotation, own->entry);
}

static void start_task(rp_load *first) {
    rp_rotation_hold(first->loading->rotation, first->loading->entry);
    rp_pool_submit(first->loading->engine->request.pool, &first->task);
}

/* Whether the camera's frames are cut from the same ones as those of the camera before it. */
static bool is_later_column(const rp_capture *source, int camera) {
    return camera < source->camera_count && source->inner && source->cameras[camera].column > 0;
}

/* One task takes all columns of a frame, as others would only wait for its decoding. */
static void start_with_columns(rp_load *first) {
    for (rp_load *load = first; is_later_column(first->loading->source, load->camera + 1); load++)
        load->next = load + 1;
    start_task(first);
}

/* And empties it. */
static void start_batch(rp_load *first, rp_lane_batch *batch) {
    if (!batch->jobs)
        return;
    first->batch = *batch;
    *batch = (rp_lane_batch){0};
    start_task(first);
}

void rp_loading_start(rp_loading *loading) {
    rp_capture *source = loading->source;
    for (int camera = 0; camera < source->camera_count; camera++) {
        loading->loads[camera] = (rp_load){{run_loads, NULL}, loading, .camera = camera};
        loading->set->frames[camera].present = false;
    }
    rp_lane_batch batch = {0};
    rp_load *first = loading->loads, *last = first; /* of that batch */
    for (int camera = 0; camera < source->camera_count; camera++) {
        rp_load *load = &loading->loads[camera];
        if (!loading->refs[camera].present || is_later_column(source, camera))
            continue;
        rp_error error;
        const int status = rp_capture_place(source, camera, &loading->refs[camera], loading->set, &error);
        const rp_camera *own = &source->cameras[camera];
        const double samples = rp_layout_samples(&own->layout);
        if (status != RP_AGAIN) {
            end_load(load, status, &error);
        } else if (!rp_engine_decodes(loading->engine, camera)) {
            start_with_columns(load);
        } else if (batch.jobs && rp_join_batch(&batch, samples, own->reading_seconds)) {
            last->next = load;
            last = load;
        } else {
            start_batch(first, &batch);
            first = last = load;
            rp_join_batch(&batch, samples, own->reading_seconds);
        }
    }
    start_batch(first, &batch);
}

void rp_loading_fill_record(const rp_loading *loading, rp_set_record *record) {
    record->inputs = 0;
    for (int camera = 0; camera < record->camera_count; camera++) {
        record->inputs += loading->loads[camera].stamp;
        record->counts.seconds_reading += loading->loads[camera].seconds;
    }
}

int rp_count_load_tasks(const rp_engine *engine, const rp_capture *source) {
    int tasks = 0;
    rp_lane_batch batch = {0};
    for (int camera = 0; camera < source->camera_count; camera++) {
        const double samples = rp_layout_samples(&source->cameras[camera].layout);
        if (!rp_engine_decodes(engine, camera)) {
            tasks++;
        } else if (!batch.jobs || !rp_join_batch(&batch, samples, 0)) {
            tasks++;
            batch = (rp_lane_batch){.jobs = 1, .samples = samples};
        }
    }
    return tasks;
}
