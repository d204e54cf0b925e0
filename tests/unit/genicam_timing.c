#include "core/system.h"
#include "modules/genicam/timing.h"
#include "support.h"

#include <stdlib.h>

#define MS RP_MILLISECOND
#define START (5000 * RP_SECOND)

static rp_hardware_clock new_clock(bool is_private) {
    return (rp_hardware_clock){.lock = PTHREAD_MUTEX_INITIALIZER, .is_private = is_private};
}

static void gaps_are_counted_across_a_wrap(void **state) {
    (void)state;
    static const struct {
        uint64_t last, id;
        int64_t unnumbered, skipped;
    } cases[] = {{7, 8, 0, 0},     {7, 11, 0, 3},        {7, 11, 2, 1},  {65535, 1, 0, 0}, {65533, 2, 0, 3},
                 {65535, 0, 0, 0}, {65535, 65537, 0, 1}, {900, 1, 0, 0}, {70000, 1, 0, 0}, {7, 7, 0, 0}};
    for (int i = 0; i < RP_COUNT(cases); i++) {
        rp_frame_ids ids = {0};
        assert_int_equal(rp_count_skipped_ids(&ids, cases[i].last), 0);
        ids.unnumbered = cases[i].unnumbered;
        assert_int_equal(rp_count_skipped_ids(&ids, cases[i].id), cases[i].skipped);
    }
}

/* For 2,000 frames, at 200 parts in a million either way. The first frame, and each third, is 30 ms late. */
static void a_drifting_clock_is_followed(void **state) {
    (void)state;
    for (int64_t interval = 40 * MS; interval <= 4 * RP_SECOND; interval *= 100) {
        for (int drift = -1; drift <= 1; drift += 2) {
            rp_hardware_clock own = new_clock(true);
            for (int64_t frame = 0; frame < 2000; frame++) {
                int64_t exposed = START + frame * interval,
                        stamp = 1 + frame * (interval + drift * interval / 5000);
                int64_t time = rp_genicam_time(&own, NULL, stamp, exposed + (frame % 3 ? 0 : 30 * MS));
                assert_true(frame == 0 || llabs(time - exposed) < (interval < RP_SECOND ? 1 : 6) * MS);
            }
        }
    }
}

static void a_clock_that_is_set_starts_anew(void **state) {
    (void)state;
    rp_hardware_clock own = new_clock(true);
    const int64_t stamps[] = {900 * RP_SECOND, 1, 40 * MS + 1, 1700000000 * RP_SECOND};
    for (int i = 0; i < RP_COUNT(stamps); i++)
        assert_int_equal(rp_genicam_time(&own, NULL, stamps[i], START + 40 * MS * i), START + 40 * MS * i);
}

static void ptp_gives_equal_times_within_one_domain(void **state) {
    (void)state;
    rp_hardware_clock shared = new_clock(false), own[] = {new_clock(true), new_clock(true), new_clock(true)};
    for (int64_t frame = 0; frame < 500; frame++) {
        int64_t exposed = START + frame * 40 * MS, stamp = 1700000000 * RP_SECOND + frame * (40 * MS + 4000);
        int64_t time = rp_genicam_time(&own[0], &shared, stamp, exposed);
        assert_true(llabs(time - exposed) < MS);
        assert_int_equal(rp_genicam_time(&own[1], &shared, stamp, exposed + 90 * MS), time);
        assert_int_equal(rp_genicam_time(&own[2], &shared, 1 + frame * 40 * MS, exposed + MS), exposed + MS);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(gaps_are_counted_across_a_wrap),
        cmocka_unit_test(a_drifting_clock_is_followed),
        cmocka_unit_test(a_clock_that_is_set_starts_anew),
        cmocka_unit_test(ptp_gives_equal_times_within_one_domain),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
