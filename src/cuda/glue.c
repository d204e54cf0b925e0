#include "cuda/glue.h"

#include "cuda/skeleton.h"
#include "kernels/engine/geometry.h"

#define NEXT ",\n            "
#define WITHOUT_FUNCTION (RP_SHAPE(ATTACH) | RP_SHAPE(STACK))

static void write_spec(rp_text *source, const rp_step *step) {
    if (rp_has_shape(step->operation, WITHOUT_FUNCTION))
        rp_text_print(source, "rp_spec<void");
    else
        rp_text_print(source, "rp_spec<%s_operation", rp_stage_entries[step->operation].name);
    rp_text_print(source, ", %d, %d, %d, %d, %d, %d, %d, %d>", step->mode, step->offset, step->channels,
                  step->out_channels, step->mosaic, step->radius, step->type, step->map_channels);
}

static void write_step(rp_text *source, const rp_step *step) {
    static const char *const templates[] = {
        [RP_SHAPE_SAMPLE] = "sample", [RP_SHAPE_FORMULA] = "sample",        [RP_SHAPE_COLOUR] = "colour",
        [RP_SHAPE_ATTACH] = "attach", [RP_SHAPE_STENCIL] = "stencil",       [RP_SHAPE_FILTER] = "filter",
        [RP_SHAPE_ACROSS] = "across", [RP_SHAPE_FORMULA_ACROSS] = "across", [RP_SHAPE_STACK] = "stack"};
    if (step->operation == RP_STORE) {
        rp_text_print(source, "rp_store_step<%d, %d, %d, %d>", step->type, step->mode, step->offset,
                      step->output);
        return;
    }
    rp_text_print(source, "rp_%s_step<", templates[rp_stage_entries[step->operation].shape]);
    write_spec(source, step);
    rp_text_print(source, ">");
}

/* A curve, and the store after it. */
static void write_level_step(rp_text *source, const rp_step *curve) {
    const char *name = rp_stage_entries[curve->operation].name;
    rp_text_print(source, "rp_level_step<rp_%s_values, rp_%s_position, ", name, name);
    write_spec(source, curve);
    rp_text_print(source, ", ");
    write_step(source, curve + 1);
    rp_text_print(source, ">");
}

/* The step that reads the frame. Returns how many of the chain's steps that takes in. */
static int write_reading(rp_text *source, const rp_chain *chain) {
    int taken = rp_count_warps(chain);
    if (taken) {
        rp_text_print(source, "rp_warp_step<%d, %d, %d", chain->type, chain->channels,
                      rp_choose_sampling(chain));
    } else if (chain->count && rp_has_shape(chain->steps[0].operation, RP_SHAPE(GATHER) | RP_SHAPE(PICK))) {
        rp_text_print(source, "rp_gather_step<%d", chain->type);
        taken = 1;
    } else {
        rp_text_print(source, "rp_load_step<%d, %d", chain->type, chain->channels);
    }
    for (int i = 0; i < taken; i++) {
        rp_text_print(source, ", ");
        write_spec(source, &chain->steps[i]);
    }
    rp_text_print(source, ">");
    return taken;
}

/* Steps first..end-1; from the first, with the reading. */
static void write_chain(rp_text *source, const rp_chain *chain, int first, int end) {
    rp_text_print(source, "rp_chain<");
    for (int i = first ? first : write_reading(source, chain); i < end; i++) {
        rp_text_print(source, "%s", first && i == first ? "" : NEXT "    ");
        if (i + 1 < end && chain->steps[i + 1].has_levels)
            write_level_step(source, &chain->steps[i++]);
        else
            write_step(source, &chain->steps[i]);
    }
    rp_text_print(source, ">");
}

static void write_heads(rp_text *source, const rp_pass *pass) {
    rp_text_print(source, "rp_heads<");
    for (const rp_chain *head = pass->chains; head < rp_merging_chain(pass); head++) {
        rp_text_print(source, "%s", head == pass->chains ? "" : NEXT);
        write_chain(source, head, 0, head->count);
    }
    rp_text_print(source, ">");
}

static void write_call(rp_text *source, const rp_pass *pass, const rp_chain *chain) {
    rp_skeleton own = rp_choose_skeleton(pass, chain);
    int wide = own.kind == RP_ACROSS ? 0 : rp_find_step(chain, RP_WINDOWED);
    if (own.kind == RP_POINT)
        rp_text_print(source, "rp_point_tile<%d, %d, ", own.pixels, own.runs);
    else if (own.kind == RP_PATCH)
        rp_text_print(source, "rp_patch_tile<%d, %d, %d, ", chain->value_bytes, own.pixels, own.runs);
    else if (own.kind == RP_NEAR_STENCIL)
        rp_text_print(source, "rp_stencil_tile<%d, ", chain->value_bytes);
    else if (own.kind == RP_WINDOW)
        rp_text_print(source, "rp_window_tile<%d, %d, %d, ", chain->value_bytes, own.width, own.height);
    else
        rp_text_print(source, "rp_across_tile<%d, %d, ", own.pixels, pass->entry_count - 1);

    if (own.kind == RP_ACROSS)
        write_heads(source, pass);
    else
        write_chain(source, chain, 0, wide < 0 ? chain->count : wide);
    if (wide >= 0) {
        rp_text_print(source, NEXT);
        write_step(source, &chain->steps[wide]);
        rp_text_print(source, NEXT);
        write_chain(source, chain, wide + 1, chain->count);
    }
    rp_text_print(source, ">(entry, tile.index);\n");
}

/* The chains that blocks take; the others are their members'. */
static const rp_chain *first_called(const rp_pass *pass) {
    return pass->merges ? rp_merging_chain(pass) : pass->chains;
}

/* The longest runs that a pass stores by way of shared memory: 8 pixels of float RGB, if there is room. */
static int traded_bytes(int shared_bytes) {
    enum { GRANTED = 48 << 10, SMALL_CHANGE = 64, HALF_WARPS = RP_BLOCK_THREADS / 2 };
    return shared_bytes + SMALL_CHANGE + HALF_WARPS * 96 <= GRANTED ? 96 : 0;
}

/* Returns how many blocks should fit on a multiprocessor, or 0. */
static int write_skeletons(rp_text *source, const rp_pass *pass) {
    int tile_bytes = 0, value_bytes = 0, blocks = 0;
    for (const rp_chain *chain = first_called(pass); chain < pass->chains + pass->chain_count; chain++) {
        rp_skeleton own = rp_choose_skeleton(pass, chain);
        tile_bytes = own.tile_bytes > tile_bytes ? own.tile_bytes : tile_bytes;
        value_bytes = chain->value_bytes > value_bytes ? chain->value_bytes : value_bytes;
        blocks = own.blocks && (!blocks || own.blocks < blocks) ? own.blocks : blocks;
        if (own.many_cameras)
            rp_text_print(source, "#define RP_MANY_CAMERAS\n");
    }
    rp_text_print(source,
                  "#define RP_VALUE_BYTES %d\n#define RP_TRADED_BYTES %d\n#include "
                  "\"kernels/skeletons/across.cuh\"\n#include \"kernels/skeletons/point.cuh\"\n",
                  value_bytes, traded_bytes(tile_bytes + value_bytes));
    if (tile_bytes)
        rp_text_print(source, "#define RP_TILE_BYTES %d\n#include \"kernels/skeletons/stencil.cuh\"\n",
                      tile_bytes);
    return blocks;
}

static void write_operations(rp_text *source, const rp_pass *pass) {
    rp_text_print(source, "%sRP_MATHS float rp_formula(int number, const float *in) {\n",
                  pass->expression_count ? "#include \"kernels/engine/operators.h\"\n" : "");
    for (int i = 0; i < pass->expression_count; i++) {
        rp_text_print(source, "if (number == %d) {\n", i);
        rp_expression_write(pass->expressions[i], source);
        rp_text_print(source, "}\n");
    }
    rp_text_print(source, "return rp_invalid();\n}\n");

    bool written[RP_OP_COUNT] = {0};
    for (const rp_chain *chain = pass->chains; chain < pass->chains + pass->chain_count; chain++) {
        for (const rp_step *step = chain->steps; step < chain->steps + chain->count; step++) {
            if (!rp_has_shape(step->operation, ~WITHOUT_FUNCTION) || written[step->operation])
                continue;
            const rp_stage_entry *entry = &rp_stage_entries[step->operation];
            rp_text_print(source, "#include \"kernels/%s.h\"\nRP_OPERATION(%s);\n", entry->file, entry->name);
            written[step->operation] = true;
        }
    }
}

const char rp_repacking_source[] =
    "#include \"kernels/engine/repack.h\"\n"
    "extern \"C\" __global__ void " RP_KERNEL_NAME "(const rp_repackings jobs) {\n"
    "    rp_repack_frames(jobs);\n}\n";

static char *frame_kernel_source(const rp_pass *pass) {
    const rp_step *step = rp_only_step(pass);
    const rp_stage_entry *entry = &rp_stage_entries[step->operation];
    rp_text source = {0};
    rp_text_print(&source,
                  "#define RP_MODE %d\n#include \"kernels/%s.h\"\n"
                  "extern \"C\" __global__ void __launch_bounds__(RP_BLOCK_THREADS)\n" RP_KERNEL_NAME
                  "(const rp_pass_arguments pass) {\n"
                  "    rp_tile tile = pass.tiles[blockIdx.x];\n"
                  "    auto values = (const rp_%s_values *)(pass.values + tile.values + %d);\n"
                  "    rp_frame_tile at = rp_begin_frame_tile(&pass, tile, values);\n"
                  "    if (%s)\n        rp_%s(values, &at);\n}\n",
                  step->mode, entry->file, entry->name, step->offset,
                  pass->runs_once ? "true" : "!pass.presence || pass.presence[tile.camera].present",
                  entry->name);
    return rp_text_finish(&source);
}

char *rp_glue_source(const rp_pass *pass) {
    if (pass->is_alone)
        return frame_kernel_source(pass);
    rp_text source = {0};
    int blocks = write_skeletons(&source, pass);
    write_operations(&source, pass);
    rp_text_print(&source, "\nextern \"C\" __global__ void __launch_bounds__(RP_BLOCK_THREADS");
    if (blocks)
        rp_text_print(&source, ", %d", blocks);
    rp_text_print(&source, ")\n" RP_KERNEL_NAME "(const rp_pass_arguments pass) {\n"
                           "    rp_tile tile = rp_own_tile(pass);\n"
                           "    bool is_absent = rp_is_absent(pass, tile.camera);\n"
                           "    rp_entry entry(pass, tile);\n"
                           "    if (is_absent)\n"
                           "        return;\n");
    const rp_chain *last = pass->chains + pass->chain_count - 1;
    for (const rp_chain *chain = first_called(pass); chain <= last; chain++) {
        rp_text_print(&source, "    %s", chain == first_called(pass) ? "" : "else ");
        if (chain < last)
            rp_text_print(&source, "if (tile.chain == %d)\n        ", (int)(chain - pass->chains));
        write_call(&source, pass, chain);
    }
    rp_text_print(&source, "    entry.report_clipping();\n}\n");
    return rp_text_finish(&source);
}
