/* Every stage and its shape, group by group. A stage NAME lives in kernels/NAME.h. */
#ifndef RP_KERNELS_REGISTRY_H
#define RP_KERNELS_REGISTRY_H

#define RP_STAGES(STAGE)                                                                                     \
    STAGE(black, SAMPLE)                                                                                     \
    STAGE(dark, SAMPLE)                                                                                      \
    STAGE(flat, SAMPLE)                                                                                      \
    STAGE(gain, SAMPLE)                                                                                      \
    STAGE(radiance, SAMPLE)                                                                                  \
    STAGE(reflectance, SAMPLE)                                                                               \
    STAGE(wb, SAMPLE)                                                                                        \
    STAGE(demosaic, STENCIL)                                                                                 \
    STAGE(ccm, COLOUR)                                                                                       \
    STAGE(gray, COLOUR)                                                                                      \
    STAGE(gamma, SAMPLE)                                                                                     \
    STAGE(develop, PARTS)                                                                                    \
    STAGE(levels, SAMPLE)                                                                                    \
    STAGE(lut, SAMPLE)                                                                                       \
    STAGE(colormap, COLOUR)                                                                                  \
    STAGE(threshold, SAMPLE)                                                                                 \
    STAGE(mask, SAMPLE)                                                                                      \
    STAGE(expr, FORMULA)                                                                                     \
    STAGE(defects, FILTER)                                                                                   \
    STAGE(blur, GATHER)                                                                                      \
    STAGE(median, FILTER)                                                                                    \
    STAGE(denoise, FILTER)                                                                                   \
    STAGE(sharpen, GATHER)                                                                                   \
    STAGE(crop, PARTS)                                                                                       \
    STAGE(flip, PARTS)                                                                                       \
    STAGE(rotate, PARTS)                                                                                     \
    STAGE(bin, PARTS)                                                                                        \
    STAGE(resize, PARTS)                                                                                     \
    STAGE(undistort, PARTS)                                                                                  \
    STAGE(rectify, PARTS)                                                                                    \
    STAGE(project, PARTS)                                                                                    \
    STAGE(warp, WARP)                                                                                        \
    STAGE(remap, WARP)                                                                                       \
    STAGE(register, GATHER)                                                                                  \
    STAGE(combine, ACROSS)                                                                                   \
    STAGE(hdr, ACROSS)                                                                                       \
    STAGE(blend, ACROSS)                                                                                     \
    STAGE(grid, PICK)                                                                                        \
    STAGE(bands, STACK)                                                                                      \
    STAGE(math, FORMULA_ACROSS)                                                                              \
    STAGE(disparity, PARTS)                                                                                  \
    STAGE(depth, SAMPLE)                                                                                     \
    STAGE(cloud, OUTPUT)                                                                                     \
    STAGE(average, SAMPLE)                                                                                   \
    STAGE(background, SAMPLE)                                                                                \
    STAGE(integrate, END)                                                                                    \
    STAGE(normalize, SAMPLE)                                                                                 \
    STAGE(balance, SAMPLE)                                                                                   \
    STAGE(stats, PARTS)                                                                                      \
    STAGE(spots, PARTS)                                                                                      \
    STAGE(triangulate, PARTS)                                                                                \
    STAGE(kernel, USER)                                                                                      \
    STAGE(tensor, PARTS)                                                                                     \
    STAGE(save, OUTPUT)

/* Operations that stages share, and their further phases, each with its file. */
#define RP_PARTS(PART)                                                                                       \
    PART(attach, ATTACH, "engine/stage")                                                                     \
    PART(move, WARP, "parts/move")                                                                           \
    PART(lens_warp, WARP, "parts/lens")                                                                      \
    PART(lens_precise, WARP, "parts/lens_precise")                                                           \
    PART(panorama, WARP, "project")                                                                          \
    PART(area, GATHER, "parts/area")                                                                         \
    PART(nearest, GATHER, "parts/nearest")                                                                   \
    PART(shading, SAMPLE, "parts/shading")                                                                   \
    PART(denoise_colour, STENCIL, "denoise")                                                                 \
    PART(wb_auto, SAMPLE, "wb")                                                                              \
    PART(gbtf_differences, STENCIL, "parts/gbtf")                                                            \
    PART(gbtf_green, STENCIL, "parts/gbtf")                                                                  \
    PART(gbtf_colours, STENCIL, "parts/gbtf")                                                                \
    PART(lut_cube, COLOUR, "lut")                                                                            \
    PART(hdr_mark, SAMPLE, "hdr")                                                                            \
    PART(blend_distance, GATHER, "blend")

/* Frame kernels, each with its file. */
#define RP_FRAME_KERNELS(KERNEL)                                                                             \
    KERNEL(unpack, "codecs/unpack")                                                                          \
    KERNEL(wb_sum, "wb")                                                                                     \
    KERNEL(wb_gains, "wb")                                                                                   \
    KERNEL(stats_sum, "stats")                                                                               \
    KERNEL(stats_moments, "stats")                                                                           \
    KERNEL(stats_report, "stats")                                                                            \
    KERNEL(histogram_count, "parts/histogram")                                                               \
    KERNEL(histogram_report, "parts/histogram")                                                              \
    KERNEL(normalize_extremes, "normalize")                                                                  \
    KERNEL(normalize_span, "normalize")                                                                      \
    KERNEL(normalize_count, "normalize")                                                                     \
    KERNEL(normalize_narrow, "normalize")                                                                    \
    KERNEL(balance_sample, "balance")                                                                        \
    KERNEL(balance_compare, "balance")                                                                       \
    KERNEL(balance_solve, "balance")                                                                         \
    KERNEL(spots_mark, "spots")                                                                              \
    KERNEL(spots_link, "spots")                                                                              \
    KERNEL(spots_size, "spots")                                                                              \
    KERNEL(spots_count, "spots")                                                                             \
    KERNEL(spots_number, "spots")                                                                            \
    KERNEL(spots_scale, "spots")                                                                             \
    KERNEL(spots_weigh, "spots")                                                                             \
    KERNEL(spots_report, "spots")                                                                            \
    KERNEL(triangulate_note, "triangulate")                                                                  \
    KERNEL(survey_smooth, "parts/survey")                                                                    \
    KERNEL(survey_reduce, "parts/survey")                                                                    \
    KERNEL(survey_search, "parts/survey")                                                                    \
    KERNEL(survey_centre, "parts/survey")                                                                    \
    KERNEL(register_cut, "register")                                                                         \
    KERNEL(census, "parts/census")                                                                           \
    KERNEL(paths_walk, "parts/paths")                                                                        \
    KERNEL(paths_choose, "parts/paths")                                                                      \
    KERNEL(matches_refine, "parts/matches")                                                                  \
    KERNEL(matches_smooth, "parts/matches")                                                                  \
    KERNEL(speckles_mark, "parts/speckles")                                                                  \
    KERNEL(speckles_link, "parts/speckles")                                                                  \
    KERNEL(speckles_size, "parts/speckles")                                                                  \
    KERNEL(speckles_drop, "parts/speckles")                                                                  \
    KERNEL(tensor_fill, "tensor")                                                                            \
    KERNEL(kernel_describe, "kernel")                                                                        \
    KERNEL(kernel_add_camera, "kernel")                                                                      \
    KERNEL(kernel_collect, "kernel")

/* The stages that have `find_steps`, with rp_NAME_position for the GPU and rp_NAME_bounded for the CPU. */
#define RP_CURVES(CURVE) CURVE(gamma)

/* The operations that have a row form for the CPU; see engine/row_form.h. */
#define RP_ROW_FORMS(FORM) FORM(blur) FORM(sharpen) FORM(median) FORM(area)

/* The steps that most pictures take get CPU loops of their own, in which no choice is left. A row holds the
 * operation, its mode, and the channels in and out. */
/* clang-format off */
#define RP_USUAL_STEPS(X, name) \
    X(name, dark, 0, 1, 1) /* as stored */ \
    X(name, demosaic, 0, 1, 3) /* Malvar's, for each pattern */ \
    X(name, demosaic, 1, 1, 3) \
    X(name, demosaic, 2, 1, 3) \
    X(name, demosaic, 3, 1, 3) \
    X(name, defects, 0, 1, 1) /* detected in mono, a mosaic and RGB; then listed */ \
    X(name, defects, 1, 1, 1) \
    X(name, defects, 0, 3, 3) \
    X(name, defects, 6, 2, 1) \
    X(name, defects, 7, 2, 1) \
    X(name, lens_warp, 0, 1, 1) /* a plain pinhole */ \
    X(name, lens_warp, 0, 3, 3) \
    X(name, shading, 0, 1, 1) /* a mosaic's own */ \
    X(name, ccm, 0, 3, 3) \
    X(name, gamma, 4, 3, 3) /* sRGB, by the polynomial's degree */ \
    X(name, gamma, 6, 3, 3) \
    X(name, gamma, 10, 3, 3)
/* clang-format on */

/* A stage's own operation has the stage's number. */
#define RP_OP_NUMBER(name, ...) RP_OP_##name,
enum {
    RP_STAGES(RP_OP_NUMBER) RP_STAGE_COUNT,
    RP_LAST_STAGE = RP_STAGE_COUNT - 1, /* so that the numbers go on without a gap */
    RP_PARTS(RP_OP_NUMBER) RP_FRAME_KERNELS(RP_OP_NUMBER)
        RP_OP_decode, /* a stage that nobody types: codecs/decode.h */
    RP_OP_COUNT
};

#endif
