#include "ring/delivery.h"

#include "codecs/catalogue.h"
#include "core/system.h"

#include <stdlib.h>

typedef struct rp_write_call {
    rp_task task;
    rp_delivery *delivery;
    const rp_sink *sink;
    int item;
    rp_lane_batch batch;        /* of a task's first call; without jobs unless the device encodes */
    struct rp_write_call *next; /* in that batch */
    int job;
} rp_write_call;

static void write_item(const rp_write_call *call, rp_lane *lane) {
    rp_delivery *delivery = call->delivery;
    rp_sink_set set = delivery->set;
    set.lane = lane;
    set.job = call->job;
    rp_error error;
    int status = call->sink->ops->write(call->sink, &set, call->item,
                                        &delivery->tasks[call - delivery->calls], &error);
    if (status != RP_OK)
        rp_rotation_fail(delivery->rotation, status, &error);
}

static rp_lane *encode_batch(rp_write_call *first) {
    rp_lane *lane = rp_lanes_take(first->sink->env->engine->codecs.lanes, first->batch);
    for (rp_write_call *call = first; call; call = call->next)
        call->job = call->sink->ops->encode(call->sink, &call->delivery->set, call->item, lane);
    rp_lane_run(lane);
    return lane;
}

static void run_writes(rp_task *task) {
    rp_write_call *first = (rp_write_call *)task;
    rp_delivery *delivery = first->delivery;
    const double start = rp_now();
    rp_lane *lane = first->batch.jobs && !delivery->rotation->has_failed ? encode_batch(first) : NULL;
    for (const rp_write_call *call = first; call && !delivery->rotation->has_failed; call = call->next)
        write_item(call, lane);
    if (lane)
        rp_lane_give(lane);
    delivery->tasks[first - delivery->calls].counts.seconds_writing += rp_now() - start;
    rp_rotation_release(delivery->rotation, delivery->entry);
}

int rp_delivery_init(rp_delivery *delivery, rp_error *error) {
    const rp_sinks *sinks = delivery->sinks;
    size_t count = 1; /* never an empty allocation */
    for (int i = 0; i < sinks->count; i++)
        count += sinks->all[i]->item_count;
    delivery->tasks = calloc(count, sizeof *delivery->tasks);
    delivery->calls = calloc(count, sizeof *delivery->calls);
    if (!delivery->tasks || !delivery->calls)
        return rp_fail_memory(error);
    for (int i = 0; i < sinks->count; i++)
        for (int item = 0; item < sinks->all[i]->item_count; item++)
            delivery->calls[delivery->task_count++] =
                (rp_write_call){{run_writes, NULL}, delivery, sinks->all[i], .item = item};
    return RP_OK;
}

void rp_delivery_release(rp_delivery *delivery) {
    for (int i = 0; i < delivery->task_count; i++) {
        free(delivery->tasks[i].notes.data);
        free(delivery->tasks[i].data.data);
    }
    free(delivery->tasks);
    free(delivery->calls);
    free(delivery->notes.data);
}

static void start_task(rp_write_call *first) {
    if (!first)
        return;
    rp_rotation_hold(first->delivery->rotation, first->delivery->entry);
    rp_pool_submit(first->delivery->pool, &first->task);
}

void rp_delivery_write(rp_delivery *delivery) {
    rp_write_call *first = NULL, *last = NULL; /* of the batch that is being gathered */
    for (int i = 0; i < delivery->task_count; i++) {
        rp_write_call *call = &delivery->calls[i];
        const rp_sink_item *item = &call->sink->items[call->item];
        rp_sink_task *task = &delivery->tasks[i];
        task->counts = (rp_counts){0};
        task->notes.length = task->data.length = 0;
        call->batch = (rp_lane_batch){.encodes = true};
        call->next = NULL;
        if (!item->is_written || !rp_sink_has(&delivery->set, item))
            continue;
        const rp_layout *layout = &delivery->set.slot->ports[item->port].frames[item->index].layout;
        const double samples = rp_layout_samples(layout), seconds = rp_writing_seconds(layout);
        if (!item->encoder || !call->sink->env->engine->codecs.lanes) {
            start_task(call);
        } else if (first && rp_join_batch(&first->batch, samples, seconds)) {
            last->next = call;
            last = call;
        } else {
            start_task(first);
            first = last = call;
            rp_join_batch(&first->batch, samples, seconds);
        }
    }
    start_task(first);
}

void rp_delivery_commit(rp_delivery *delivery, bool takes_buffers) {
    rp_sink_task *tasks = delivery->tasks;
    for (int i = 0; i < delivery->sinks->count && !delivery->rotation->has_failed; i++) {
        rp_sink *sink = delivery->sinks->all[i];
        rp_error error;
        int status = sink->ops->commit && sink->takes_buffers == takes_buffers
                         ? sink->ops->commit(sink, &delivery->set, tasks, &error)
                         : RP_OK;
        if (status != RP_OK)
            rp_rotation_fail(delivery->rotation, status, &error);
        tasks += sink->item_count;
    }
}

/* As one string of bytes. */
static void pack_notes(const rp_sink_task *tasks, int count, rp_text *packed) {
    size_t size = 0;
    for (int i = 0; i < count; i++) {
        size += tasks[i].notes.length;
        packed->failed |= tasks[i].notes.failed;
    }
    rp_pack_number(packed, (int64_t)size);
    for (int i = 0; i < count; i++)
        if (tasks[i].notes.length)
            rp_text_add(packed, tasks[i].notes.data, tasks[i].notes.length);
}

void rp_delivery_fill_record(rp_delivery *delivery, rp_set_record *record) {
    const rp_sink_task *tasks = delivery->tasks;
    delivery->notes.length = 0;
    for (int i = 0; i < delivery->sinks->count; i++) {
        const rp_sink *sink = delivery->sinks->all[i];
        for (int item = 0; item < sink->item_count; item++) {
            rp_counts_add(&record->counts, &tasks[item].counts);
            if (tasks[item].counts.frames_failed && sink->items[item].is_written)
                record->frames[sink->items[item].source].flags &= ~RP_FRAME_SERVED;
        }
        if (delivery->set.is_recorded && sink->ops->state == RP_KEEPS_NOTES)
            pack_notes(tasks, sink->item_count, &delivery->notes);
        tasks += sink->item_count;
    }
    record->notes = rp_bytes_of(&delivery->notes);
}

rp_bytes rp_sink_notes(const rp_sinks *sinks, const rp_sink *sink, rp_bytes notes) {
    for (int i = 0; sinks->all[i] != sink; i++)
        if (sinks->all[i]->ops->state == RP_KEEPS_NOTES)
            rp_unpack_bytes(&notes);
    return rp_unpack_bytes(&notes);
}
