/* The registry's stages and other operations, by number. */
#ifndef RP_PLAN_STAGES_H
#define RP_PLAN_STAGES_H

#include "kernels/engine/descriptor.h"

typedef struct rp_stage_entry {
    const char *name;
    rp_shape shape;
    const char *file;      /* under kernels/, without .h */
    const rp_stage *stage; /* NULL for a part or a frame kernel */
} rp_stage_entry;

extern const rp_stage_entry rp_stage_entries[RP_OP_COUNT];

/* The stage's number, in any letter case; or RP_ERROR_INVALID, with a message that suggests one. */
int rp_find_stage(const char *name, rp_error *error);
int rp_option_count(const rp_stage *stage);
/* The first option whose rp_text_kind is in this set of bits, or -1. */
int rp_find_text_option(const rp_stage *stage, unsigned kinds);
/* Whether it may be given as key@CAM=VALUE. */
bool rp_option_is_per_camera(int stage, int option);

/* `shapes` is a set of RP_SHAPE bits. False for a number below 0. */
static inline bool rp_has_shape(int operation, unsigned shapes) {
    return operation >= 0 && 1u << rp_stage_entries[operation].shape & shapes;
}

#endif
