/* Holds our own declarations of the driver against the Toolkit's, where there is one. */
#include "cuda/driver.h"
#include "support.h"

#ifndef CUDA_HEADER
#define CUDA_HEADER "/usr/local/cuda/include/cuda.h"
#endif

#if __has_include(CUDA_HEADER)
#include CUDA_HEADER

#define TEXT_OF(name) #name

static void declarations_match_the_toolkit(void **state) {
    (void)state;
#define CHECK_CONSTANT(name, value) assert_int_equal(name, value);
    RP_DRIVER_CONSTANTS(CHECK_CONSTANT)
    /* cuda.h renames a call to the version of it that is current. */
#define CHECK_SYMBOL(name, suffix, parameters)                                                               \
    _Static_assert(sizeof &(name), "it is declared");                                                        \
    assert_string_equal(TEXT_OF(name), #name suffix);
    RP_DRIVER_CALLS(CHECK_SYMBOL)
    assert_int_equal(sizeof(CUdeviceptr), sizeof(void *));
}
#else
static void declarations_match_the_toolkit(void **state) {
    (void)state;
    skip();
}
#endif

static int name_error(int result, const char **name) {
    *name = result == RP_CUDA_ERROR_OUT_OF_MEMORY ? "CUDA_ERROR_OUT_OF_MEMORY" : NULL;
    return 0;
}

static void a_failure_names_the_call_and_the_cause(void **state) {
    (void)state;
    rp_driver driver;
    driver.cuGetErrorName = name_error;
    rp_error error;
    assert_int_equal(rp_driver_check(&driver, 2, "cuMemAlloc", &error), RP_ERROR_MEMORY);
    assert_contains(error.message, "cuMemAlloc failed with CUDA_ERROR_OUT_OF_MEMORY");
    assert_contains(error.message, "--memory");
    assert_int_equal(rp_driver_check(&driver, 12345, "cuInit", &error), RP_ERROR_DEVICE);
    assert_contains(error.message, "12345");
}

static void ptx_that_is_too_new_names_the_drivers_own_compiler(void **state) {
    (void)state;
    rp_driver driver = {.cuGetErrorName = name_error, .version = 12020};
    rp_error error;
    assert_int_equal(rp_driver_check(&driver, 222, "cuLinkAddData", &error), RP_ERROR_UNSUPPORTED);
    assert_contains(error.message, "up to 12.2, which `pip install 'nvidia-cuda-nvrtc-cu12<12.3'`");
    driver.version = 13000;
    rp_driver_check(&driver, 222, "cuLinkAddData", &error);
    assert_contains(error.message, "'nvidia-cuda-nvrtc<13.1'");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(declarations_match_the_toolkit),
        cmocka_unit_test(ptx_that_is_too_new_names_the_drivers_own_compiler),
        cmocka_unit_test(a_failure_names_the_call_and_the_cause),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
