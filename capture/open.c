/* Chooses the kind of source for the inputs. A new kind is listed here. */
#include "capture/source.h"

#include "capture/camera.h"
#include "capture/files/directory.h"
#include "capture/files/replay.h"
#include "capture/live/cameras.h"
#include "capture/split.h"
#include "capture/stream/stream.h"
#include "capture/synthetic.h"
#include "core/home.h"

#include <stdlib.h>

/* The kinds of input that cannot be mixed with others. */
static const struct {
    bool (*takes)(const char *input);
    int (*open)(const rp_capture_request *request, rp_capture **source, rp_error *error);
} sole_inputs[] = {
    {rp_is_synthetic, rp_synthetic_open},
    {rp_is_stream, rp_stream_open},
    {rp_is_recording, rp_replay_open},
};

static int open_any(const rp_capture_request *request, rp_capture **source, rp_error *error) {
    if (request->input_count < 1)
        return rp_fail(error, RP_ERROR_INVALID,
                       "no input; give a folder, a pattern, files, /dev/videoN or NAME=PATH");
    for (int i = 0; i < request->input_count; i++) {
        for (int kind = 0; kind < RP_COUNT(sole_inputs); kind++) {
            if (!sole_inputs[kind].takes(request->inputs[i]))
                continue;
            if (request->input_count > 1)
                return rp_fail(error, RP_ERROR_INVALID, "%s cannot be mixed with other inputs; give it alone",
                               request->inputs[i]);
            return sole_inputs[kind].open(request, source, error);
        }
        if (rp_is_live_camera(request->inputs[i]))
            return rp_live_cameras_open(request, source, error);
    }
    return rp_directory_open(request, source, error);
}

static void free_inputs(char **inputs) {
    for (char **input = inputs; input && *input; input++)
        free(*input);
    free(inputs);
}

static int open_with_homes(rp_capture_request request, rp_capture **source, rp_error *error) {
    char **inputs = calloc(request.input_count > 0 ? request.input_count + 1 : 1, sizeof *inputs);
    int count = 0;
    while (inputs && count < request.input_count &&
           (inputs[count] = rp_expand_home_of_input(request.inputs[count])))
        count++;
    request.inputs = (const char *const *)inputs;
    int status = count < request.input_count ? rp_fail_memory(error) : open_any(&request, source, error);
    if (*source)
        (*source)->inputs = inputs;
    else
        free_inputs(inputs);
    return status;
}

static int open_split(rp_capture_request request, rp_capture **source, rp_error *error) {
    RP_TRY(rp_split_begin(request.options, source, &request.options, error));
    RP_TRY(open_with_homes(request, &(*source)->inner, error));
    return rp_split_add_cameras(*source, error);
}

int rp_capture_open(const rp_capture_request *request, rp_capture **source, rp_error *error) {
    rp_capture_request complete = *request;
    if (!request->input_count) {
        complete.inputs = request->options->inputs.items;
        complete.input_count = request->options->inputs.count;
    }
    *source = NULL;
    int status = (request->options->splits.count ? open_split : open_with_homes)(complete, source, error);
    if (status != RP_OK) {
        rp_capture_close(*source);
        *source = NULL;
        return status;
    }
    rp_warn_of_overrides(*source, request->log);
    return RP_OK;
}

void rp_capture_close(rp_capture *source) {
    if (!source)
        return;
    if (source->ops->live)
        source->ops->live->stop(source);
    rp_capture_close(source->inner);
    if (source->ops->close)
        source->ops->close(source);
    for (int i = 0; i < source->camera_count; i++)
        free(source->cameras[i].name);
    free(source->cameras);
    free(source->names);
    free_inputs(source->inputs);
    free(source);
}
