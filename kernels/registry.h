/* Every stage and its shape, group by group. A stage NAME lives in kernels/NAME.h. */
#ifndef RP_KERNELS_REGISTRY_H
#define RP_KERNELS_REGISTRY_H

#define RP_STAGES(STAGE)                                                                                     \
    STAGE(black, SAMPLE)                                                                                     \
    STAGE(dark, SAMPLE)                                                                                      \
    STAGE(flat, SAMPLE)                                                                                      \
    STAGE(gain, SAMPLE)                                                                                      \
    STAGE(wb, SAMPLE)                                                                                        \
    STAGE(demosaic, STENCIL)                                                                                 \
    STAGE(ccm, COLOUR)                                                                                       \
    STAGE(gray, COLOUR)                                                                                      \
    STAGE(gamma, SAMPLE)                                                                                     \
    STAGE(levels, SAMPLE)                                                                                    \
    STAGE(lut, SAMPLE)                                                                                       \
    STAGE(colormap, COLOUR)                                                                                  \
    STAGE(threshold, SAMPLE)                                                                                 \
    STAGE(mask, SAMPLE)                                                                                      \
    STAGE(expr, FORMULA)                                                                                     \
    STAGE(defects, FILTER)                                                                                   \
    STAGE(blur, GATHER)                                                                                      \
    STAGE(median, FILTER)                                                                                    \
    STAGE(sharpen, GATHER)                                                                                   \
    STAGE(crop, PARTS)                                                                                       \
    STAGE(flip, PARTS)                                                                                       \
    STAGE(rotate, PARTS)                                                                                     \
    STAGE(bin, PARTS)                                                                                        \
    STAGE(resize, PARTS)                                                                                     \
    STAGE(undistort, PARTS)                                                                                  \
    STAGE(rectify, PARTS)                                                                                    \
    STAGE(warp, WARP)                                                                                        \
    STAGE(remap, WARP)                                                                                       \
    STAGE(combine, ACROSS)                                                                                   \
    STAGE(hdr, ACROSS)                                                                                       \
    STAGE(blend, ACROSS)                                                                                     \
    STAGE(grid, PICK)                                                                                        \
    STAGE(bands, STACK)                                                                                      \
    STAGE(math, FORMULA_ACROSS)                                                                              \
    STAGE(average, SAMPLE)                                                                                   \
    STAGE(background, SAMPLE)                                                                                \
    STAGE(integrate, END)                                                                                    \
    STAGE(normalize, SAMPLE)                                                                                 \
    STAGE(stats, PARTS)                                                                                      \
    STAGE(spots, PARTS)                                                                                      \
    STAGE(kernel, USER)                                                                                      \
    STAGE(save, OUTPUT)

/* Operations that stages share, and their further phases, each with its file. */
#define RP_PARTS(PART)                                                                                       \
    PART(attach, ATTACH, "engine/stage")                                                                     \
    PART(move, WARP, "parts/move")                                                                           \
    PART(lens_warp, WARP, "parts/lens")                                                                      \
    PART(area, GATHER, "parts/area")                                                                         \
    PART(wb_measure, MEASURE, "wb")                                                                          \
    PART(wb_auto, SAMPLE, "wb")                                                                              \
    PART(gbtf_differences, STENCIL, "parts/gbtf")                                                            \
    PART(gbtf_green, STENCIL, "parts/gbtf")                                                                  \
    PART(gbtf_colours, STENCIL, "parts/gbtf")                                                                \
    PART(lut_cube, COLOUR, "lut")                                                                            \
    PART(blend_distance, GATHER, "blend")

/* Operations of the shape SWEEP, each with its file. */
#define RP_SWEEPS(SWEEP)                                                                                     \
    SWEEP(stats_tally, "stats")                                                                              \
    SWEEP(stats_moments, "stats")                                                                            \
    SWEEP(stats_report, "stats")                                                                             \
    SWEEP(histogram_count, "parts/histogram")                                                                \
    SWEEP(histogram_report, "parts/histogram")                                                               \
    SWEEP(normalize_extremes, "normalize")                                                                   \
    SWEEP(normalize_span, "normalize")                                                                       \
    SWEEP(normalize_count, "normalize")                                                                      \
    SWEEP(normalize_narrow, "normalize")                                                                     \
    SWEEP(spots_mark, "spots")                                                                               \
    SWEEP(spots_link, "spots")                                                                               \
    SWEEP(spots_size, "spots")                                                                               \
    SWEEP(spots_count, "spots")                                                                              \
    SWEEP(spots_number, "spots")                                                                             \
    SWEEP(spots_scale, "spots")                                                                              \
    SWEEP(spots_weigh, "spots")                                                                              \
    SWEEP(spots_report, "spots")                                                                             \
    SWEEP(kernel_brief, "kernel")                                                                            \
    SWEEP(kernel_admit, "kernel")                                                                            \
    SWEEP(kernel_collect, "kernel")

/* A stage's own operation has the stage's number. */
#define RP_OP_NUMBER(name, ...) RP_OP_##name,
enum {
    RP_STAGES(RP_OP_NUMBER) RP_STAGE_COUNT,
    RP_LAST_STAGE = RP_STAGE_COUNT - 1, /* so that the numbers go on without a gap */
    RP_PARTS(RP_OP_NUMBER) RP_SWEEPS(RP_OP_NUMBER) RP_OP_COUNT
};

#endif
