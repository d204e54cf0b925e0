/* The public calls that list what there is: the version, options, stages and devices. */
#include "api/context.h"
#include "capture/live/cameras.h"
#include "capture/v4l2/offers.h"
#include "core/module.h"
#include "core/system.h"
#include "cpu/backend.h"
#include "cuda/driver.h"
#include "cuda/nvrtc.h"
#include "plan/stages.h"

const char *rp_version(void) {
    return RP_VERSION;
}

int rp_api_revision(void) {
    return RP_API_REVISION;
}

int rp_option_at(int option, rp_option_info *info) {
    const rp_option_row *row = rp_option_row_at(option);
    if (!row)
        return RP_END;
    if (info->size != sizeof *info)
        return RP_ERROR_INVALID;
    *info = row->info;
    return RP_OK;
}

int rp_stage_at(int stage, rp_stage_info *info) {
    if (stage < 0 || stage >= RP_STAGE_COUNT)
        return RP_END;
    if (info->size != sizeof *info)
        return RP_ERROR_INVALID;
    const rp_stage_entry *entry = &rp_stage_entries[stage];
    *info = (rp_stage_info){.size = sizeof *info,
                            .name = entry->name,
                            .group = entry->stage->group,
                            .summary = entry->stage->summary,
                            .details = entry->stage->details ? entry->stage->details : "",
                            .option_count = rp_option_count(entry->stage)};
    return RP_OK;
}

int rp_stage_option_at(int stage, int option, rp_stage_option_info *info) {
    if (stage < 0 || stage >= RP_STAGE_COUNT || option < 0 ||
        option >= rp_option_count(rp_stage_entries[stage].stage))
        return RP_END;
    if (info->size != sizeof *info)
        return RP_ERROR_INVALID;
    const rp_stage_option *row = &rp_stage_entries[stage].stage->options[option];
    *info = (rp_stage_option_info){.size = sizeof *info,
                                   .name = row->name,
                                   .takes = row->usage,
                                   .help = row->help,
                                   .default_value = row->fallback,
                                   .min = row->min,
                                   .max = row->max,
                                   .required = !row->fallback && !row->optional,
                                   .per_camera = rp_option_is_per_camera(stage, option)};
    return RP_OK;
}

int rp_stage_find(rp_context *context, const char *name) {
    return rp_find_stage(name, &context->error);
}

static void describe_gpus(rp_text *text) {
    const rp_driver *driver;
    rp_error why;
    if (rp_driver_load(&driver, &why) != RP_OK) {
        rp_text_print(text, "cuda: no GPU: %s\n", why.message);
        return;
    }
    for (int i = 0; i < driver->device_count; i++) {
        rp_gpu gpu;
        if (rp_driver_describe(driver, i, &gpu, &why) == RP_OK)
            rp_text_print(text, "cuda %d: %s, sm_%d, %s%s\n", i, gpu.name, gpu.architecture,
                          rp_describe_bytes(gpu.memory).text, gpu.integrated ? " shared with the host" : "");
        else
            rp_text_print(text, "cuda %d: %s\n", i, why.message);
    }
    rp_nvrtc nvrtc;
    rp_text_print(text, "  driver for CUDA %d.%d; ", driver->version / 1000, driver->version % 1000 / 10);
    if (rp_nvrtc_load(driver->version / 1000, &nvrtc, &why) == RP_OK)
        rp_text_print(text, "NVRTC %d.%d\n", nvrtc.major, nvrtc.minor);
    else
        rp_text_print(text, "%s\n", why.message);
}

static int describe_cpu(const rp_options *options, rp_text *text, rp_error *error) {
    rp_pool *pool;
    rp_backend *cpu;
    RP_TRY(rp_pool_open((int)options->threads, &pool, error));
    int status = rp_cpu_open(pool, &cpu, error);
    if (status == RP_OK) {
        rp_text_print(text, "cpu: %s, %s free\n", cpu->device, rp_describe_bytes(rp_usable_memory()).text);
        rp_backend_close(cpu);
    }
    rp_pool_close(pool);
    return status;
}

int rp_devices(rp_context *context, const char **text) {
    rp_text answer = {0};
    rp_camera_lister *list_genicam = NULL;
    int status = context->options.network ? rp_module_find(RP_MODULE_GENICAM, "rp_genicam_cameras",
                                                           (void **)&list_genicam, &context->error)
                                          : RP_OK;
    if (status != RP_OK)
        return rp_context_answer(context, status, &answer, text);
    rp_v4l2_describe_cameras(&answer);
    if (list_genicam)
        list_genicam(&answer);
    describe_gpus(&answer);
    return rp_context_answer(context, describe_cpu(&context->options, &answer, &context->error), &answer,
                             text);
}
