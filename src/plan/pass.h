/* A pass: what one launch does for all cameras. Each camera takes a chain, one of
 *
 *     load | steps without neighbours | at most one stencil | more steps, with stores among them
 *     warps, sampled once, or one gather | steps without neighbours, with stores among them
 *
 * and cameras that differ only in their sizes and values share theirs. A merge continues the chains of its
 * members, which then have no stencil, gather or store. A frame kernel or a user's kernel is alone in its
 * pass. */
#ifndef RP_PLAN_PASS_H
#define RP_PLAN_PASS_H

#include "core/columns.h"
#include "kernels/engine/pass.h"
#include "plan/expression/expression.h"
#include "plan/stages.h"

enum { RP_MAX_STEPS = 32, RP_MAX_JOINED = 8, RP_STORE = -1 };

/* All ints, so that steps compare as bytes. */
typedef struct rp_step {
    int operation;              /* its number, or RP_STORE */
    int mode;                   /* of a formula, its expression's number */
    int offset;                 /* of its values, among the camera's */
    int channels, out_channels; /* that it takes and gives */
    int mosaic, radius;
    int type; /* the rp_type of its map, or 0; of a store, the stored one */
    int map_channels;
    int has_state;
    int is_exact;   /* as in rp_phase */
    int is_costly;  /* a warp takes far longer to find a position than to sample there */
    int has_levels; /* a store's values are followed by a table for the step before it */
    int output;     /* a store's place among the pass's outputs */
} rp_step;

typedef struct rp_chain {
    int type, channels; /* that it reads */
    int is_thin;        /* a chain with warps reads a frame of one row or column */
    int count, value_bytes;
    rp_step steps[RP_MAX_STEPS];
} rp_chain;

typedef struct rp_pass {
    char *title; /* "dark | flat", for messages */
    int node;    /* of the plan's graph: the pass runs for the sets that this one does */
    /* The plan's buffers: the images that it reads, the list that it reads or -1, and what it writes. */
    int input, list_input, outputs[RP_MAX_STORES], output_count;
    rp_chain *chains;
    int chain_count;
    /* One for each camera, with an index of 0. In a pass that merges, the last is the merged camera's, whose
     * chain begins with the merge; the others are its members'. */
    rp_tile *entries;
    int entry_count;
    bool merges;
    bool is_merged; /* it gives the merged camera, which every set that it runs for has */
    bool is_alone, runs_once;

    /* What these point to is the plan's. */
    const char *values;
    const char *user_path, *user_source; /* of a user's kernel */
    const rp_columns *user_columns;
    const rp_expression **expressions;
    int expression_count;
} rp_pass;

/* `values` is where the camera's begin among the plan's. */
int rp_pass_add_entry(rp_pass *pass, int camera, const rp_chain *chain, size_t values, rp_error *error);
/* Returns its number, which equal ones share. */
int rp_pass_add_expression(rp_pass *pass, const rp_expression *expression, rp_error *error);
void rp_pass_free(rp_pass *pass);

/* The chain's first step of these shapes, or -1. */
int rp_find_step(const rp_chain *chain, unsigned shapes);
bool rp_has_state(const rp_chain *chain);
/* How many warps the chain begins with. */
int rp_count_warps(const rp_chain *chain);
/* The RP_SAMPLE_ way in which its warps read the frame. */
int rp_choose_sampling(const rp_chain *chain);
/* Whether they copy samples, and make columns of rows. */
bool rp_transposes(const rp_chain *chain);
/* The most channels that the chain has before its step `end`. */
int rp_widest_pixel(const rp_chain *chain, int end);

/* Of a pass that is alone. */
static inline const rp_step *rp_only_step(const rp_pass *pass) {
    return pass->chains[0].steps;
}

static inline const rp_chain *rp_merging_chain(const rp_pass *pass) {
    return &pass->chains[pass->entries[pass->entry_count - 1].chain];
}

#endif
