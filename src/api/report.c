#include "api/report.h"

#include "geometry/rectified.h"

#include <inttypes.h>

static double mean_skew_ms(const rp_camera_statistics *camera) {
    return camera->timed ? 1e-6 * camera->skew_sum / (double)camera->timed : 0;
}

void rp_report_live(rp_statistics *statistics, const rp_capture *source, const rp_log *log) {
    for (int i = 0; i < source->camera_count; i++) {
        rp_camera_statistics camera = rp_statistics_camera(statistics, i);
        const rp_account *account = &camera.account;
        rp_log_write(log, RP_NOTE,
                     "  %s: %" PRId64 " frame%s: %" PRId64 " written, %" PRId64
                     " dropped by the driver, %" PRId64 " by rigpipe, %" PRId64 " unmatched, %" PRId64
                     " corrupt; skew %.2f ms",
                     source->names[i], account->frames, rp_plural(account->frames), account->written,
                     account->dropped_by_driver, account->dropped, account->unmatched, account->corrupt,
                     mean_skew_ms(&camera));
    }
    const rp_latency *latency = rp_statistics_latency(statistics);
    if (latency->count)
        rp_log_write(log, RP_NOTE, "latency: median %.2f ms, 99 %% within %.2f ms, longest %.2f ms",
                     rp_latency_percentile(latency, 50), rp_latency_percentile(latency, 99),
                     rp_latency_percentile(latency, 100));
}

#ifdef RP_HAVE_JANSSON
#include <jansson.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

int rp_need_json(const char *option, rp_error *error) {
    (void)option, (void)error;
    return RP_OK;
}

/* A file name need not be UTF-8, but JSON must be: such a name is read as Latin-1. */
static json_t *string(const char *bytes) {
    json_t *value = json_string(bytes);
    if (value)
        return value;
    rp_text text = {0};
    for (const unsigned char *at = (const unsigned char *)bytes; *at; at++) {
        if (*at < 0x80)
            rp_text_print(&text, "%c", *at);
        else
            rp_text_print(&text, "%c%c", 0xc0 | *at >> 6, 0x80 | (*at & 0x3f));
    }
    char *converted = rp_text_finish(&text);
    value = json_string(converted);
    free(converted);
    return value;
}

static json_t *number(double value) {
    bool whole = value > -1e15 && value < 1e15 && value == (double)(json_int_t)value;
    return whole ? json_integer((json_int_t)value) : json_real(value);
}

typedef struct member {
    const char *key;
    json_t *value; /* NULL if memory ran out */
} member;

static json_t *object(const member *members, int count, rp_text *text) {
    json_t *result = json_object();
    for (int i = 0; i < count; i++)
        text->failed |= json_object_set_new(result, members[i].key, members[i].value) != 0;
    return result;
}

static void dump(json_t *document, rp_text *text) {
    char *json = json_dumps(document, JSON_INDENT(2) | JSON_REAL_PRECISION(9));
    text->failed |= !json;
    rp_text_print(text, "%s\n", json ? json : "");
    free(json);
    json_decref(document);
}

static json_t *describe_account(const char *name, const rp_camera_statistics *camera, rp_text *text) {
    const rp_account *account = &camera->account;
    const member members[] = {
        {"name", string(name)},
        {"frames", json_integer(account->frames)},
        {"written", json_integer(account->written)},
        {"dropped_by_driver", json_integer(account->dropped_by_driver)},
        {"dropped_by_rigpipe", json_integer(account->dropped)},
        {"unmatched", json_integer(account->unmatched)},
        {"corrupt", json_integer(account->corrupt)},
        {"in_incomplete_sets", json_integer(camera->in_incomplete_sets)},
        {"repeats", json_integer(camera->repeats)},
        {"packets_lost", json_integer(account->lost_packets)},
        {"faults", json_integer(account->faults)},
        {"zero_copy", json_boolean(account->zero_copy)},
        {"mean_skew_ms", camera->timed ? json_real(mean_skew_ms(camera)) : json_null()},
        {"largest_skew_ms", camera->timed ? json_real(1e-6 * (double)camera->largest_skew) : json_null()},
    };
    return object(members, RP_COUNT(members), text);
}

static json_t *describe_latency(const rp_latency *latency, rp_text *text) {
    if (!latency->count)
        return json_null();
    const member members[] = {
        {"sets", json_integer(latency->count)},
        {"p50", json_real(rp_latency_percentile(latency, 50))},
        {"p90", json_real(rp_latency_percentile(latency, 90))},
        {"p99", json_real(rp_latency_percentile(latency, 99))},
        {"p99.9", json_real(rp_latency_percentile(latency, 99.9))},
        {"max", json_real(rp_latency_percentile(latency, 100))},
    };
    return object(members, RP_COUNT(members), text);
}

static json_t *describe_time(const rp_counts *counts, rp_text *text) {
    const member members[] = {
        {"reading", json_real(counts->seconds_reading)},
        {"transfer", json_real(counts->seconds_transfer)},
        {"compute", json_real(counts->seconds_compute)},
        {"writing", json_real(counts->seconds_writing)},
    };
    return object(members, RP_COUNT(members), text);
}

static json_t *describe_ranks(const rp_run_report *report, rp_text *text) {
    int64_t own = report->counts.sets - report->counts.sets_resumed;
    for (int rank = 1; rank < report->ranks; rank++)
        own -= report->helpers_sets[rank];
    json_t *sets = json_array();
    for (int rank = 0; rank == 0 || rank < report->ranks; rank++)
        text->failed |=
            json_array_append_new(sets, json_integer(rank ? report->helpers_sets[rank] : own)) != 0;
    return sets;
}

static json_t *describe_shard(const rp_shard *shard) {
    return shard->count ? json_sprintf("%" PRId64 "/%" PRId64, shard->index, shard->count) : json_null();
}

/* Of the node that has rectified the camera. */
static json_t *describe_baseline(const rp_node *node, int camera) {
    const rp_camera_state *own = &node->cameras[camera], *other = &node->cameras[own->pairing.partner];
    rp_parallax parallax;
    bool is_pair = own->pairing.role && other->layout.placement.rectified.holds &&
                   rp_find_parallax(&own->layout.placement.rectified, &other->layout.placement.rectified,
                                    &parallax, &(rp_error){0}) == RP_OK;
    return is_pair ? json_real(parallax.baseline) : json_null();
}

/* As the last stage that kept the camera's geometry left it. NULL if it was not rectified. */
static json_t *describe_rectified(const rp_engine *engine, int camera, rp_text *text) {
    const rp_graph *graph = &engine->plan->graph;
    const rp_node *first = NULL;
    const rp_layout *last = NULL;
    for (const rp_node *node = graph->nodes; node < graph->nodes + graph->count; node++) {
        if (node->merge || !node->cameras[camera].layout.placement.rectified.holds)
            continue;
        first = first ? first : node;
        last = &node->cameras[camera].layout;
    }
    if (!last)
        return NULL;
    json_t *matrix = json_array();
    for (int i = 0; i < 9; i++)
        text->failed |= json_array_append_new(matrix, number(last->placement.rectified.matrix[i])) != 0;
    const member members[] = {
        {"name", string(engine->request.names[camera])},
        {"size", json_pack("[ii]", last->width, last->height)},
        {"K", matrix},
        {"baseline", describe_baseline(first, camera)},
    };
    return object(members, RP_COUNT(members), text);
}

int rp_check_earlier_report(const char *path, rp_error *error) {
    struct stat file;
    if (strcmp(path, "-") == 0 || stat(path, &file) != 0 || !file.st_size)
        return RP_OK;
    json_t *found = json_load_file(path, 0, NULL);
    bool is_report = json_object_get(found, "backend") && json_object_get(found, "frames_written") &&
                     json_object_get(found, "launches_per_set");
    json_decref(found);
    return is_report
               ? RP_OK
               : rp_fail(error, RP_ERROR_INVALID,
                         "%s is not a report, and --report replaces nothing else; give another name", path);
}

bool rp_is_report_of_other_shard(const char *path, const rp_shard *own) {
    json_t *report = json_load_file(path, 0, NULL), *name = describe_shard(own);
    const json_t *found = json_object_get(report, "shard");
    bool is_other = json_is_string(found) && !json_equal(found, name);
    json_decref(name);
    json_decref(report);
    return is_other;
}

void rp_report_json(const rp_run_report *report, rp_text *text) {
    const rp_engine *engine = report->engine;
    const rp_counts *counts = &report->counts;
    const rp_lane_counts on_device = rp_lanes_counts(engine->codecs.lanes);
    json_t *cameras = json_array(), *accounts = json_array(), *rectified = json_array();
    for (int i = 0; i < engine->request.camera_count; i++) {
        const char *name = engine->request.names[i];
        rp_camera_statistics camera = rp_statistics_camera(report->statistics, i);
        text->failed |= json_array_append_new(cameras, string(name)) != 0;
        text->failed |= json_array_append_new(accounts, describe_account(name, &camera, text)) != 0;
        json_t *geometry = describe_rectified(engine, i, text);
        text->failed |= geometry && json_array_append_new(rectified, geometry) != 0;
    }
    const member members[] = {
        {"backend", string(engine->backend->name)},
        {"device", string(engine->backend->device)},
        {"transfer", string(engine->transfer == RP_MAPPED ? "mapped" : "copy")},
        {"cameras", cameras},
        {"sets", json_integer(counts->sets)},
        {"sets_resumed", json_integer(counts->sets_resumed)},
        {"sets_by_rank", describe_ranks(report, text)},
        {"shard", describe_shard(&engine->request.options->shard)},
        {"incomplete_sets", json_integer(counts->incomplete_sets)},
        {"sets_dropped", json_integer(counts->sets_dropped)},
        {"sets_recorded", json_integer(rp_statistics_recording(report->statistics).sets)},
        {"sets_not_recorded", json_integer(rp_statistics_recording(report->statistics).dropped)},
        {"frames_read", json_integer(counts->frames_read)},
        {"frames_written", json_integer(counts->frames_written)},
        {"frames_decoded_on_gpu", json_integer(on_device.decoded)},
        {"frames_encoded_on_gpu",
         json_integer(on_device.encoded + rp_statistics_recording(report->statistics).encoded_on_gpu)},
        {"frames_failed", json_integer(counts->frames_failed)},
        {"frames_skipped", json_integer(counts->frames_skipped)},
        {"frames_dropped", json_integer(counts->frames_dropped)},
        {"samples_clipped", json_integer(counts->samples_clipped)},
        {"records_lost", json_integer(counts->records_lost)},
        {"passes", json_integer(engine->plan->pass_count)},
        {"launches_per_set", json_integer(engine->plan->pass_count)},
        {"launches", json_integer(engine->launches + report->helpers_launches)},
        {"ring_sets", json_integer(report->ring_sets)},
        {"allocations_after_start", json_integer(report->late_allocations)},
        {"seconds", json_real(counts->seconds)},
        {"seconds_spent", describe_time(counts, text)},
        {"per_camera", accounts},
        {"rectified", rectified},
        {"latency_ms", describe_latency(rp_statistics_latency(report->statistics), text)},
        {"error", report->error ? string(report->error) : json_null()},
    };
    dump(object(members, RP_COUNT(members), text), text);
}

static json_t *describe_camera(const rp_camera *camera, const rp_camera_survey *found, rp_text *text) {
    const rp_layout *layout = &camera->layout;
    bool has_range = found->min <= found->max;
    const member members[] = {
        {"name", string(camera->name)},
        {"width", json_integer(layout->width)},
        {"height", json_integer(layout->height)},
        {"channels", json_integer(layout->channels)},
        {"bayer", string(rp_bayer_name(layout->bayer))},
        {"bits", json_integer(camera->stored_bits)},
        {"white", number(layout->white)},
        {"min", has_range ? number(found->min) : json_null()},
        {"max", has_range ? number(found->max) : json_null()},
        {"frames", json_integer(found->frames)},
        {"changes", json_boolean(found->changes)},
    };
    return object(members, RP_COUNT(members), text);
}

void rp_survey_json(const rp_survey *survey, rp_text *text) {
    json_t *cameras = json_array();
    for (int i = 0; i < survey->source->camera_count; i++) {
        json_t *camera = describe_camera(&survey->source->cameras[i], &survey->cameras[i], text);
        text->failed |= json_array_append_new(cameras, camera) != 0;
    }
    const member members[] = {
        {"cameras", cameras},
        {"sets", json_integer(survey->sets)},
        {"incomplete_sets", json_integer(survey->incomplete_sets)},
        {"frames_unmatched", json_integer(survey->frames_unmatched)},
        {"frames_failed", json_integer(survey->frames_failed)},
    };
    dump(object(members, RP_COUNT(members), text), text);
}

#else

int rp_need_json(const char *option, rp_error *error) {
    return rp_fail(error, RP_ERROR_UNSUPPORTED,
                   "%s needs Jansson, which this build lacks; install libjansson-dev and build again",
                   option);
}

void rp_report_json(const rp_run_report *report, rp_text *text) {
    (void)report;
    text->failed = true;
}

int rp_check_earlier_report(const char *path, rp_error *error) {
    (void)path;
    return rp_need_json("--report", error);
}

bool rp_is_report_of_other_shard(const char *path, const rp_shard *own) {
    (void)path, (void)own;
    return false;
}

void rp_survey_json(const rp_survey *survey, rp_text *text) {
    (void)survey;
    text->failed = true;
}

#endif
