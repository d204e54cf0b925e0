/* Which files a pipeline reads: --resume watches them, and no output may replace them. */
#include "sinks/stage_files.h"
#include "support.h"

#include <stdlib.h>
#include <string.h>

static int note(void *paths, const char *path, rp_error *error) {
    (void)error;
    rp_text_print(paths, "%s ", path);
    return RP_OK;
}

static void assert_reads(const char *pipeline, const char *expected) {
    const char *names[] = {"a", "b"};
    rp_script *script;
    rp_error error;
    assert_ok(rp_script_parse(pipeline, &script, &error), &error);
    rp_text paths = {0};
    assert_ok(
        rp_visit_stage_files(script, &(rp_capture){.names = names, .camera_count = 2}, note, &paths, &error),
        &error);
    assert_string_equal(paths.data, expected);
    free(paths.data);
    rp_script_free(script);
}

static void write_text(const char *path, const char *text) {
    write_bytes(path, text, strlen(text));
}

static void each_camera_has_its_own_files(void **state) {
    (void)state;
    assert_reads("dark {cam}.tif | save out | lut c.txt value@b={cam}.txt | stats s.csv",
                 "combined.tif a.tif b.tif c.txt b.txt ");
}

static void a_kernel_brings_its_headers_and_theirs_once_each(void **state) {
    (void)state;
    write_text("cuda/k.cu", "#include <stdint.h>\n#include \"parts/a.h\"\n  # include\t\"gone.h\"\n#include");
    write_text("cuda/parts/a.h", "#pragma once\r\n#include\"../b.h\"\r\n");
    write_text("cuda/b.h", "#include \"parts/a.h\"\n#include \"k.cu\"\n");
    assert_reads("kernel cuda/k.cu", "cuda/k.cu cuda/parts/a.h cuda/parts/../b.h cuda/gone.h ");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        scratch_test(each_camera_has_its_own_files),
        scratch_test(a_kernel_brings_its_headers_and_theirs_once_each),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
