#include "cuda/glue_steps.h"

#define WITHOUT_FUNCTION (RP_SHAPE(ATTACH) | RP_SHAPE(STACK))

void rp_write_spec(rp_text *source, const rp_step *step) {
    if (rp_has_shape(step->operation, WITHOUT_FUNCTION))
        rp_text_print(source, "rp_spec<void");
    else
        rp_text_print(source, "rp_spec<%s_operation", rp_stage_entries[step->operation].name);
    rp_text_print(source, ", %d, %d, %d, %d, %d, %d, %d, %d>", step->mode, step->offset, step->channels,
                  step->out_channels, step->mosaic, step->radius, step->type, step->map_channels);
}

void rp_write_step(rp_text *source, const rp_step *step) {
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
    rp_write_spec(source, step);
    rp_text_print(source, ">");
}

/* A curve, and the store after it. */
static void write_level_step(rp_text *source, const rp_step *curve) {
    const char *name = rp_stage_entries[curve->operation].name;
    rp_text_print(source, "rp_level_step<rp_%s_values, rp_%s_position, ", name, name);
    rp_write_spec(source, curve);
    rp_text_print(source, ", ");
    rp_write_step(source, curve + 1);
    rp_text_print(source, ">");
}

/* The step that reads the frame. Returns how many of the chain's steps that takes in. */
static int write_reading(rp_text *source, const rp_chain *chain) {
    int taken = rp_count_warps(chain);
    if (taken) {
        bool is_costly = false;
        for (int i = 0; i < taken; i++)
            is_costly |= chain->steps[i].is_costly;
        rp_text_print(source, "rp_warp_step<%d, %d, %d, %d", chain->type, chain->channels,
                      rp_choose_sampling(chain), is_costly);
    } else if (chain->count && rp_has_shape(chain->steps[0].operation, RP_SHAPE(GATHER) | RP_SHAPE(PICK))) {
        rp_text_print(source, "rp_gather_step<%d", chain->type);
        taken = 1;
    } else {
        rp_text_print(source, "rp_load_step<%d, %d", chain->type, chain->channels);
    }
    for (int i = 0; i < taken; i++) {
        rp_text_print(source, ", ");
        rp_write_spec(source, &chain->steps[i]);
    }
    rp_text_print(source, ">");
    return taken;
}

void rp_write_chain(rp_text *source, const rp_chain *chain, int first, int end) {
    rp_text_print(source, "rp_chain<%s", first && first == end ? "rp_no_step" : "");
    for (int i = first ? first : write_reading(source, chain); i < end; i++) {
        rp_text_print(source, "%s", first && i == first ? "" : RP_NEXT_PART "    ");
        if (i + 1 < end && chain->steps[i + 1].has_levels)
            write_level_step(source, &chain->steps[i++]);
        else
            rp_write_step(source, &chain->steps[i]);
    }
    rp_text_print(source, ">");
}

static void write_formulas(rp_text *source, const rp_pass *passes, int count) {
    int number = 0;
    for (const rp_pass *pass = passes; pass < passes + count; pass++)
        number += pass->expression_count;
    rp_text_print(source, "%sRP_MATHS float rp_formula(int number, const float *in) {\n",
                  number ? "#include \"kernels/engine/operators.h\"\n" : "");
    number = 0;
    for (const rp_pass *pass = passes; pass < passes + count; pass++) {
        for (int i = 0; i < pass->expression_count; i++) {
            rp_text_print(source, "if (number == %d) {\n", number++);
            rp_expression_write(pass->expressions[i], source);
            rp_text_print(source, "}\n");
        }
    }
    rp_text_print(source, "return rp_invalid();\n}\n");
}

void rp_write_operations(rp_text *source, const rp_pass *passes, int count) {
    write_formulas(source, passes, count);
    bool written[RP_OP_COUNT] = {0};
    for (const rp_pass *pass = passes; pass < passes + count; pass++) {
        for (const rp_chain *chain = pass->chains; chain < pass->chains + pass->chain_count; chain++) {
            for (const rp_step *step = chain->steps; step < chain->steps + chain->count; step++) {
                if (!rp_has_shape(step->operation, ~WITHOUT_FUNCTION) || written[step->operation])
                    continue;
                const rp_stage_entry *entry = &rp_stage_entries[step->operation];
                rp_text_print(source, "#include \"kernels/%s.h\"\nRP_OPERATION(%s);\n", entry->file,
                              entry->name);
                written[step->operation] = true;
            }
        }
    }
}
