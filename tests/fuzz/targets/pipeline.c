/* A pipeline's text, parsed and then planned for two small cameras. */
#include "harness.h"
#include "plan/planner.h"

#include <string.h>

static const rp_layout LAYOUTS[] = {{.width = 8,
                                     .height = 6,
                                     .channels = 1,
                                     .type = RP_U16,
                                     .bayer = RP_BAYER_RGGB,
                                     .white = 4095,
                                     .white_source = RP_WHITE_OF_USER},
                                    {.width = 8,
                                     .height = 6,
                                     .channels = 1,
                                     .type = RP_U16,
                                     .bayer = RP_BAYER_GBRG,
                                     .white = 1023,
                                     .white_source = RP_WHITE_OF_USER}};
static rp_pool *pool;

static void write_files(void) {
    static const char *const files[][2] = {
        {"same", "1 0 1\n0 1 0\n0 0 1\n"},
        {"list", "1,1\n5,2\n"},
        {"curve", "0\n0.7\n1\n"},
        {"lens", "[image]\n[a]\ncamera matrix\n9 0 4 0 9 3 0 0 1\ndistortion\n0.1 0 0 0 0\n"
                 "rectification\n0 0 0.1\nprojection\n9 0 4 0 9 3 0 0 1\n"},
        {"a.pgm", "P5 8 6 255\n0123456789abcdef0123456789abcdef0123456789abcdef"},
        {"b.pgm", "P5 8 6 255\nfedcba9876543210fedcba9876543210fedcba9876543210"},
    };
    for (int i = 0; i < RP_COUNT(files); i++)
        write_input(files[i][0], files[i][1], strlen(files[i][1]));
}

void make_seeds(void) {
    static const char *const texts[] = {
        "dark {cam}.pgm scale=1|flat \"a.pgm\" | wb 1.9, 1, 1.4|demosaic|ccm 1,0,0,0,1,0,0,0,1|gamma srgb",
        "# note\nblack 1,2,3,4 value@b=7\r\ngain 2 only=a,b # more\nlevels black=1 white=900 to=255",
        "defects list | defects | wb auto | demosaic best | gray | lut curve | colormap viridis range=0,9",
        "blur 1.5 | median 3 | sharpen 2 sigma=1 | threshold 5 | mask b.pgm | save {cam}.png depth=8",
        "crop 2,0,4,4 | flip h | rotate 90 | bin 2 | demosaic bilinear | resize 9x3 | grid columns=1",
        "demosaic | undistort lens zoom=2 size=8x6 | warp same side=both | blend",
        "demosaic | rectify lens only=a | combine sigma kappa=2 | gamma 2.2",
        "demosaic | gray | hdr 1,4 saturation=0.9 | expr \"v > 3 ? x : y\"",
        "demosaic | math \"{a} - {b}\" range=-1,1 | average 3 | background 0.1",
        "demosaic | bands",
        "demosaic | warp same | ( bands | save a.tif ) | (( stats a )|gray|spots b threshold=9) | flip h",
        "average 2 | (save a|integrate sum|(save b)|stats c)\n(expr (v+1)*2|stats d) | grid | integrate mean",
        "stats a.csv | normalize low=1 high=99.5 shared=1 | demosaic | gray | normalize",
        "demosaic | gray | spots b.csv threshold=100 min_area=2 capacity=64",
    };
    add_text_seeds(texts, RP_COUNT(texts));
    write_files();
    rp_error error;
    require(rp_pool_open(1, &pool, &error) == RP_OK, "%s", error.message);
}

static void check_layouts(const rp_plan *plan) {
    rp_error error;
    for (const rp_port *port = plan->ports; port < plan->ports + plan->port_count; port++) {
        for (const rp_layout *image = port->layouts; image < port->layouts + port->count; image++)
            require(!image->width ||
                        rp_check_size(image->width, image->height, image->channels, &error) == RP_OK,
                    "a planned image: %s", error.message);
    }
}

static bool try_planning(const rp_script *pipeline) {
    rp_options options = {0};
    rp_maps maps = {0};
    rp_plan_request request = {.pipeline = pipeline,
                               .options = &options,
                               .names = (const char *const[]){"a", "b"},
                               .layouts = LAYOUTS,
                               .camera_count = RP_COUNT(LAYOUTS),
                               .maps = &maps,
                               .pool = pool};
    rp_plan *plan = NULL;
    rp_error error;
    bool accepted = is_accepted(rp_plan_make(&request, &plan, &error), &error, "");
    if (accepted)
        check_layouts(plan);
    rp_plan_free(plan);
    rp_maps_free(&maps, NULL);
    return accepted;
}

bool try_input(const char *bytes, size_t size) {
    rp_script *pipeline = NULL;
    rp_error error;
    bool accepted = is_accepted(rp_script_parse(bytes, &pipeline, &error), &error, "");
    /* Planning opens the files that stages name, which must all be in this folder. */
    accepted = accepted && !memchr(bytes, '/', size) && try_planning(pipeline);
    rp_script_free(pipeline);
    return accepted;
}
