/* The bound on the kernel cache. */
#include "cuda/cache.h"
#include "support.h"

#include <fcntl.h>
#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

enum { FIFTH = RP_CACHE_BYTES / 5 - 1000, DAY = 24 * 3600 };

static int set_up(void **state) {
    setenv("RIGPIPE_CACHE_DIR", "cache", 1);
    return enter_scratch(state);
}

/* An entry's code is its key. */
static bool store(const char *key) {
    rp_error error;
    return rp_cache_store(key, &(rp_code){(char *)key, strlen(key) + 1}, &error) == RP_OK;
}

static bool holds(const char *key) {
    rp_code code = {0};
    bool found = rp_cache_find(key, &code) && strcmp(code.bytes, key) == 0;
    free(code.bytes);
    return found;
}

static bool date(const char *path, time_t day) {
    const struct timespec times[] = {{.tv_sec = day * DAY}, {.tv_sec = day * DAY}};
    return utimensat(AT_FDCWD, path, times, 0) == 0;
}

/* A file that is all hole, and so costs nothing. Pruning may take it before it is finished. */
static bool make_file(const char *path, off_t size, time_t day) {
    int file = open(path, O_WRONLY | O_CREAT, 0666);
    bool grown = ftruncate(file, size) == 0;
    return close(file) == 0 && grown && date(path, day);
}

static const char *entry(int number) {
    static char path[64];
    snprintf(path, sizeof path, "cache/%016x.kernel", number);
    return path;
}

static bool exists(const char *path) {
    return access(path, F_OK) == 0;
}

static void the_entries_unused_for_longest_go_first(void **state) {
    (void)state;
    assert_true(store("used again") && store("forgotten"));
    glob_t stored;
    assert_int_equal(glob("cache/*", 0, NULL, &stored), 0);
    assert_true(date(stored.gl_pathv[0], 1) && date(stored.gl_pathv[1], 1));
    globfree(&stored);
    static const int days[] = {7, 3, 9, 4, 6, 8, 5};
    for (int i = 0; i < RP_COUNT(days); i++)
        assert_true(make_file(entry(i), FIFTH, days[i]));

    assert_true(holds("used again") && store("new"));
    for (int i = 0; i < RP_COUNT(days); i++)
        assert_int_equal(exists(entry(i)), days[i] >= 5);
    assert_true(holds("new") && holds("used again") && !holds("forgotten"));
}

static void a_new_entry_counts_and_outlasts_those_from_a_fast_clock(void **state) {
    (void)state;
    assert_int_equal(mkdir("cache", 0777), 0);
    assert_true(make_file(entry(0), RP_CACHE_BYTES, 40000));
    assert_true(store("new") && holds("new") && !exists(entry(0)));
}

static void other_files_are_neither_counted_nor_removed(void **state) {
    (void)state;
    static const char *const others[] = {"cache/linux.kernel", "cache/0123456789abcdef.kernel.bak",
                                         "cache/0123456789abcdef0.kernel", "cache/0123456789abcdef"};
    assert_true(store("first") && make_file(entry(0), FIFTH, 1));
    for (int i = 0; i < RP_COUNT(others); i++)
        assert_true(make_file(others[i], RP_CACHE_BYTES, 2));
    assert_int_equal(symlink("linux.kernel", entry(1)), 0);
    assert_true(store("second") && exists(entry(0)) && exists(entry(1)));
    for (int i = 0; i < RP_COUNT(others); i++)
        assert_true(exists(others[i]));
}

/* Each round overfills the cache with old entries, so that all the runs prune at once. */
static bool use_the_cache(int run) {
    bool well = true;
    for (int round = 0; well && round < 100; round++) {
        char key[32];
        snprintf(key, sizeof key, "kernel %d", round % 7);
        make_file(entry(1000 * run + round), FIFTH, 1);
        well = store(key) && holds(key);
    }
    return well;
}

static void parallel_runs_prune_without_harming_each_other(void **state) {
    (void)state;
    enum { RUNS = 4 };
    for (int run = 0; run < RUNS; run++)
        if (fork() == 0)
            _exit(!use_the_cache(run));
    for (int run = 0, status; run < RUNS; run++)
        assert_true(wait(&status) > 0 && status == 0);
    int left = 0;
    for (int i = 0; i < 1000 * RUNS; i++)
        left += exists(entry(i));
    assert_in_range(left, 1, 5);
}

#define cache_test(function) cmocka_unit_test_setup_teardown(function, set_up, leave_scratch)

int main(void) {
    const struct CMUnitTest tests[] = {
        cache_test(the_entries_unused_for_longest_go_first),
        cache_test(a_new_entry_counts_and_outlasts_those_from_a_fast_clock),
        cache_test(other_files_are_neither_counted_nor_removed),
        cache_test(parallel_runs_prune_without_harming_each_other),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
