/* Users' kernels as far as the compiler takes them, which needs no GPU. */
#include "cuda/user_code.h"
#include "cuda_nvrtc.h"
#include "plan_rig.h"

#include <stdlib.h>
#include <string.h>

#define HEAD "__global__ void rp_kernel(unsigned short **in, unsigned short **out, const rp_launch *launch)"
#define FLOAT_HEAD "__global__ void rp_kernel(float **in, float **out, const rp_launch *launch)"
#define CHILD "__global__ void child() {}\n"
#define ODD_PATH "my \\ kernels/caf\xc3\xa9 */.cu"

static rp_error message;
static rp_code code, guards;

static int free_code(void **state) {
    free(code.bytes);
    free(guards.bytes);
    code.bytes = guards.bytes = NULL;
    return state ? leave_scratch(state) : 0;
}

static int compile_kernel(const char *text, const char *options) {
    rp_nvrtc nvrtc = need_nvrtc();
    free_code(NULL);
    write_bytes(ODD_PATH, text, strlen(text));
    char pipeline[256];
    snprintf(pipeline, sizeof pipeline, "kernel \"" ODD_PATH "\" %s", options);
    planned made = {0};
    assert_ok(plan_for(&made, pipeline, &(rp_layout)MONO, 1, 2), &made.error);
    const rp_pass *pass = made.plan->passes;
    while (!pass->user_source)
        pass++;
    char *source = rp_user_source(pass);
    int status = rp_compile_user_kernel(&nvrtc, pass, source, 87, NULL, &code, &guards, &message);
    free(source);
    free_planned(&made);
    return status;
}

static void assert_refused(const char *text, const char *options, const char *part) {
    assert_int_equal(compile_kernel(text, options), RP_ERROR_INVALID);
    assert_contains(message.message, ODD_PATH);
    assert_contains(message.message, part);
}

static void kernels_compile_as_people_write_them(void **state) {
    (void)state;
    static const char *const kernels[][2] = {
        {HEAD "{}", ""},
        {"\xef\xbb\xbf#include <rigpipe/kernel.cuh>\r\nextern \"C\" " HEAD "\r\n{} // no new line", ""},
        {"#include <stdint.h>\n#include <cuda_runtime.h>\n#include <math.h>\n"
         "__global__ void rp_kernel(uint16_t **__restrict__ in, uint16_t **out, const rp_launch *) {}",
         ""},
        {"#include \"beside.h\"\n" HEAD "{ out[0][0] = BESIDE; }", ""},
        {FLOAT_HEAD "{ rp_row(out[0], launch->info[0], 0)[0] = 1; }", "type=f32"},
        {HEAD "{ rp_append(launch, 0, {1, 2.5, 3}); static_assert(sizeof(rp_record) == 24); }",
         "columns=a:i32,b:f64,c:u32"},
        {"struct own { short a[3]; };\n" HEAD
         "{ rp_list_append(rp_list_begin<own>(launch->scratch, 99), own{}); }",
         ""},
    };
    write_bytes("my \\ kernels/caf\xc3\xa9 */beside.h", "#define BESIDE 1\n", 17);
    for (int i = 0; i < RP_COUNT(kernels); i++) {
        assert_ok(compile_kernel(kernels[i][0], kernels[i][1]), &message);
        assert_memory_equal(code.bytes, "\177ELF", 4);
    }
}

static void an_error_shows_the_users_file_and_line(void **state) {
    (void)state;
    assert_refused("\n" HEAD "{\nmistake;\n}", "columns=x:i32", ODD_PATH "(3)");
    assert_contains(message.message, "mistake");
}

static void another_signature_is_never_launched(void **state) {
    (void)state;
    assert_refused(FLOAT_HEAD "{}", "", "add type=f32");
    assert_refused("extern \"C\" " FLOAT_HEAD "{}", "", "add type=f32");
    assert_refused(HEAD "{}", "type=f32", "(float **in");
    assert_refused("__global__ void rp_kernel(unsigned short **in) {}", "", "const rp_launch *");
    assert_refused(CHILD, "", "must define");
}

static void children_and_malloc_need_dynamic(void **state) {
    (void)state;
    assert_refused(CHILD HEAD "{ child<<<1, 1>>>(); }", "", "dynamic=1");
    assert_refused(HEAD "{ out[0] = new unsigned short[9]; }", "", "dynamic=1");
}

static void parameters_for_one_camera_must_be_read(void **state) {
    (void)state;
    assert_refused(HEAD "{ out[0][0] = launch->params[0]; } // ->camera_params", "params@a=1", "params@CAM");
    static const char header[] = "#define OWN launch->camera_params[0]\n";
    write_bytes("my \\ kernels/caf\xc3\xa9 */beside.h", header, sizeof header - 1);
    assert_ok(compile_kernel("#include \"beside.h\"\n" HEAD "{ out[0][0] = OWN[0]; }", "params@a=1"),
              &message);
}

#define code_test(function) cmocka_unit_test_setup_teardown(function, enter_scratch, free_code)

int main(void) {
    const struct CMUnitTest tests[] = {
        code_test(kernels_compile_as_people_write_them), code_test(an_error_shows_the_users_file_and_line),
        code_test(another_signature_is_never_launched),  code_test(parameters_for_one_camera_must_be_read),
        code_test(children_and_malloc_need_dynamic),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
