/* A rig's calibration, from simulated corners. */
#include "tools/rig/join.h"
#include "tools/rig/pick.h"
#include "tools_rig_scene.h"

static const true_lens barrel = {RP_PINHOLE, 640, 480, 530, {-0.28, 0.08, 0.001, -0.0005, 0.02}};
static const true_lens perfect = {RP_PINHOLE, 1280, 720, 900, {0}};
static const true_lens fisheye = {RP_FISHEYE, 1280, 1024, 349, {-0.03, 0.01, -0.005, 0.0005}};
#define STEREO .lenses = {barrel}, .radius = -2, .step = 3, .distance = 0.9, .noise = 0.1

static const char *findings(const scene *s, rp_level level) {
    static char all[8192];
    *all = '\0';
    for (const char *finding = NULL; (finding = rp_next_finding(&s->verdict, finding));)
        if (*finding == (char)level)
            snprintf(all + strlen(all), sizeof all - strlen(all), "%s\n", finding + 1);
    return all;
}

static void assert_exact(const scene *s) {
    assert_string_equal(findings(s, RP_FAILURE), "");
    assert_in_range(1e6 * focal_error(s), 0, 2000);
    assert_in_range(1e6 * position_error(s), 0, 2000);
}

static void solve_exactly(scene s) {
    shoot(&s);
    solve(&s, RP_ANY_MODEL);
    assert_exact(&s);
    for (int i = 0; i < s.cameras; i++)
        assert_int_equal(s.found[i].model.kind, s.truth[i].model.kind);
    clear(&s);
}

static void assert_failure(scene *s, int model, const char *part) {
    solve(s, model);
    assert_contains(findings(s, RP_FAILURE), part);
    clear(s);
}

static void fails(scene s, const char *part) {
    shoot(&s);
    assert_failure(&s, RP_ANY_MODEL, part);
}

static void any_lens_is_found_and_named_without_a_guess(void **state) {
    (void)state;
    const true_lens lenses[] = {
        barrel,
        {RP_PINHOLE, 1920, 1080, 700, {0.02, -0.005}},
        {RP_PINHOLE, 2048, 1536, 12000, {0.5}},
        {RP_RATIONAL, 1920, 1080, 920, {0.6, -2.7, 0.0005, -0.0003, 1.55, 0.48, -2.5, 1.47}},
        {RP_RATIONAL, 1280, 960, 560, {2.1, 0.7, 0.0005, 0.0003, 0.02, 2.5, 1.45, 0.15}},
        fisheye,
        {RP_FISHEYE, 512, 512, 190, {0.003, 0.0007, -0.002, 0.0002}},
        {RP_FISHEYE, 1920, 1080, 300, {0.02}},
    };
    for (int i = 0; i < RP_COUNT(lenses); i++)
        solve_exactly((scene){"charuco:10x7",
                              {lenses[i]},
                              .cameras = 1,
                              .shots = 20,
                              .tilt = 0.6,
                              .noise = 0.1,
                              .distance = fmax(0.45 * lenses[i].focal / lenses[i].height, 0.2),
                              .seed = i});
}

static void sixteen_cameras_around_a_square_board_that_shows_through(void **state) {
    (void)state;
    solve_exactly((scene){"7x7",
                          {barrel, perfect},
                          .cameras = 16,
                          .shots = 48,
                          .radius = -1,
                          .step = 22.5,
                          .distance = 1,
                          .tilt = 0.6,
                          .noise = 0.1,
                          .outliers = 0.01,
                          .shows_through = true});
}

static void cameras_that_overlap_only_in_a_chain(void **state) {
    (void)state;
    scene s = {.lenses = {barrel},
               .cameras = 6,
               .shots = 150,
               .radius = 20,
               .step = 1.2,
               .distance = 1,
               .tilt = 0.6,
               .noise = 0.1};
    shoot(&s);
    assert_int_equal(rp_count_shared(&s.bundle, 0, ~(rp_camera_bit(0) | rp_camera_bit(1) | rp_camera_bit(2))),
                     0);
    solve(&s, RP_PINHOLE);
    assert_exact(&s);
    clear(&s);
}

static void a_ring_of_fisheyes_that_look_outwards(void **state) {
    (void)state;
    solve_exactly((scene){.lenses = {fisheye},
                          .cameras = 4,
                          .shots = 60,
                          .radius = 0.2,
                          .step = 90,
                          .distance = 0.6,
                          .tilt = 0.6,
                          .noise = 0.1});
}

static void outliers_are_left_out_and_counted(void **state) {
    (void)state;
    scene s = {STEREO, .cameras = 2, .shots = 50, .tilt = 0.6};
    shoot(&s);
    int planted = 0;
    RP_EACH_VIEW(view, &s.bundle) {
        bool is_garbled = view == s.bundle.views + 7;
        for (int i = 0; i < view->count; i += is_garbled ? 1 : 20, planted++)
            view->corners[i].pixel[i % 2] += is_garbled ? 30 * chance(&s) : 2;
    }
    solve(&s, RP_ANY_MODEL);
    assert_exact(&s);
    rp_fit_summary fit = rp_sum_up(&s.bundle, RP_ALL_CAMERAS);
    assert_int_equal(fit.views_left_out, 1);
    assert_in_range(fit.corners_left_out, planted, planted + 1);
    assert_float_equal(fit.rms, 0.1 * M_SQRT2, 0.01);
    clear(&s);
}

/* Through a long lens, a board looks almost the same when it is tilted the other way. */
static void outliers_tilt_no_board_the_wrong_way(void **state) {
    (void)state;
    solve_exactly((scene){"5x4",
                          {{RP_PINHOLE, 2048, 1536, 12000, {0.5}}},
                          .cameras = 3,
                          .shots = 48,
                          .radius = -9,
                          .step = 30,
                          .distance = 9,
                          .tilt = 0.6,
                          .noise = 0.02,
                          .outliers = 0.03,
                          .seed = 105});
}

static void a_late_camera_is_named(void **state) {
    (void)state;
    for (int step = 0; step < 3; step++)
        fails((scene){STEREO, .cameras = 4, .shots = 20, .tilt = 0.6, .late_camera = 2,
                      .lateness = 0.01 * pow(3, step)},
              "camera cam2: not synchronised");
}

static void a_few_late_frames_are_left_out_with_a_warning(void **state) {
    (void)state;
    scene s = {STEREO,           .cameras = 2,          .shots = 60,     .tilt = 0.6,
               .late_camera = 1, .first_late_shot = 52, .lateness = 0.05};
    shoot(&s);
    solve(&s, RP_ANY_MODEL);
    assert_exact(&s);
    assert_contains(findings(&s, RP_WARNING), "synchronised");
    clear(&s);
}

/* Plain least squares is over 1 % off in both. */
static void slight_lateness_bends_no_lens_and_is_refused_where_it_moves_a_camera(void **state) {
    (void)state;
    scene s = {STEREO,           .cameras = 2,        .shots = 30, .tilt = 0.6,
               .late_camera = 1, .lateness = 0.00225, .seed = 3};
    shoot(&s);
    assert_failure(&s, RP_ANY_MODEL, "cam1: its position is uncertain");
    assert_in_range(1e6 * focal_error(&s), 0, 3000);
    assert_in_range(1e6 * position_error(&s), 10000, 1000000);
}

/* The fit would be up to 3 % of the baseline off. */
static void a_pair_whose_board_moves_a_millimetre_is_refused(void **state) {
    (void)state;
    for (int seed = 0; seed < 4; seed++)
        fails((scene){STEREO, .cameras = 2, .shots = 30, .tilt = 0.6, .late_camera = 1,
                      .lateness = seed % 2 ? 0.001 : 0.0005, .seed = seed},
              "may not be synchronised");
}

static void cameras_that_share_no_view_are_named(void **state) {
    (void)state;
    fails((scene){.lenses = {perfect},
                  .cameras = 2,
                  .shots = 40,
                  .step = 180,
                  .distance = 1,
                  .tilt = 0.6,
                  .noise = 0.1},
          "camera cam1: no view of the board is shared with camera cam0");
}

static void too_few_or_too_similar_views_are_named(void **state) {
    (void)state;
    fails((scene){STEREO, .cameras = 1, .shots = 4, .tilt = 0.6}, "too few views");
    for (int seed = 0; seed < 4; seed++)
        fails((scene){.lenses = {seed % 2 ? barrel : perfect},
                      .cameras = 1,
                      .shots = 15,
                      .distance = 1.5,
                      .noise = 0.2,
                      .seed = seed},
              "too similar");
    scene s = {STEREO, .cameras = 1, .tilt = 0.6};
    build_rig(&s);
    for (int shot = 0; shot < 30; shot++) {
        rp_pose board = turned_by(0.5 * (shot % 2), 0.3, 0);
        board.translation[2] = -1;
        add_shot(&s, &board, false);
    }
    assert_failure(&s, RP_ANY_MODEL, "only 2 different poses");
}

/* The board only spins where both cameras see it, so the second could as well be on the axis's other side. */
static void shared_views_that_leave_the_board_s_turn_open_are_named(void **state) {
    (void)state;
    scene s = {.lenses = {perfect},
               .cameras = 2,
               .radius = -1,
               .step = 40,
               .distance = 1,
               .tilt = 0.6,
               .noise = 0.1};
    build_rig(&s);
    for (int shot = 0; shot < 40; shot++) {
        rp_pose board = shot < 5 ? turned_by(0, 0, shot) : hold_board(&s, shot);
        int before = s.bundle.view_count;
        add_shot(&s, &board, false);
        if (shot >= 5 && s.bundle.view_count == before + 2) {
            rp_board_view *last = &s.bundle.views[--s.bundle.view_count], *dropped = last - shot % 2;
            free(dropped->corners);
            *dropped = *last;
        }
    }
    assert_failure(&s, RP_ANY_MODEL, "which way round");
}

static void a_wrong_board_and_a_wrong_model_are_named(void **state) {
    (void)state;
    scene s = {STEREO, .board = "charuco:8x6", .cameras = 1, .shots = 12, .tilt = 0.6};
    shoot(&s);
    s.target.columns = 5;
    s.target.rows = 7;
    assert_failure(&s, RP_ANY_MODEL, "check the board's size");
    s = (scene){.lenses = {fisheye}, .cameras = 1, .shots = 20, .distance = 0.4, .tilt = 0.6, .noise = 0.1};
    shoot(&s);
    assert_failure(&s, RP_PINHOLE, "give --lens fisheye");
}

static void of_a_long_rest_few_shots_are_picked_and_of_the_movement_all(void **state) {
    (void)state;
    enum { RESTING = 500, MOVING = 40 };
    scene s = {STEREO, .cameras = 2, .tilt = 0.6};
    build_rig(&s);
    rp_pose rest = {RP_MATRIX_IDENTITY, {0, 0, -1}};
    for (int shot = 0; shot < RESTING + MOVING; shot++) {
        rp_pose board = shot < RESTING ? rest : hold_board(&s, shot);
        add_shot(&s, &board, false);
    }
    int moved = s.bundle.shot_count - RESTING;
    char *last_names[MOVING];
    for (int i = 0; i < moved; i++)
        last_names[i] = s.bundle.shots[RESTING + i].name;
    rp_error error;
    assert_ok(rp_pick_shots(&s.bundle, &error), &error);
    assert_in_range(s.bundle.shot_count, RP_VIEWS_A_CAMERA, RP_VIEWS_A_CAMERA + MOVING);
    for (int i = 0; i < moved; i++)
        assert_ptr_equal(s.bundle.shots[s.bundle.shot_count - moved + i].name, last_names[i]);
    solve(&s, RP_ANY_MODEL);
    assert_exact(&s);
    clear(&s);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_lens_is_found_and_named_without_a_guess),
        cmocka_unit_test(sixteen_cameras_around_a_square_board_that_shows_through),
        cmocka_unit_test(cameras_that_overlap_only_in_a_chain),
        cmocka_unit_test(a_ring_of_fisheyes_that_look_outwards),
        cmocka_unit_test(outliers_are_left_out_and_counted),
        cmocka_unit_test(outliers_tilt_no_board_the_wrong_way),
        cmocka_unit_test(a_late_camera_is_named),
        cmocka_unit_test(a_few_late_frames_are_left_out_with_a_warning),
        cmocka_unit_test(slight_lateness_bends_no_lens_and_is_refused_where_it_moves_a_camera),
        cmocka_unit_test(a_pair_whose_board_moves_a_millimetre_is_refused),
        cmocka_unit_test(cameras_that_share_no_view_are_named),
        cmocka_unit_test(too_few_or_too_similar_views_are_named),
        cmocka_unit_test(shared_views_that_leave_the_board_s_turn_open_are_named),
        cmocka_unit_test(a_wrong_board_and_a_wrong_model_are_named),
        cmocka_unit_test(of_a_long_rest_few_shots_are_picked_and_of_the_movement_all),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
