#include "cuda/glue.h"
#include "cuda/glue_steps.h"
#include "cuda/joined_tiles.h"
#include "kernels/engine/picture.h"

#include <sys/param.h>

/* The chain as the joined kernel has it, with its values and expressions after those of the earlier passes.
 */
static rp_chain shifted_chain(const rp_joining *joining, const rp_variant *own, int pass) {
    rp_chain chain = *own->chains[pass];
    for (rp_step *step = chain.steps; step < chain.steps + chain.count; step++) {
        bool is_formula = rp_has_shape(step->operation, RP_SHAPE(FORMULA));
        for (int earlier = 0; earlier < pass; earlier++) {
            step->offset += own->chains[earlier]->value_bytes;
            step->mode += is_formula ? joining->passes[earlier].expression_count : 0;
        }
    }
    return chain;
}

/* All that a filter's tile needs, where the registers allow. */
static int loads_at_once(const rp_joining *joining, const rp_variant *own, const rp_chain *chain) {
    enum { MOST_BYTES = 36, MOST_LOADS = 8 };
    if (rp_count_warps(chain))
        return 2;
    const int usual = own->channels > 1 ? 3 : own->reader == RP_READS_BOXES ? 6 : 4;
    if (!joining->sizes.radius || own->reader != RP_READS_LINES)
        return usual;
    int bytes = chain->channels * RP_TYPE_SIZE(chain->type);
    for (const rp_step *step = chain->steps; step < chain->steps + chain->count; step++)
        bytes += step->map_channels * RP_TYPE_SIZE(step->type);
    return MAX(usual, MIN(rp_filter_runs(own, joining->sizes.radius), MIN(MOST_BYTES / bytes, MOST_LOADS)));
}

static void write_source(rp_text *source, const rp_joining *joining, const rp_variant *own) {
    /* Without steps of its own the source only loads, whatever the chain begins with. */
    rp_chain chain = *own->chains[0];
    chain.count = own->source_steps;
    chain.steps->operation = chain.count ? chain.steps->operation : RP_STORE;
    if (own->stencil < 0) {
        rp_text_print(source, "rp_chain_source<%d, %d, ", loads_at_once(joining, own, &chain), own->channels);
        rp_write_chain(source, &chain, 0, chain.count);
    } else {
        /* The other readers take so long that other blocks hide the wait. */
        rp_text_print(source, "rp_stencil_source<%d, %d, ", own->channels, own->reader == RP_READS_BOXES);
        rp_write_chain(source, &chain, 0, own->stencil);
        rp_text_print(source, RP_NEXT_PART);
        rp_write_step(source, &chain.steps[own->stencil]);
        rp_text_print(source, RP_NEXT_PART);
        rp_write_chain(source, &chain, own->stencil + 1, chain.count);
    }
    rp_text_print(source, ">" RP_NEXT_PART);
}

static void write_reader(rp_text *source, const rp_joining *joining, const rp_variant *own,
                         const rp_chain *last) {
    static const char *const names[] = {[RP_READS_COLUMNS] = "column",
                                        [RP_READS_BOXES] = "box",
                                        [RP_READS_LARGE_BOXES] = "large_box",
                                        [RP_READS_SUMS] = "sum",
                                        [RP_READS_WINDOWS] = "window"};
    if (own->reader == RP_READS_LINES)
        rp_text_print(source, "rp_line_reader<%d, %d, %d, %d, %d, %d, ", own->filtered, own->rows,
                      own->spacing, joining->sizes.radius, own->goes_along, own->goes_down);
    else if (own->reader == RP_READS_LONG_LINES)
        rp_text_print(source, "rp_long_line_reader<%d, %d, %d, %d, %d, ", own->filtered, own->spacing,
                      own->goes_along, last->type, last->channels);
    else if (own->reader == RP_READS_WARPS)
        rp_text_print(source, "rp_warp_reader<%d, %d, ", rp_choose_sampling(last) != RP_SAMPLE_NEAREST,
                      own->rows);
    else
        rp_text_print(source, "rp_%s_reader<", names[own->reader]);
    if (own->reader != RP_READS_LONG_LINES)
        write_source(source, joining, own);
    const int first = (int)(own->reading - own->chains[joining->count - 1]->steps);
    const int end = first + MAX(rp_count_warps(last), 1);
    rp_write_chain(source, last, end, last->count);
    for (int i = first; i < end; i++) {
        rp_text_print(source, RP_NEXT_PART);
        (own->reader == RP_READS_WINDOWS ? rp_write_step : rp_write_spec)(source, &last->steps[i]);
    }
    rp_text_print(source, ">::run(source, result, region);\n");
}

char *rp_joined_source(const rp_joining *joining) {
    const int last = joining->count - 1;
    rp_text source = {0};
    rp_text_print(&source,
                  "#define RP_VALUE_BYTES %d\n#define RP_TRADED_BYTES 0\n#define RP_TILE_BYTES 16\n"
                  "#include \"kernels/skeletons/joined.cuh\"\n",
                  rp_joined_value_bytes(joining));
    rp_write_operations(&source, joining->passes, joining->count);
    rp_text_print(&source,
                  "\nextern \"C\" __global__ void __launch_bounds__(RP_BLOCK_THREADS, %d)\n" RP_KERNEL_NAME
                  "(const rp_pass_arguments first, const rp_pass_arguments last) {\n"
                  "    const rp_joined_region region = rp_own_region(last);\n"
                  "    bool is_absent = rp_is_absent(last, region.camera);\n"
                  "    rp_entry source = rp_source_entry(first, region, %d);\n"
                  "    rp_entry result(last, {region.camera, 0, region.values[%d]});\n"
                  "    if (is_absent)\n"
                  "        return;\n",
                  joining->blocks, joining->variants->has_source_pass, last);
    for (int i = 0; i < joining->variant_count; i++) {
        const rp_variant *own = &joining->variants[i];
        rp_text_print(&source, "    if (%d == 1 || region.variant == %d) {\n        rp_share_joined_values<",
                      joining->variant_count, i);
        for (int pass = 0; pass <= last; pass++)
            rp_text_print(&source, "%s%d", pass ? ", " : "", own->chains[pass]->value_bytes);
        rp_text_print(&source, ">(source, result, region);\n        ");
        rp_chain reading = shifted_chain(joining, own, last);
        write_reader(&source, joining, own, &reading);
        rp_text_print(&source, "    }\n");
    }
    rp_text_print(&source, "    result.report_clipping();\n}\n");
    return rp_text_finish(&source);
}
