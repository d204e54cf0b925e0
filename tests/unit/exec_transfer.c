/* What --transfer auto becomes. */
#include "exec/open.h"
#include "plan_rig.h"

static const rp_backend cpu = {.gpu = -1, .integrated = true}, jetson = {.integrated = true}, card = {0};

static rp_residence transfer_for(const char *pipeline, const rp_backend *backend, rp_transfer choice) {
    planned made = {0};
    assert_ok(plan_for(&made, pipeline, &(rp_layout)MONO, 1, 2), &made.error);
    rp_residence residence = rp_choose_transfer(choice, backend, made.plan);
    free_planned(&made);
    return residence;
}

static void an_integrated_gpu_maps_only_what_it_reads_once(void **state) {
    (void)state;
    const char *const once[] = {"gain 2 | gamma srgb", "crop 0,0,4,2", "combine mean", "gain 2 | blur 1"};
    const char *const often[] = {"gain 2 | median 3", "blur 1", "resize 9x9", "normalize",
                                 "( flip h | save x ) | rotate 90"};
    for (int i = 0; i < RP_COUNT(once); i++) {
        assert_int_equal(transfer_for(once[i], &jetson, RP_TRANSFER_AUTO), RP_MAPPED);
        assert_int_equal(transfer_for(once[i], &jetson, RP_TRANSFER_COPY), RP_COPIED);
        assert_int_equal(transfer_for(once[i], &card, RP_TRANSFER_AUTO), RP_COPIED);
    }
    for (int i = 0; i < RP_COUNT(often); i++) {
        assert_int_equal(transfer_for(often[i], &jetson, RP_TRANSFER_AUTO), RP_COPIED);
        assert_int_equal(transfer_for(often[i], &jetson, RP_TRANSFER_MAPPED), RP_MAPPED);
        assert_int_equal(transfer_for(often[i], &cpu, RP_TRANSFER_AUTO), RP_MAPPED);
    }
}

static void a_warp_that_interpolates_reads_often(void **state) {
    (void)state;
    const char matrix[] = "1 0.1 0.5\n0 1 0\n0 0 1\n";
    write_bytes("shear.txt", matrix, sizeof matrix - 1);
    assert_int_equal(transfer_for("warp shear.txt", &jetson, RP_TRANSFER_AUTO), RP_COPIED);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_integrated_gpu_maps_only_what_it_reads_once),
        cmocka_unit_test_setup_teardown(a_warp_that_interpolates_reads_often, enter_scratch, leave_scratch),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
