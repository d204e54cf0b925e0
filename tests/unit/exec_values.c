/* New values must give what a new plan would, with neither a new plan nor a wait. */
#include "exec_rig.h"

#include <stdio.h>

static const rp_layout MOSAIC = {
    40, 12, 1, RP_U16, RP_BAYER_RGGB, .white = 4095, .white_source = RP_WHITE_OF_USER};

static void open_with(rig *own, rp_slot *slot, const char *pipeline, double white) {
    *own = (rig){.layouts = {MOSAIC, MOSAIC, MOSAIC}};
    own->layouts[1].white = white;
    open_rig(own, pipeline, RP_U8);
    assert_ok(rp_slot_init(slot, &own->engine, &own->error), &own->error);
}

static void close_with(rig *own, rp_slot *slot) {
    rp_slot_release(slot);
    close_rig(own);
}

/* Camera b gets this white. */
static void fill(rp_slot *slot, unsigned seed, double white) {
    for (int camera = 0; camera < CAMERAS; camera++) {
        rp_image image = rp_frameset_image(slot->ports, camera);
        for (size_t i = 0; i < rp_layout_bytes(&MOSAIC) / sizeof(uint16_t); i++)
            ((uint16_t *)image.data)[i] = rand_r(&seed) % 4096;
        slot->ports->frames[camera].present = true;
    }
    slot->ports->frames[1].layout.white = white;
}

static void assert_as_if_planned(rig *own, rp_slot *slot, const char *pipeline, double white) {
    rig fresh;
    rp_slot expected;
    fill(slot, 2, white);
    run_slot(own, slot);
    int own_waits = waits;
    open_with(&fresh, &expected, pipeline, white);
    fill(&expected, 2, white);
    run_slot(&fresh, &expected);
    assert_same_outputs(slot, &expected, own->engine.plan);
    close_with(&fresh, &expected);
    waits = own_waits;
}

static const struct {
    const char *before, *stage, *first, *second, *after;
    bool plans;
} cases[] = {
    {"", "black", "0", "64", "| wb 1.9,1,1.4 | demosaic | gamma srgb", false},
    {"black 9 |", "wb", "1,1,1", "2,1,3 value@c=1,2,1", "| demosaic | gamma srgb", false},
    {"", "black", "1", "9", "| wb auto | normalize | stats bins=4 | demosaic best | sharpen 1", false},
    {"", "black", "1", "9", "| ( hdr 1,2,4 | save x ) | ( flip h | bin 2 | save y depth=8 ) | grid", false},
    {"demosaic | gray |", "levels", "to=255", "to=900", "| colormap jet | expr v/white*99", false},
    {"", "gamma", "1", "0.3", "", false},
    {"", "blur", "0.5", "9", "", false},
    {"demosaic |", "crop", "0,0,8,8", "3,1,8,8", "| combine sum", false},
    {"", "crop", "0,0,8,8", "4,2,8,8", "| flip h | gain 2 only=a | ( rotate 90 | save x ) | bin 2", false},
    {"demosaic |", "crop", "0,0,24,8", "9,3,24,8", "| gain 2 | undistort lens.ini", false},
    {"demosaic | gray |", "spots", "threshold=9", "threshold=2000", "", false},
    {"demosaic |", "gain", "1", "2", "| warp shift.txt only=b | blend", false},
    /* A blend's distances follow from the warps before it. */
    {"demosaic | warp shift.txt only=b |", "crop", "0,0,8,8", "3,1,8,8", "| blend", true},
    {"", "wb", "1,1,1", "auto", "", true},
    {"", "demosaic", "malvar", "bilinear", "", true},
    {"", "bin", "2", "3", "", true},
    {"", "expr", "v", "v/2", "", true},
};

static void write_pipeline(int index, const char *settings, char text[256]) {
    snprintf(text, 256, "%s %s %s %s", cases[index].before, cases[index].stage, settings, cases[index].after);
}

static void a_change_gives_what_a_new_plan_would(void **state) {
    (void)state;
    static const char lens[] =
        "[image]\nwidth\n40\nheight\n12\n[lens]\ncamera matrix\n40 0 20\n0 40 6\n0 0 1\n"
        "distortion\n-0.2 0 0 0 0\n";
    write_bytes("lens.ini", lens, sizeof lens - 1);
    write_bytes("shift.txt", "1 0 4\n0 1 0\n0 0 1\n", 18);
    for (int i = 0; i < RP_COUNT(cases); i++) {
        char first[256], second[256];
        write_pipeline(i, cases[i].first, first);
        write_pipeline(i, cases[i].second, second);
        print_message("%s\n", second);
        rig own;
        rp_slot slot;
        open_with(&own, &slot, first, 4095);
        assert_as_if_planned(&own, &slot, first, 4095);
        int64_t allocations = own.engine.backend->allocations;
        waits = 0;
        assert_ok(rp_engine_change(&own.engine, cases[i].stage, cases[i].second, &own.error), &own.error);
        assert_as_if_planned(&own, &slot, second, 4095);
        assert_as_if_planned(&own, &slot, second, 5000);
        assert_as_if_planned(&own, &slot, second, 4095);
        assert_int_equal(own.engine.plans, 1 + cases[i].plans);
        assert_int_equal(waits > 0, cases[i].plans);
        assert_true(cases[i].plans || own.engine.backend->allocations == allocations);
        close_with(&own, &slot);
    }
}

static void a_refused_change_leaves_the_values_as_they_were(void **state) {
    (void)state;
    static const char pipeline[] = "black 1 | gain 2 | black 4000 | gamma srgb";
    rig own;
    rp_slot slot;
    open_with(&own, &slot, pipeline, 4095);
    assert_int_equal(rp_engine_change(&own.engine, "black.1", "2 value@c=99", &own.error), RP_ERROR_INVALID);
    assert_contains(own.error.message, "black: camera c: it would take white");
    assert_int_equal(rp_engine_change(&own.engine, "gain", "value@d=1", &own.error), RP_ERROR_INVALID);
    assert_ok(rp_engine_change(&own.engine, "gain", "2", &own.error), &own.error);
    assert_as_if_planned(&own, &slot, pipeline, 4095);
    close_with(&own, &slot);
}

static void a_set_in_flight_keeps_its_values(void **state) {
    (void)state;
    rig own, unchanged;
    rp_slot early, late, expected;
    open_with(&own, &early, "blur 1 | gain 0.5", 4095);
    open_with(&unchanged, &expected, "blur 1 | gain 0.5", 4095);
    assert_ok(rp_slot_init(&late, &own.engine, &own.error), &own.error);
    fill(&early, 1, 4095), fill(&late, 1, 4095), fill(&expected, 1, 4095);
    run_slot(&own, &early);
    run_slot(&unchanged, &expected);
    assert_ok(rp_engine_change(&own.engine, "blur", "3", &own.error), &own.error);
    assert_ok(rp_engine_change(&own.engine, "gain", "0.7", &own.error), &own.error);
    run_slot(&own, &late);
    /* As if the device had come to the early set's passes only now. */
    assert_ok(rp_slot_launch(&early, &own.engine, early.ports, &own.error), &own.error);
    assert_ok(rp_frameset_download(&early.ports[1], &own.error), &own.error);
    assert_same_outputs(&early, &expected, own.engine.plan);
    assert_int_equal(own.engine.maps.count, 1);
    rp_slot_release(&late);
    close_with(&own, &early);
    close_with(&unchanged, &expected);
}

static void another_white_starts_the_history_afresh(void **state) {
    (void)state;
    rig own;
    rp_slot slot;
    open_with(&own, &slot, "black 0 | average 4", 4095);
    fill(&slot, 1, 4095);
    run_slot(&own, &slot);
    waits = 0;
    assert_ok(rp_engine_change(&own.engine, "black", "5", &own.error), &own.error);
    assert_as_if_planned(&own, &slot, "black 5 | average 4", 4095);
    assert_int_equal(waits, 0);
    close_with(&own, &slot);
}

static void each_frames_tags_reach_the_values(void **state) {
    (void)state;
    rig own;
    rp_slot slot;
    open_with(&own, &slot, "expr v*exposure/iso only=b", 4095);
    waits = 0;
    for (int iso = 100; iso <= 400; iso *= 2) {
        char typed[64];
        snprintf(typed, sizeof typed, "expr v*30/%d only=b", iso);
        slot.ports->frames[1].tags = (rp_tags){.exposure = 30, .iso = iso};
        assert_as_if_planned(&own, &slot, typed, 4095);
    }
    assert_int_equal(own.engine.plans, 1);
    assert_int_equal(waits, 0);
    assert_true(slot.ports[1].frames[1].tags.iso == 400);
    close_with(&own, &slot);
}

static void develop_follows_each_frame_without_a_new_plan(void **state) {
    (void)state;
    static rp_shading_map grid = {{2, 2}, .step = {39, 11}};
    rp_layout raw = MOSAIC;
    raw.stated = RP_BLACK | RP_SHADING | RP_GAINS | RP_MATRIX;
    rig own = {.layouts = {raw, raw, raw}};
    rp_slot slot;
    open_rig(&own, "develop", RP_U8);
    assert_ok(rp_slot_init(&slot, &own.engine, &own.error), &own.error);
    waits = 0;
    for (int turn = 1; turn <= 4; turn++) {
        grid.points[0] = 1 + turn;
        for (int i = 0; i < 4 * 2 * grid.points[0]; i++)
            grid.gains[i / 4][i % 4] = (float)turn;
        fill(&slot, 2, 4095);
        for (int camera = 0; camera < CAMERAS; camera++) {
            slot.ports->frames[camera].tags.colour = (rp_colour_tags){
                raw.stated, {turn, 2, 3, 4}, &grid, {turn, 1, 2}, {turn, 0, 0, 0, 1, 0, 0, 0, 1}, 1};
            slot.ports->frames[camera].present = camera != turn;
        }
        run_slot(&own, &slot);
        /* A result may outlive the frame that it was made from. */
        const rp_shading_map *kept = slot.ports[slot.port_count - 1].frames->tags.colour.shading;
        assert_true(kept != &grid && kept->gains[0][0] == (float)turn);
    }
    assert_int_equal(own.engine.plans, 1);
    assert_int_equal(waits, 0);
    close_with(&own, &slot);
}

static void stages_carry_the_description_along(void **state) {
    (void)state;
    rig own;
    rp_slot slot;
    open_with(&own, &slot,
              "stats | save a | ( flip h | save b ) | gamma 2 only=a | levels white=9 only=b | save c | "
              "combine max",
              4095);
    /* The lists of stats come first, and each save's masks before its images. */
    const rp_port *all = own.engine.plan->ports, ports[] = {all[4], all[6], all[8], all[9]};
    assert_int_equal(ports[0].layouts->changes, 0);
    assert_int_equal(ports[1].layouts->changes, RP_CHANGED_VALUES | RP_CHANGED_PLACES);
    assert_true(ports[2].layouts[0].is_picture && !ports[2].layouts[1].is_picture &&
                !ports[3].layouts->is_picture);
    assert_int_equal(ports[2].layouts[1].white_source, RP_WHITE_OF_USER);
    assert_int_equal(ports[2].layouts[2].changes, 0);
    assert_int_equal(ports[3].layouts->white_source, RP_WHITE_OF_SOURCE);
    assert_int_equal(ports[3].layouts->changes, RP_CHANGED_VALUES | RP_CHANGED_CAMERA);
    close_with(&own, &slot);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        scratch_test(a_change_gives_what_a_new_plan_would),
        cmocka_unit_test(a_refused_change_leaves_the_values_as_they_were),
        cmocka_unit_test(a_set_in_flight_keeps_its_values),
        cmocka_unit_test(another_white_starts_the_history_afresh),
        cmocka_unit_test(each_frames_tags_reach_the_values),
        cmocka_unit_test(develop_follows_each_frame_without_a_new_plan),
        cmocka_unit_test(stages_carry_the_description_along),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
