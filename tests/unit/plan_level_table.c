/* The table that stands in for the sRGB curve and an 8-bit store must give their very bytes. */
#include "kernels/engine/level_table.h"
#include "kernels/engine/store.h"
#include "plan_rig.h"

#pragma GCC diagnostic ignored "-Wunused-parameter"
#include "kernels/gamma.h"

typedef struct curve {
    const rp_gamma_values *values;
    const rp_store_values *store;
    int mode, store_mode;
    int64_t doubts;
} curve;

static int computed_level(const curve *own, int bits) {
    rp_vf v = rp_gamma(own->values, own->mode, rp_from_bits(rp_splat_index(bits)), (rp_sample){0});
    return rp_bits(rp_round(*own->store, own->store_mode, v))[0] & 255;
}

static void check_sample(curve *own, int bits) {
    unsigned index =
        rp_bits(rp_gamma_position(own->values, rp_from_bits(rp_splat_index(bits))) + RP_LEVEL_BIAS)[0];
    assert_in_range(index >> 16, RP_FIRST_LEVEL_ENTRY, RP_FIRST_LEVEL_ENTRY + RP_LEVEL_ENTRIES - 1);
    unsigned sum = ((const unsigned *)(own->store + 1))[(index >> 16) - RP_FIRST_LEVEL_ENTRY] + index;
    own->doubts += RP_LEVEL_IS_IN_DOUBT(sum);
    if (!RP_LEVEL_IS_IN_DOUBT(sum))
        assert_int_equal(sum >> 24, computed_level(own, bits));
}

static void check_around_steps(curve *own, int white_bits) {
    for (int level = 1; level < 256; level++) {
        int below = 0, above = white_bits;
        while (below + 1 < above) {
            int middle = below + (above - below) / 2;
            *(computed_level(own, middle) < level ? &below : &above) = middle;
        }
        for (int bits = above - 100; bits < above + 100; bits++)
            check_sample(own, bits);
    }
}

static void the_table_gives_the_curves_own_levels(void **state) {
    (void)state;
    for (int round = 0; round < 40; round++) {
        static const double usual[] = {1, 255, 1023, 4095, 65535};
        rp_layout layout = MOSAIC;
        layout.white = round < RP_COUNT(usual) ? usual[round] : 0.37 * pow(1.7, round);
        planned made = {.result_type = RP_U8};
        assert_ok(plan_for(&made, "demosaic | gamma srgb", &layout, 1, 1), &made.error);
        const rp_pass *pass = made.plan->passes;
        const rp_step *steps = pass->chains->steps;
        assert_true(steps[2].has_levels);
        curve own = {(const void *)(pass->values + steps[1].offset),
                     (const void *)(pass->values + steps[2].offset), steps[1].mode, steps[2].mode, 0};
        int white_bits = rp_bits(rp_splat((float)layout.white))[0];
        for (int bits = white_bits - (16 << 23); bits < white_bits + (1 << 23); bits += 9973)
            check_sample(&own, bits);
        const int extremes[] = {0, white_bits, 0x7f800000, -1 - 0x007fffff};
        for (int i = 0; i < RP_COUNT(extremes); i++)
            check_sample(&own, extremes[i]);
        assert_in_range(own.doubts, 0, 14);
        /* Invalid samples land on black's entry, and a doubt about them could not be settled. */
        assert_false(RP_LEVEL_IS_IN_DOUBT(*(const unsigned *)(own.store + 1) + (RP_FIRST_LEVEL_ENTRY << 16)));
        check_around_steps(&own, white_bits);
        free_planned(&made);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(the_table_gives_the_curves_own_levels)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
