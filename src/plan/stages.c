#include "plan/stages.h"

#include "core/text.h"

#include <strings.h>

#define RP_HOST_HALF
#include "all_stages.h"

#define STAGE_ENTRY(name, shape) {#name, RP_SHAPE_##shape, #name, &rp_##name##_stage},
#define PART_ENTRY(name, shape, file) {#name, RP_SHAPE_##shape, file, NULL},
#define KERNEL_ENTRY(name, file) PART_ENTRY(name, FRAME, file)
const rp_stage_entry rp_stage_entries[RP_OP_COUNT] = {RP_STAGES(STAGE_ENTRY) RP_PARTS(
    PART_ENTRY) RP_FRAME_KERNELS(KERNEL_ENTRY){"decode", RP_SHAPE_PARTS, "codecs/decode", &rp_decode_stage}};

int rp_find_stage(const char *name, rp_error *error) {
    rp_spelling spelling = {.word = name};
    for (int i = 0; i < RP_STAGE_COUNT; i++) {
        if (strcasecmp(name, rp_stage_entries[i].name) == 0)
            return i;
        rp_spelling_offer(&spelling, rp_stage_entries[i].name);
    }
    rp_error_set(error, "unknown stage '%.80s'", name);
    rp_spelling_suggest(&spelling, error);
    if (!spelling.best[0])
        rp_error_append(error, "; `rigpipe stages` lists them");
    return RP_ERROR_INVALID;
}

int rp_option_count(const rp_stage *stage) {
    int count = 0;
    while (count < RP_MAX_OPTIONS && stage->options[count].name)
        count++;
    return count;
}

int rp_find_text_option(const rp_stage *stage, unsigned kinds) {
    for (int i = 0; i < rp_option_count(stage); i++)
        if (1u << stage->options[i].text & kinds)
            return i;
    return -1;
}

bool rp_option_is_per_camera(int stage, int option) {
    return !rp_has_shape(stage, RP_MERGING) && !rp_stage_entries[stage].stage->options[option].for_all;
}
