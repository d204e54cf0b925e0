#include "core/system.h"
#include "support.h"

#include <stdatomic.h>

typedef struct pair {
    int outcomes[2];
    bool meet;
    atomic_int started;
} pair;

static int take_part(pair *both, int which, rp_error *error) {
    both->started++;
    for (double deadline = rp_now() + 20; both->meet && both->started < 2;)
        if (rp_now() > deadline)
            return rp_fail(error, RP_ERROR_IO, "alone");
    return both->outcomes[which] ? rp_fail(error, both->outcomes[which], "callback %d", which) : RP_OK;
}

static int first(void *user, rp_error *error) {
    return take_part(user, 0, error);
}

static int second(void *user, rp_error *error) {
    return take_part(user, 1, error);
}

static void the_first_failure_is_reported(void **state) {
    (void)state;
    for (int choice = 0; choice < 8; choice++) {
        bool first_fails = choice & 1, second_fails = choice & 2, at_once = choice & 4;
        pair both = {
            .outcomes = {first_fails ? RP_ERROR_DEVICE : RP_OK, second_fails ? RP_ERROR_DATA : RP_OK},
            at_once};
        rp_error error;
        int status = rp_do_both(first, second, &both, at_once, &error);
        assert_int_equal(status, both.outcomes[!first_fails]);
        assert_int_equal(both.started, first_fails && !at_once ? 1 : 2);
        if (status != RP_OK)
            assert_string_equal(error.message, first_fails ? "callback 0" : "callback 1");
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(the_first_failure_is_reported)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
