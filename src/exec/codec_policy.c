#include "exec/codec_policy.h"

#include "codecs/catalogue.h"
#include "formats/image/video.h"
#include "plan/effort.h"

#include <sys/param.h>

#define GPU_START 0.4         /* seconds; it takes 0.35 to 0.8 */
#define LEAST_SET_SAMPLES 1e6 /* below these, launches cost more than the library does */
#define LEAST_FRAME_SAMPLES 3e4
#define LEAST_ENCODING_RATE 8e12 /* multiply-adds a second: a quarter of an H100 */
enum { USUAL_THREADS = 16 };

static double samples_in(const rp_layout *layouts, int count) {
    double samples = 0;
    for (int i = 0; i < count; i++)
        samples += rp_layout_samples(&layouts[i]);
    return samples;
}

static bool are_worth_launches(const rp_plan_request *request, const rp_layout *layouts, int count) {
    if (request->options->codecs != RP_CODECS_AUTO)
        return request->options->codecs == RP_CODECS_GPU;
    const double samples = samples_in(layouts, count);
    return samples >= LEAST_SET_SAMPLES && samples >= LEAST_FRAME_SAMPLES * count;
}

double rp_spared_reading(const rp_plan_request *request) {
    return request->may_decode && are_worth_launches(request, request->layouts, request->camera_count)
               ? request->reading_seconds
               : 0;
}

double rp_spared_writing(const rp_plan_request *request, const rp_plan *plan) {
    const rp_write_options options = {.quality = (int)request->options->quality,
                                      .compression = request->options->compression};
    double seconds = 0;
    for (const rp_port *port = plan->ports; port < plan->ports + plan->port_count; port++) {
        const bool is_result = port->role == RP_PORT_RESULT && request->writes_result;
        if ((!is_result && port->role != RP_PORT_SAVED) ||
            !are_worth_launches(request, port->layouts, port->count))
            continue;
        for (int camera = 0; camera < port->count; camera++) {
            const char *path = is_result ? request->options->output : port->destinations[camera];
            const rp_layout *layout = &port->layouts[camera];
            if (!path || !layout->width || !request->input_formats)
                continue;
            const rp_format *named = is_result ? request->result_format : rp_format_of_path(path);
            const rp_format *input = request->input_formats[port->merged ? port->first_member : camera];
            if ((named || !rp_is_video_path(path)) &&
                rp_find_encoder(named ? named : rp_default_format(input, layout), layout, &options))
                seconds += rp_writing_seconds(layout);
        }
    }
    return seconds;
}

bool rp_may_compress_recording(const rp_plan_request *request) {
    /* A user's kernel may hold the GPU for any time, and a recording must not wait for the pipeline. */
    for (int i = 0; request->options->codecs == RP_CODECS_AUTO && i < request->pipeline->count; i++)
        if (rp_has_shape(request->pipeline->stages[i].stage, RP_SHAPE(USER)))
            return false;
    return request->is_live && request->options->record_compression &&
           are_worth_launches(request, request->layouts, request->camera_count);
}

static bool ends_before_gpu_starts(const rp_plan_request *request, double core_seconds_a_set, int threads) {
    return request->options->backend == RP_BACKEND_AUTO && request->options->codecs != RP_CODECS_GPU &&
           request->set_count && core_seconds_a_set * (double)request->set_count < GPU_START * threads;
}

static bool is_small_for(const rp_plan_request *request, const rp_plan *plan, int threads) {
    const double passes = request->pipeline->count ? rp_estimate_core_seconds(plan) : 0;
    return ends_before_gpu_starts(
        request, passes + rp_spared_reading(request) + rp_spared_writing(request, plan), threads);
}

/* More threads must not take a job from the device's encoders. */
bool rp_is_small_job(const rp_plan_request *request, const rp_plan *plan) {
    const int threads = rp_pool_threads(request->pool);
    return is_small_for(request, plan,
                        rp_spared_writing(request, plan) > 0 ? MIN(threads, USUAL_THREADS) : threads);
}

bool rp_may_be_small_job(const rp_plan_request *request) {
    const double passes = request->pipeline->count
                              ? rp_least_core_seconds(samples_in(request->layouts, request->camera_count))
                              : 0;
    return ends_before_gpu_starts(request, passes + rp_spared_reading(request),
                                  rp_pool_threads(request->pool));
}

rp_codec_choice rp_choose_codecs(const rp_plan_request *request, const rp_plan *plan, rp_backend *backend) {
    if (!backend->ops->streams || request->options->codecs == RP_CODECS_CPU)
        return (rp_codec_choice){0};
    const bool writes = rp_spared_writing(request, plan) > 0;
    if (request->options->codecs == RP_CODECS_GPU)
        return (rp_codec_choice){request->may_decode, writes, rp_may_compress_recording(request)};
    /* An integrated GPU has few multiprocessors, and would take the host's memory and bandwidth. */
    if (backend->integrated)
        return (rp_codec_choice){0};
    return (rp_codec_choice){rp_spared_reading(request) > 0,
                             writes && backend->ops->arithmetic_rate(backend) >= LEAST_ENCODING_RATE &&
                                 !is_small_for(request, plan, USUAL_THREADS),
                             rp_may_compress_recording(request)};
}
