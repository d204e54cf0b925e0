/* The files of `cloud`: a point for each valid depth, as binary PLY. */
#include "core/file.h"
#include "core/path.h"
#include "geometry/matrix.h"
#include "sinks/kinds.h"
#include "sinks/set_files.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

typedef struct cloud_sink {
    rp_sink sink;
    int *colour_ports; /* by item; RP_NONE where an earlier job has matched the pair */
} cloud_sink;

typedef struct __attribute__((packed)) vertex {
    float position[3];
    uint8_t colour[3];
} vertex;

static int find_colours(const rp_plan *plan, int node) {
    for (; node != RP_NONE; node = plan->graph.nodes[node].input) {
        int port = plan->graph.nodes[node].port;
        if (port != RP_NONE && plan->ports[port].role == RP_PORT_COLOURS)
            return port;
    }
    return RP_NONE;
}

static int open_clouds(rp_sink *sink, rp_error *error) {
    cloud_sink *self = (cloud_sink *)sink;
    const rp_plan *plan = sink->env->engine->plan;
    RP_TRY(rp_add_target_items(sink, error));
    if (!(self->colour_ports = calloc(sink->item_count + 1, sizeof *self->colour_ports)))
        return rp_fail_memory(error);
    for (int i = 0; i < sink->item_count; i++) {
        const rp_port *port = &plan->ports[sink->items[i].port];
        sink->items[i].extension = "ply";
        self->colour_ports[i] = port->merged ? RP_NONE : find_colours(plan, port->node);
    }
    return RP_OK;
}

static bool is_point(float depth) {
    return depth > 0 && isfinite(depth);
}

static int write_header(const rp_new_file *file, const rp_image *depths, rp_error *error) {
    size_t count = 0;
    for (int y = 0; y < depths->layout.height; y++)
        for (int x = 0; x < depths->layout.width; x++)
            count += is_point(((const float *)rp_image_row(depths, y))[x]);
    char header[256];
    int length = snprintf(header, sizeof header,
                          "ply\nformat binary_little_endian 1.0\nelement vertex %zu\n"
                          "property float x\nproperty float y\nproperty float z\n"
                          "property uchar red\nproperty uchar green\nproperty uchar blue\nend_header\n",
                          count);
    return rp_write_all(file->descriptor, file->path, header, length, error);
}

static int nearest_pixel(const double row[3], double u, double v, int size) {
    double position = row[0] * u + row[1] * v + row[2] + 0.5;
    return position > 0 ? position < size ? (int)position : size - 1 : 0;
}

/* The depths may have been cropped or resized since the image was matched, so the ray finds its pixel. */
static void take_colour(const rp_image *image, double u, double v, uint8_t colour[3]) {
    const rp_layout *layout = &image->layout;
    const double *matrix = layout->placement.rectified.matrix;
    const uint8_t *row = rp_image_row(image, nearest_pixel(matrix + 3, u, v, layout->height));
    size_t first = (size_t)nearest_pixel(matrix, u, v, layout->width) * layout->channels;
    for (int i = 0; i < 3; i++)
        colour[i] = row[first + (layout->channels == 3 ? i : 0)];
}

static int write_vertices(const rp_new_file *file, const rp_image *depths, const rp_image *colours,
                          rp_error *error) {
    vertex waiting[4096];
    size_t count = 0;
    double to_ray[9] = {0};
    rp_matrix_invert(depths->layout.placement.rectified.matrix, to_ray);
    for (int y = 0; y < depths->layout.height; y++) {
        const float *row = rp_image_row(depths, y);
        for (int x = 0; x < depths->layout.width; x++) {
            if (!is_point(row[x]))
                continue;
            double u = to_ray[0] * x + to_ray[1] * y + to_ray[2],
                   v = to_ray[3] * x + to_ray[4] * y + to_ray[5];
            waiting[count] = (vertex){{(float)(u * row[x]), (float)(v * row[x]), row[x]},
                                      {UINT8_MAX, UINT8_MAX, UINT8_MAX}};
            if (colours->data)
                take_colour(colours, u, v, waiting[count].colour);
            count = (count + 1) % RP_COUNT(waiting);
            if (!count)
                RP_TRY(rp_write_all(file->descriptor, file->path, waiting, sizeof waiting, error));
        }
    }
    return rp_write_all(file->descriptor, file->path, waiting, count * sizeof *waiting, error);
}

static int write_file(const rp_sink *sink, const rp_sink_set *set, const rp_sink_item *item, const char *path,
                      rp_error *error) {
    int port = ((const cloud_sink *)sink)->colour_ports[item - sink->items];
    rp_image depths = rp_sink_image(set, item);
    rp_image colours =
        port == RP_NONE ? (rp_image){0} : rp_frameset_image(&set->slot->ports[port], item->index);
    rp_new_file file;
    RP_TRY(rp_new_file_begin(&file, path, error));
    int status = write_header(&file, &depths, error);
    if (status == RP_OK)
        status = write_vertices(&file, &depths, &colours, error);
    if (status == RP_OK)
        return rp_new_file_commit(&file, sink->env->mode->replaces, error);
    rp_new_file_abandon(&file);
    return status;
}

static int write_cloud(const rp_sink *sink, const rp_sink_set *set, int item, rp_sink_task *task,
                       rp_error *error) {
    return rp_write_set_file(sink, set, item, "ply", write_file, task, error);
}

static void close_clouds(rp_sink *sink) {
    free(((cloud_sink *)sink)->colour_ports);
}

int rp_make_cloud_sink(rp_sink_request *request, rp_error *error) {
    static const rp_sink_ops ops = {.name = "point cloud",
                                    .state = RP_KEEPS_NOTES,
                                    .open = open_clouds,
                                    .verify = rp_verify_set_files,
                                    .write = write_cloud,
                                    .close = close_clouds};
    rp_sink *sink = NULL;
    for (rp_target target = {0}; rp_next_target(request, &target);) {
        if (!target.stage || !rp_stage_of(&request->script->stages[target.position])->takes_colours)
            continue;
        if (strcasecmp(rp_extension_of(target.text), "ply") != 0)
            return rp_fail(error, RP_ERROR_INVALID, "%s: %s must end in .ply, as in points/{set}.ply",
                           target.stage, target.text);
        if (!sink && !(sink = rp_add_sink(request->sinks, request->env, &ops, sizeof(cloud_sink))))
            return rp_fail_memory(error);
        RP_TRY(rp_take_target(sink, RP_TO_PATTERN, &target, error));
    }
    return RP_OK;
}
