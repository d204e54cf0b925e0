/* What rp_compile makes of a GPU that NVRTC does not know, and of its cache. */
#include "cuda_nvrtc.h"

#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static int set_up(void **state) {
    setenv("RIGPIPE_CACHE_DIR", "cache", 1);
    return enter_scratch(state);
}

static const char TINY[] = "extern \"C\" __global__ void tiny(int *out) { *out = 1; }";

static void a_gpu_newer_than_nvrtc_gets_ptx_and_an_older_one_is_refused(void **state) {
    (void)state;
    rp_nvrtc nvrtc = need_nvrtc();
    rp_code code = compile(&nvrtc, TINY, 990);
    assert_contains(code.bytes, ".entry tiny");
    free(code.bytes);
    rp_error error;
    assert_int_equal(rp_check_architecture(&nvrtc, 20, &error), RP_ERROR_DEVICE);
    assert_contains(error.message, "sm_20");
}

static int refuse_to_compile(void *program, int option_count, const char *const *options) {
    (void)program, (void)option_count, (void)options;
    return 6;
}

static void the_cache_serves_only_whole_entries_for_the_same_key(void **state) {
    (void)state;
    rp_nvrtc nvrtc = need_nvrtc();
    rp_code first = compile(&nvrtc, TINY, 90), again;
    rp_nvrtc broken = nvrtc;
    broken.nvrtcCompileProgram = refuse_to_compile;
    rp_error error;
    assert_ok(rp_compile(&broken, TINY, 90, NULL, &again, &error), &error);
    assert_int_equal(again.size, first.size);
    assert_memory_equal(again.bytes, first.bytes, first.size);
    free(again.bytes);
    assert_int_equal(rp_compile(&broken, TINY, 87, NULL, &again, &error), RP_ERROR_DEVICE);

    glob_t entries;
    assert_int_equal(glob("cache/*", 0, NULL, &entries), 0);
    assert_int_equal(entries.gl_pathc, 1);
    for (int truncated = 0; truncated < 2; truncated++) {
        FILE *entry = fopen(entries.gl_pathv[0], "r+b");
        assert_non_null(entry);
        assert_true(truncated ? ftruncate(fileno(entry), 100) == 0 : fputc('x', entry) == 'x');
        fclose(entry);
        assert_int_equal(rp_compile(&broken, TINY, 90, NULL, &again, &error), RP_ERROR_DEVICE);
        free(compile(&nvrtc, TINY, 90).bytes);
    }
    globfree(&entries);
    free(first.bytes);
}

static void keep_note(void *user, int level, const char *message) {
    (void)level;
    rp_error_set(user, "%s", message);
}

static void an_unwritable_cache_is_only_a_note(void **state) {
    (void)state;
    rp_nvrtc nvrtc = need_nvrtc();
    write_bytes("cache", "", 0);
    rp_code code;
    rp_error error, note = {""};
    assert_ok(rp_compile(&nvrtc, TINY, 90, &(rp_log){keep_note, &note}, &code, &error), &error);
    assert_contains(note.message, "RIGPIPE_CACHE_DIR");
    free(code.bytes);
}

#define compile_test(function) cmocka_unit_test_setup_teardown(function, set_up, leave_scratch)

int main(void) {
    const struct CMUnitTest tests[] = {
        compile_test(a_gpu_newer_than_nvrtc_gets_ptx_and_an_older_one_is_refused),
        compile_test(the_cache_serves_only_whole_entries_for_the_same_key),
        compile_test(an_unwritable_cache_is_only_a_note),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
