#include "ring/chores.h"

#include "capture/publish.h"
#include "core/system.h"
#include "exec/admit.h"

#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

void rp_chore_end_load(const flight *held, int camera, int status, const rp_error *error) {
    rp_ring *ring = held->ring;
    const rp_live_ops *live = ring->source->ops->live;
    if (live)
        live->release(ring->source, camera, &held->refs[camera]);
    if (status != RP_OK && !held->is_lead_in && (!live || rp_is_milestone(++ring->failed_loads[camera])))
        rp_log_write(ring->engine->request.log,
                     live && !ring->engine->request.options->strict ? RP_WARNING : RP_FAILURE,
                     "camera %s: %s", ring->source->names[camera], error->message);
}

void rp_chore_load_frame(rp_task *task) {
    const chore *load = (chore *)task;
    flight *held = load->flight;
    rp_ring *ring = held->ring;
    const rp_frame_ref *ref = &held->refs[load->index];
    double start = rp_now();
    /* Before the read, so that a change during it shows later. */
    if (rp_wants_receipts(ring))
        __atomic_fetch_add(&held->receipt.inputs, rp_frame_stamp(load->index, ref), __ATOMIC_RELAXED);
    rp_error error;
    int status =
        ring->failed ? RP_OK : rp_capture_load(ring->source, load->index, ref, held->slot.ports, &error);
    rp_chore_end_load(held, load->index, status, &error);
    rp_ring_count(held, (rp_counts){.seconds_reading = rp_now() - start});
    rp_ring_let_go(held);
}

void rp_chore_record_frame(rp_task *task) {
    const chore *record = (chore *)task;
    flight *held = record->flight;
    rp_ring *ring = held->ring;
    int camera = record->index;
    rp_image image = rp_frameset_image(held->slot.ports, camera);
    rp_error error;
    double start = rp_now();
    int status = ring->failed
                     ? RP_OK
                     : rp_recorder_write_frame(ring->recorder, camera, &held->refs[camera], &image, &error);
    rp_ring_count(held, (rp_counts){.seconds_writing = rp_now() - start});
    if (status != RP_OK)
        rp_ring_fail(ring, status, &error);
    rp_ring_let_go(held);
}

static void judge_write(flight *held, const rp_sink *sink, double start, int status, const rp_error *error) {
    rp_error label;
    rp_ring_count(held, (rp_counts){.frames_written = status == RP_OK,
                                    .frames_failed = status != RP_OK,
                                    .seconds_writing = rp_now() - start});
    if (status == RP_ERROR_UNSUPPORTED)
        rp_log_write(held->ring->engine->request.log, RP_FAILURE, "%s: %s",
                     rp_frame_label(&held->refs[sink->source], &label), error->message);
    else if (status != RP_OK)
        rp_ring_fail(held->ring, status, error);
}

void rp_chore_stream_image(flight *held, const rp_sink *sink) {
    if (held->ring->failed)
        return;
    rp_image image = rp_frameset_image(&held->slot.ports[sink->port], sink->index);
    rp_error error;
    double start = rp_now();
    judge_write(held, sink, start, rp_write_rows(STDOUT_FILENO, "standard output", &image, &error), &error);
}

static int write_file(chore *write, const rp_sink *sink, rp_error *error) {
    const flight *held = write->flight;
    const rp_ring *ring = held->ring;
    const rp_frame_ref *frame = &held->refs[sink->source];
    rp_image image = rp_frameset_image(&held->slot.ports[sink->port], sink->index);
    char *path;
    const rp_format *format;
    RP_TRY(rp_sink_path(sink, frame, &image.layout, false, &path, &format, error));
    if (ring->course && ring->course->tidies)
        rp_remove_fragments(path);
    struct stat file;
    bool is_passed_over = ring->course && ring->course->is_trial && lstat(path, &file) != 0;
    int status =
        is_passed_over ? RP_OK : rp_sink_write(ring->sinks, sink, frame, path, format, &image, error);
    write->extension = rp_format_extension(format, &image.layout);
    write->size = rp_wants_receipts(ring) && stat(path, &file) == 0 ? file.st_size : -1;
    free(path);
    return status;
}

void rp_chore_write_file(rp_task *task) {
    chore *write = (chore *)task;
    flight *held = write->flight;
    const rp_sink *sink = &held->ring->sinks->all[write->index];
    if (!held->ring->failed) {
        rp_error error;
        double start = rp_now();
        int status = write_file(write, sink, &error);
        judge_write(held, sink, start, status, &error);
        write->refused = status != RP_OK;
    }
    rp_ring_let_go(held);
}

void rp_chore_render_list(rp_task *task) {
    const chore *render = (chore *)task;
    flight *held = render->flight;
    const rp_listings *listings = held->ring->listings;
    double start = rp_now();
    rp_listing_render(listings, &listings->all[render->index], held->slot.ports, held->refs,
                      &held->rows[render->index]);
    rp_ring_count(held, (rp_counts){.seconds_writing = rp_now() - start});
    rp_ring_let_go(held);
}
