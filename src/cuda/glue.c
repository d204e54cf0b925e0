#include "cuda/glue.h"

#include "cuda/glue_steps.h"
#include "cuda/skeleton.h"
#include "kernels/engine/geometry.h"

static void write_heads(rp_text *source, const rp_pass *pass) {
    rp_text_print(source, "rp_heads<");
    for (const rp_chain *head = pass->chains; head < rp_merging_chain(pass); head++) {
        rp_text_print(source, "%s", head == pass->chains ? "" : RP_NEXT_PART);
        rp_write_chain(source, head, 0, head->count);
    }
    rp_text_print(source, ">");
}

static void write_call(rp_text *source, const rp_pass *pass, const rp_chain *chain) {
    rp_skeleton own = rp_choose_skeleton(pass, chain);
    int wide = own.kind == RP_ACROSS ? 0 : rp_find_step(chain, RP_WINDOWED);
    if (own.kind == RP_POINT)
        rp_text_print(source, "rp_point_tile<%d, %d, ", own.pixels, own.runs);
    else if (own.kind == RP_PATCH)
        rp_text_print(source, "rp_patch_tile<%d, %d, %d, %d, ", chain->value_bytes, own.pixels, own.runs,
                      own.height);
    else if (own.kind == RP_NEAR_STENCIL)
        rp_text_print(source, "rp_stencil_tile<%d, ", chain->value_bytes);
    else if (own.kind == RP_WINDOW)
        rp_text_print(source, "rp_window_tile<%d, %d, %d, ", chain->value_bytes, own.width, own.height);
    else
        rp_text_print(source, "rp_across_tile<%d, %d, ", own.pixels, pass->entry_count - 1);

    if (own.kind == RP_ACROSS)
        write_heads(source, pass);
    else
        rp_write_chain(source, chain, 0, wide < 0 ? chain->count : wide);
    if (wide >= 0) {
        rp_text_print(source, RP_NEXT_PART);
        rp_write_step(source, &chain->steps[wide]);
        rp_text_print(source, RP_NEXT_PART);
        rp_write_chain(source, chain, wide + 1, chain->count);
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
    for (const rp_chain *chain = first_called(pass); !tile_bytes && chain < pass->chains + pass->chain_count;
         chain++)
        if (chain->steps[chain->count - 1].has_levels)
            rp_text_print(source, "#include \"kernels/skeletons/level_step.cuh\"\n");
    if (tile_bytes)
        rp_text_print(source, "#define RP_TILE_BYTES %d\n#include \"kernels/skeletons/stencil.cuh\"\n",
                      tile_bytes);
    return blocks;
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
    rp_write_operations(&source, pass, 1);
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
