#include "formats/text/config.h"
#include "formats_text.h"

#include <unistd.h>

static int record(void *user, const char *key, const char *value, rp_error *error) {
    if (strcmp(key, "unknown") == 0)
        return rp_fail(error, RP_ERROR_INVALID, "no such option");
    rp_text_print(user, "%s <%s> ", key, value);
    return RP_OK;
}

static void assert_settings(const char *path, const char *expected) {
    need_yaml();
    rp_text calls = {0};
    rp_error error;
    assert_ok(rp_config_read(path, record, &calls, &error), &error);
    char *text = rp_text_finish(&calls);
    assert_string_equal(text, expected);
    free(text);
}

static void refuse(const char *path, const char *complaint) {
    need_yaml();
    rp_text calls = {0};
    rp_error error;
    int status = rp_config_read(path, record, &calls, &error);
    free(calls.data);
    assert_complaint(status, &error, complaint);
}

static void values_come_as_typed(void **state) {
    (void)state;
    static const char *const cases[][2] = {
        {"# nothing\n", ""},
        {"no_fuse: Yes\n--strict: off\noutput: 'no'\nbits:012",
         "no-fuse <true> strict <false> output <no> bits <012> "},
        {"inputs: [a, no]\nbits:\n\t- 12\n\t- ir: 14\ncontrol: {auto: off}",
         "inputs <a> inputs <no> bits <12> bits <ir=14> control <auto=off> "},
        {"pipeline:\n- wb 2,1,1\n- dark {cam}.tif", "pipeline <wb 2,1,1\ndark {cam}.tif> "},
        {"pipeline: |\n  expr \"v # 2\"\n  gain 2 # more", "pipeline <expr \"v # 2\"\ngain 2 # more> "},
        {"output: {cam}_it's.png # caf\xe9\ninputs:\n  - {cam}/caf\xc3\xa9",
         "output <{cam}_it's.png> inputs <{cam}/caf\xc3\xa9> "},
        {"output: {set}.png", "output <{set}.png> "},
        {"hold: &slow [a]\nother: *slow", "hold <a> other <a> "},
    };
    for (int i = 0; i < RP_COUNT(cases); i++)
        assert_settings(text_file(cases[i][0]), cases[i][1]);
    write_literal("wide", "\xff\xfe"
                          "a\0:\0 \0\xe9\0\x3d\xd8\x00\xde\r\0\n\0");
    assert_settings("wide", "a <\xc3\xa9\xf0\x9f\x98\x80> ");
}

static void mistakes_are_located(void **state) {
    (void)state;
    static const bad_text cases[] = {
        {"bits: 8\nunknown: 1", "line 2: no such option"},
        {"unknown:\n\n- a: 1", "line 3: no such option"},
        {"no-fuse: yes\nno_fuse: no", "line 2: no_fuse: this option is already on line 1"},
        {"bits: {a: 1, a: 2}", "already on line 1"},
        {"output:", "line 1: output: there is no value"},
        {"inputs: [{cam}/a]", "single quotes"},
        {"inputs: [{cam}]", "quote text"},
        {"inputs: *.png", "single quotes"},
        {"pipeline:\n- gain: 2", "line 2: pipeline: write each stage"},
        {"bits: 8\noutput: caf\xe9.png", "line 2: invalid"},
        {"just words", "there are no keys"},
    };
    for (int i = 0; i < RP_COUNT(cases); i++)
        refuse(text_file(cases[i].text), cases[i].complaint);
}

static void limits_hold(void **state) {
    (void)state;
    char brackets[40001] = {0};
    refuse(text_file(memset(brackets, '[', sizeof brackets - 1)), "limit of 64 levels");
    memset(brackets + 64, ']', 64);
    brackets[128] = '\0';
    refuse(text_file(brackets), "there are no keys");

    rp_text doubling = {0};
    rp_text_print(&doubling, "a0: &a0 x\n");
    for (int i = 0; i < 40; i++)
        rp_text_print(&doubling, "a%d: &a%d [*a%d, *a%d]\n", i + 1, i + 1, i, i);
    text_file(doubling.data);
    free(doubling.data);
    refuse("file", "aliases expand beyond the limit");

    assert_int_equal(truncate("file", (64 << 20) + 1), 0);
    refuse("file", "limit of 64 MiB");
    assert_int_equal(unlink("file"), 0);
    refuse("file", "No such file");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        scratch_test(values_come_as_typed),
        scratch_test(mistakes_are_located),
        scratch_test(limits_hold),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
