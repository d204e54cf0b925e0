/* A user's kernel, which the CUDA back end compiles and launches. A frame kernel before it fills in its
 * rp_launch, a second does so camera by camera if they differ, and one after it brings its lists to the host.
 */
#ifndef RP_KERNELS_KERNEL_H
#define RP_KERNELS_KERNEL_H

#include "kernels/engine/frame_kernel.h"
#include "kernels/engine/user_launch.h"

#include <rigpipe/launch.h>

/* The work memory is the rp_launch, a count of launches, each camera's descriptor, list address and
 * parameters, the lists and the scratch. */
typedef struct rp_kernel_values {
    rp_user_launch launch;
    float params[RP_MAX_PARAMS];
    int param_count, cameras;
    int adds_cameras;               /* a camera is absent until rp_kernel_add_camera has seen it */
    unsigned capacity, record_size; /* the size is 0 without a list */
    rp_u64 lists_offset, list_bytes, scratch_bytes;
} rp_kernel_values, rp_kernel_describe_values, rp_kernel_add_camera_values, rp_kernel_collect_values;

typedef struct rp_launch_record {
    rp_launch launch;
    rp_u64 launches;
} rp_launch_record;

RP_MATHS rp_list *rp_user_list(const rp_kernel_values *values, const rp_frame_tile *at, unsigned camera) {
    return (rp_list *)(at->work + values->lists_offset + camera * values->list_bytes);
}

typedef float rp_params[RP_MAX_PARAMS];

typedef struct rp_camera_tables {
    rp_frame_info *info;
    rp_list **lists;
    rp_params *params;
} rp_camera_tables;

RP_MATHS rp_camera_tables rp_tables_in_work(const rp_kernel_values *values, const rp_frame_tile *at) {
    rp_frame_info *info = (rp_frame_info *)((rp_launch_record *)at->work + 1);
    rp_list **lists = (rp_list **)(info + values->cameras);
    rp_camera_tables tables = {info, lists, (rp_params *)(lists + values->cameras)};
    return tables;
}

RP_MATHS void rp_kernel_describe(const rp_kernel_values *values, const rp_frame_tile *at) {
    rp_launch_record *record = (rp_launch_record *)at->work;
    rp_camera_tables tables = rp_tables_in_work(values, at);
    rp_list empty = {0, values->capacity, values->record_size};
    RP_BLOCK_FOR(camera, values->cameras) {
        rp_frame_info info = at->pass->in.info[camera];
        info.present = !values->adds_cameras && info.width &&
                       (!at->pass->presence || at->pass->presence[camera].present);
        tables.info[camera] = info;
        tables.lists[camera] = rp_user_list(values, at, camera);
        *tables.lists[camera] = empty;
    }
    RP_BLOCK_FOR(i, values->cameras * RP_MAX_PARAMS) {
        tables.params[i / RP_MAX_PARAMS][i % RP_MAX_PARAMS] = values->params[i % RP_MAX_PARAMS];
    }
    RP_BLOCK_FOR(i, RP_MAX_PARAMS) {
        record->launch.params[i] = values->params[i];
    }
    if (RP_THREAD == 0) {
        record->launch.cameras = values->cameras;
        record->launch.param_count = values->param_count;
        record->launch.info = tables.info;
        record->launch.camera_params = tables.params;
        record->launch.lists = values->record_size ? tables.lists : (rp_list **)0;
        record->launch.scratch =
            values->scratch_bytes ? rp_user_list(values, at, values->cameras) : (rp_list *)0;
        record->launch.scratch_bytes = values->scratch_bytes;
        record->launch.set = record->launches++;
    }
}

/* Like any frame kernel, it runs only for the cameras that the stage is for and the set has. */
RP_MATHS void rp_kernel_add_camera(const rp_kernel_values *values, const rp_frame_tile *at) {
    rp_camera_tables tables = rp_tables_in_work(values, at);
    RP_BLOCK_FOR(i, RP_MAX_PARAMS) {
        tables.params[at->camera][i] = values->params[i];
    }
    if (RP_THREAD == 0)
        tables.info[at->camera].present = 1;
}

RP_MATHS void rp_kernel_collect(const rp_kernel_values *values, const rp_frame_tile *at) {
    const rp_list *list = rp_user_list(values, at, at->camera);
    unsigned kept = list->found < values->capacity ? (unsigned)list->found : values->capacity;
    unsigned *to = (unsigned *)rp_report_list(at, list->found, values->capacity, values->record_size);
    RP_BLOCK_FOR(i, kept * (values->record_size / 4)) {
        to[i] = ((const unsigned *)(list + 1))[i];
    }
}

#ifdef RP_HOST_HALF
static int read_launch_shape(const rp_setup *setup, rp_user_launch *launch, rp_error *error) {
    const rp_argument *block = rp_option(setup, "block"), *grid = rp_option(setup, "grid");
    for (int i = 0; i < 3; i++) {
        launch->block[i] = i < block->count ? (unsigned)block->numbers[i] : 1;
        launch->grid[i] = i < grid->count ? (unsigned)grid->numbers[i] : grid->count > 0;
    }
    if (launch->block[0] * launch->block[1] * launch->block[2] > 1024 || launch->block[2] > 64)
        return rp_fail(error, RP_ERROR_INVALID,
                       "block=%s is beyond CUDA's limit of 1024 threads, and 64 in z", block->text);
    if (launch->grid[1] > 65535 || launch->grid[2] > 65535)
        return rp_fail(error, RP_ERROR_INVALID, "grid=%s is beyond CUDA's limit of 65535 in y and z",
                       grid->text);
    launch->cameras = setup->camera_count;
    launch->has_camera_params = rp_option(setup, "params")->varies;
    launch->dynamic = rp_option(setup, "dynamic")->choice;
    launch->pending = (unsigned)rp_number(setup, "pending");
    launch->heap_bytes = (rp_u64)ceil(rp_number(setup, "heap") * 0x1p20);
    if (!launch->dynamic && (rp_option(setup, "heap")->given || rp_option(setup, "pending")->given))
        return rp_fail(error, RP_ERROR_INVALID, "heap= and pending= need dynamic=1");
    return RP_OK;
}

static void lay_out_kernel_work(const rp_setup *setup, rp_phase *phase, rp_kernel_values *values) {
    enum { ALIGNMENT = 256 };
    values->cameras = setup->camera_count;
    values->record_size = setup->record_size;
    values->capacity = setup->record_size ? (unsigned)rp_number(setup, "capacity") : 0;
    size_t tables = sizeof(rp_launch_record) +
                    values->cameras * (sizeof(rp_frame_info) + sizeof(rp_list *) + sizeof(rp_params));
    values->lists_offset = (tables / ALIGNMENT + 1) * ALIGNMENT;
    values->list_bytes =
        ((sizeof(rp_list) + (size_t)values->capacity * values->record_size) / ALIGNMENT + 1) * ALIGNMENT;
    values->scratch_bytes = (rp_u64)ceil(rp_number(setup, "scratch") * 0x1p20);
    phase->work_bytes = values->lists_offset + values->cameras * values->list_bytes + values->scratch_bytes;
    phase->work_is_shared = true;
}

static int check_kernel_options(const rp_setup *setup, const rp_phase *phase, rp_error *error) {
    if (phase->layout.type == RP_F32 && !rp_option(setup, "type")->given)
        return rp_fail(
            error, RP_ERROR_INVALID,
            "the samples are floats; add type=f32 to take them as they are, or type=u16 to round them");
    if (rp_option(setup, "list")->text && !setup->record_size)
        return rp_fail(error, RP_ERROR_INVALID,
                       "list= needs the records' columns, as in columns=x:i32,y:i32,v:f32");
    return RP_OK;
}

static int set_up_kernel(const rp_setup *setup, rp_phase *phase, rp_error *error) {
    static const int phases[] = {RP_OP_kernel_describe, RP_OP_kernel_add_camera, RP_OP_kernel,
                                 RP_OP_kernel_collect};
    const rp_argument *params = rp_option(setup, "params");
    rp_kernel_values *values = phase->values;
    if (setup->phase_number == 0)
        RP_TRY(check_kernel_options(setup, phase, error));
    RP_TRY(read_launch_shape(setup, &values->launch, error));
    lay_out_kernel_work(setup, phase, values);
    values->adds_cameras = setup->is_limited || params->varies;
    int operation = phase->operation =
        phases[setup->phase_number + (setup->phase_number && !values->adds_cameras)];
    if (operation != RP_OP_kernel_add_camera)
        params = params->for_all;
    for (; params && values->param_count < params->count; values->param_count++)
        values->params[values->param_count] = (float)params->numbers[values->param_count];

    phase->more = operation != (setup->record_size ? RP_OP_kernel_collect : RP_OP_kernel);
    phase->tiles = operation == RP_OP_kernel_describe || operation == RP_OP_kernel ? RP_ONCE_FOR_ALL : 1;
    phase->list_capacity = operation == RP_OP_kernel_collect ? values->capacity : 0;
    phase->stored_type = rp_option(setup, "type")->choice ? RP_F32 : RP_U16;
    phase->writes = operation == RP_OP_kernel && rp_option(setup, "out")->choice;
    return RP_OK;
}

static int64_t kernel_history(const rp_setup *setup) {
    return rp_option(setup, "stateless")->choice ? 0 : RP_ENDLESS;
}

#define KERNEL_SIZES(most)                                                                                   \
    .counts = RP_LIST_UP_TO(3), .min = 1, .max = (most), .whole = true, .separator = 'x'

static const rp_stage rp_kernel_stage = {
    .group = RP_GROUP_OTHER,
    .summary = "Launches your `rp_kernel(unsigned short **in, unsigned short **out, const rp_launch *)` once "
               "for all cameras. GPU only.",
    .details = "For `type=u16`, earlier stages' results are rounded, clipping is counted and invalid samples "
               "become 0, also for the stages after `out=0`; frames that were floats from the start need the "
               "type stated. For how to write one, see kernels.md.",
    .options = {{"value", "FILE.cu", "the CUDA source", .text = RP_TEXT_PATH, .for_all = true},
                {"type", "u16|f32", "the samples; with f32 the tables are `float **`", .fallback = "u16",
                 .choices = "u16|f32", .for_all = true},
                {"params", "A,B,...",
                 "up to 32 floats, as launch->params, or each camera's as launch->camera_params; changing "
                 "them compiles nothing",
                 .optional = true, .counts = RP_LIST_UP_TO(RP_MAX_PARAMS), .min = -3e38, .max = 3e38},
                {"scratch", "MIB",
                 "device memory, as launch->scratch; zeroed at the start and kept between sets",
                 .fallback = "0", RP_NUMBER(0, 1 << 20), .for_all = true},
                {"stateless", "0|1",
                 "1 promises that no result depends on an earlier set or on launch->set, so that --resume "
                 "and --shard need not compute those again",
                 .fallback = "0", .choices = "0|1", .for_all = true},
                {"out", "0|1", "with 0 it only reads: `out` is null, and the images go on", .fallback = "1",
                 .choices = "0|1", .for_all = true},
                {"block", "XxYxZ", "the threads of a block", .fallback = "32x8", KERNEL_SIZES(1024),
                 .for_all = true},
                {"grid", "XxYxZ",
                 "the blocks; unless given they cover the largest frame, with z as the camera",
                 .optional = true, KERNEL_SIZES(INT32_MAX), .for_all = true},
                {"columns", "NAME:TYPE,...",
                 "the fields of rp_record, for rp_append: i32, u32, i64, u64, f32 or f64", .optional = true,
                 .for_all = true},
                {"list", "FILE.csv", "where the records go; - for standard output", .optional = true},
                {"capacity", "N", "records for each frame; further ones are counted, and fail the run",
                 .fallback = "65536", RP_NUMBER(1, 1 << 22), .whole = true, .for_all = true},
                {"dynamic", "0|1", "1 allows child launches and malloc", .fallback = "0", .choices = "0|1",
                 .for_all = true},
                {"heap", "MIB", "what malloc may take, with dynamic=1", .fallback = "64",
                 RP_NUMBER(0.001, 1 << 20), .for_all = true},
                {"pending", "N", "child launches that may wait at once, with dynamic=1", .fallback = "2048",
                 RP_NUMBER(1, 1 << 24), .whole = true, .for_all = true}},
    .lists = {{"kernel", "list", .columns_option = "columns"}},
    .values_size = sizeof(rp_kernel_values),
    .history = kernel_history,
    .effect = RP_MOVES_PIXELS,
    .set_up = set_up_kernel,
};

#endif
#endif
