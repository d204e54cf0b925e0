/* Plans pipelines for made-up cameras, named a, b, c and so on. */
#ifndef RP_TESTS_PLAN_RIG_H
#define RP_TESTS_PLAN_RIG_H

#include "formats/image/format.h"
#include "plan/planner.h"
#include "support.h"

#include <stdio.h>

#define LAYOUT(count, kind, pattern)                                                                         \
    {                                                                                                        \
        .width = 6, .height = 4, .channels = (count), .type = (kind), .bayer = (pattern), .white = 4095,     \
        .white_source = RP_WHITE_OF_USER                                                                     \
    }
#define MONO LAYOUT(1, RP_U16, RP_BAYER_NONE)
#define MOSAIC LAYOUT(1, RP_U16, RP_BAYER_RGGB)
#define COLOUR LAYOUT(3, RP_U16, RP_BAYER_NONE)

typedef struct planned {
    rp_options options;
    rp_type result_type;
    rp_script *pipeline;
    rp_maps maps;
    rp_plan *plan;
    rp_error error;
    int (*dry_run)(const rp_plan_request *request, int position, rp_image *results, rp_error *error);
} planned;

/* Repeats the layouts until there are `cameras`. */
static inline int plan_for(planned *made, const char *text, const rp_layout *layouts, int layout_count,
                           int cameras) {
    static char name_texts[RP_MAX_CAMERAS][16];
    static const char *names[RP_MAX_CAMERAS];
    static rp_layout repeated[RP_MAX_CAMERAS];
    for (int i = 0; i < cameras; i++) {
        snprintf(name_texts[i], sizeof name_texts[i], i < 26 ? "%c" : "%d", i < 26 ? 'a' + i : i);
        names[i] = name_texts[i];
        repeated[i] = layouts[i % layout_count];
    }
    RP_TRY(rp_script_parse(text, &made->pipeline, &made->error));
    rp_plan_request request = {made->pipeline,
                               &made->options,
                               names,
                               repeated,
                               cameras,
                               .result_type = made->result_type,
                               .maps = &made->maps,
                               .dry_run = made->dry_run};
    assert_ok(rp_pool_open(1, &request.pool, &made->error), &made->error);
    int status = rp_plan_make(&request, &made->plan, &made->error);
    rp_pool_close(request.pool);
    return status;
}

static inline void free_planned(planned *made) {
    rp_plan_free(made->plan);
    rp_maps_free(&made->maps, NULL);
    rp_script_free(made->pipeline);
    rp_options_free(&made->options);
}

/* Of zeros, as large as LAYOUT's frames. */
static inline void write_map(const char *path, int channels, rp_type type) {
    rp_image map;
    rp_error error;
    assert_ok(rp_image_allocate(&map, &(rp_layout)LAYOUT(channels, type, RP_BAYER_NONE), &error), &error);
    assert_ok(rp_write_image(path, rp_format_of_path(path), &map, &(rp_write_options){0}, &error), &error);
    rp_image_free(&map);
}

#endif
