/* A user's kernel, which the CUDA back end compiles and launches. A sweep before it fills in its rp_launch,
 * a second does so camera by camera if they differ, and one after it brings its lists to the host. */
#ifndef RP_KERNELS_KERNEL_H
#define RP_KERNELS_KERNEL_H

#include "kernels/engine/sweep.h"

#include <rigpipe/launch.h>

/* The work memory is the rp_launch, a count of launches, each camera's descriptor, list address and
 * parameters, the lists and the scratch. */
typedef struct rp_kernel_values {
    float params[RP_MAX_PARAMS];
    int param_count, cameras;
    int admits;                     /* a camera is absent until rp_kernel_admit has seen it */
    unsigned capacity, record_size; /* the size is 0 without a list */
    rp_u64 lists_offset, list_bytes, scratch_bytes;
    /* For the back end. */
    unsigned block[3], grid[3]; /* a grid of zeros covers the largest frame, with a layer for each camera */
    unsigned dynamic, pending;
    rp_u64 heap_bytes;
} rp_kernel_values, rp_kernel_brief_values, rp_kernel_admit_values, rp_kernel_collect_values;

typedef struct rp_briefing {
    rp_launch launch;
    rp_u64 launches;
} rp_briefing;

RP_MATHS rp_list *rp_user_list(const rp_kernel_values *values, const rp_sweep *at, unsigned camera) {
    return (rp_list *)(at->work + values->lists_offset + camera * values->list_bytes);
}

typedef float rp_params[RP_MAX_PARAMS];

typedef struct rp_camera_tables {
    rp_frame_info *info;
    rp_list **lists;
    rp_params *params;
} rp_camera_tables;

RP_MATHS rp_camera_tables rp_tables_in_work(const rp_kernel_values *values, const rp_sweep *at) {
    rp_frame_info *info = (rp_frame_info *)((rp_briefing *)at->work + 1);
    rp_list **lists = (rp_list **)(info + values->cameras);
    rp_camera_tables tables = {info, lists, (rp_params *)(lists + values->cameras)};
    return tables;
}

RP_MATHS void rp_kernel_brief(const rp_kernel_values *values, const rp_sweep *at) {
    rp_briefing *briefing = (rp_briefing *)at->work;
    rp_camera_tables tables = rp_tables_in_work(values, at);
    rp_list empty = {0, values->capacity, values->record_size};
    RP_SHARE(camera, values->cameras) {
        rp_frame_info info = at->pass->in.info[camera];
        info.present =
            !values->admits && info.width && (!at->pass->presence || at->pass->presence[camera].present);
        tables.info[camera] = info;
        tables.lists[camera] = rp_user_list(values, at, camera);
        *tables.lists[camera] = empty;
    }
    RP_SHARE(i, values->cameras * RP_MAX_PARAMS) {
        tables.params[i / RP_MAX_PARAMS][i % RP_MAX_PARAMS] = values->params[i % RP_MAX_PARAMS];
    }
    RP_SHARE(i, RP_MAX_PARAMS) {
        briefing->launch.params[i] = values->params[i];
    }
    if (RP_MEMBER == 0) {
        briefing->launch.cameras = values->cameras;
        briefing->launch.param_count = values->param_count;
        briefing->launch.info = tables.info;
        briefing->launch.camera_params = tables.params;
        briefing->launch.lists = values->record_size ? tables.lists : (rp_list **)0;
        briefing->launch.scratch =
            values->scratch_bytes ? rp_user_list(values, at, values->cameras) : (rp_list *)0;
        briefing->launch.scratch_bytes = values->scratch_bytes;
        briefing->launch.set = briefing->launches++;
    }
}

/* Like any sweep, it runs only for the cameras that the stage is for and the set has. */
RP_MATHS void rp_kernel_admit(const rp_kernel_values *values, const rp_sweep *at) {
    rp_camera_tables tables = rp_tables_in_work(values, at);
    RP_SHARE(i, RP_MAX_PARAMS) {
        tables.params[at->camera][i] = values->params[i];
    }
    if (RP_MEMBER == 0)
        tables.info[at->camera].present = 1;
}

RP_MATHS void rp_kernel_collect(const rp_kernel_values *values, const rp_sweep *at) {
    const rp_list *list = rp_user_list(values, at, at->camera);
    unsigned kept = list->found < values->capacity ? (unsigned)list->found : values->capacity;
    unsigned *to = (unsigned *)rp_report_list(at, list->found, values->capacity, values->record_size);
    RP_SHARE(i, kept * (values->record_size / 4)) {
        to[i] = ((const unsigned *)(list + 1))[i];
    }
}

#ifdef RP_HOST_HALF
#include "kernels/parts/habits.h"

enum {
    KERNEL_FILE,
    KERNEL_TYPE,
    KERNEL_PARAMS,
    KERNEL_SCRATCH,
    KERNEL_OUT,
    KERNEL_BLOCK,
    KERNEL_GRID,
    KERNEL_COLUMNS,
    KERNEL_LIST,
    KERNEL_CAPACITY,
    KERNEL_DYNAMIC,
    KERNEL_HEAP,
    KERNEL_PENDING,
};

static int read_launch_shape(const rp_argument *arguments, rp_kernel_values *values, rp_error *error) {
    const rp_argument *block = &arguments[KERNEL_BLOCK], *grid = &arguments[KERNEL_GRID];
    for (int i = 0; i < 3; i++) {
        values->block[i] = i < block->count ? (unsigned)block->numbers[i] : 1;
        values->grid[i] = i < grid->count ? (unsigned)grid->numbers[i] : grid->count > 0;
    }
    if (values->block[0] * values->block[1] * values->block[2] > 1024 || values->block[2] > 64)
        return rp_fail(error, RP_ERROR_INVALID,
                       "block=%s is beyond CUDA's limit of 1024 threads, and 64 in z", block->text);
    if (values->grid[1] > 65535 || values->grid[2] > 65535)
        return rp_fail(error, RP_ERROR_INVALID, "grid=%s is beyond CUDA's limit of 65535 in y and z",
                       grid->text);
    values->dynamic = arguments[KERNEL_DYNAMIC].choice;
    values->pending = (unsigned)arguments[KERNEL_PENDING].numbers[0];
    values->heap_bytes = (rp_u64)ceil(arguments[KERNEL_HEAP].numbers[0] * 0x1p20);
    if (!values->dynamic && (arguments[KERNEL_HEAP].given || arguments[KERNEL_PENDING].given))
        return rp_fail(error, RP_ERROR_INVALID, "heap= and pending= need dynamic=1");
    return RP_OK;
}

static void lay_out_kernel_work(rp_setup *setup, rp_kernel_values *values) {
    enum { ALIGNMENT = 256 };
    values->cameras = setup->camera_count;
    values->record_size = setup->record_size;
    values->capacity = setup->record_size ? (unsigned)setup->arguments[KERNEL_CAPACITY].numbers[0] : 0;
    size_t tables = sizeof(rp_briefing) +
                    values->cameras * (sizeof(rp_frame_info) + sizeof(rp_list *) + sizeof(rp_params));
    values->lists_offset = (tables / ALIGNMENT + 1) * ALIGNMENT;
    values->list_bytes =
        ((sizeof(rp_list) + (size_t)values->capacity * values->record_size) / ALIGNMENT + 1) * ALIGNMENT;
    values->scratch_bytes = (rp_u64)ceil(setup->arguments[KERNEL_SCRATCH].numbers[0] * 0x1p20);
    setup->work_bytes = values->lists_offset + values->cameras * values->list_bytes + values->scratch_bytes;
    setup->work_is_shared = true;
}

static int check_kernel_options(const rp_setup *setup, rp_error *error) {
    const rp_argument *arguments = setup->arguments;
    if (setup->layout.type == RP_F32 && !arguments[KERNEL_TYPE].given)
        return rp_fail(
            error, RP_ERROR_INVALID,
            "the samples are floats; add type=f32 to take them as they are, or type=u16 to round them");
    if (arguments[KERNEL_LIST].text && !setup->record_size)
        return rp_fail(error, RP_ERROR_INVALID,
                       "list= needs the records' columns, as in columns=x:i32,y:i32,v:f32");
    if (arguments[KERNEL_PARAMS].varies && !rp_find_habits(arguments[KERNEL_FILE].text).reads_camera_params)
        return rp_fail(error, RP_ERROR_INVALID,
                       "params@CAM would have no effect; have the kernel read launch->camera_params[camera]");
    return RP_OK;
}

static int set_up_kernel(rp_setup *setup, rp_error *error) {
    static const int phases[] = {RP_OP_kernel_brief, RP_OP_kernel_admit, RP_OP_kernel, RP_OP_kernel_collect};
    const rp_argument *arguments = setup->arguments, *params = &arguments[KERNEL_PARAMS];
    rp_kernel_values *values = setup->values;
    if (setup->phase == 0)
        RP_TRY(check_kernel_options(setup, error));
    RP_TRY(read_launch_shape(arguments, values, error));
    lay_out_kernel_work(setup, values);
    values->admits = setup->is_limited || params->varies;
    int operation = setup->operation = phases[setup->phase + (setup->phase && !values->admits)];
    if (operation != RP_OP_kernel_admit)
        params = params->for_all;
    for (; params && values->param_count < params->count; values->param_count++)
        values->params[values->param_count] = (float)params->numbers[values->param_count];

    setup->more = operation != (setup->record_size ? RP_OP_kernel_collect : RP_OP_kernel);
    setup->tiles = operation == RP_OP_kernel_brief || operation == RP_OP_kernel ? RP_ONCE_FOR_ALL : 1;
    setup->list_capacity = operation == RP_OP_kernel_collect ? values->capacity : 0;
    setup->stored_type = arguments[KERNEL_TYPE].choice ? RP_F32 : RP_U16;
    setup->writes = operation == RP_OP_kernel && arguments[KERNEL_OUT].choice;
    return RP_OK;
}

static int64_t kernel_reach(const rp_argument *arguments) {
    return arguments[KERNEL_SCRATCH].numbers[0] > 0 || rp_find_habits(arguments[KERNEL_FILE].text).counts_sets
               ? RP_ENDLESS
               : 0;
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
    .lists = {{"kernel", KERNEL_LIST, .columns_option = KERNEL_COLUMNS}},
    .values_size = sizeof(rp_kernel_values),
    .reach = kernel_reach,
    .set_up = set_up_kernel,
};

#endif
#endif
