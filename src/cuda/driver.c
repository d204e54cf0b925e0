#include "cuda/driver.h"

#include "core/text.h"
#include "cuda/nvrtc.h"

#include <dlfcn.h>
#include <pthread.h>
#include <string.h>

static const char *likely_cause(int result) {
    switch (result) {
    case RP_CUDA_ERROR_OUT_OF_MEMORY:
        return "memory is short; close other programs on the GPU, or set --memory lower";
    case RP_CUDA_ERROR_STUB_LIBRARY:
        return "the libcuda that was found is the Toolkit's stub; take it off LD_LIBRARY_PATH";
    case RP_CUDA_ERROR_DEVICE_UNAVAILABLE:
        return "another program has the GPU to itself; choose another with --device";
    case RP_CUDA_ERROR_NO_DEVICE:
        return "the driver sees no GPU; check nvidia-smi and CUDA_VISIBLE_DEVICES";
    case RP_CUDA_ERROR_INVALID_IMAGE:
    case RP_CUDA_ERROR_NO_BINARY_FOR_GPU:
    case RP_CUDA_ERROR_UNSUPPORTED_PTX_VERSION:
        return "NVRTC is newer than the driver; update the driver, or point RIGPIPE_NVRTC at an older NVRTC";
    case RP_CUDA_ERROR_ECC_UNCORRECTABLE:
        return "the GPU's memory is faulty";
    case RP_CUDA_ERROR_ILLEGAL_ADDRESS:
    case RP_CUDA_ERROR_MISALIGNED_ADDRESS:
        return "a kernel used a wrong address; --backend cpu avoids it, and compute-sanitizer finds it";
    case RP_CUDA_ERROR_LAUNCH_TIMEOUT:
        return "the display's watchdog stopped a kernel; use a GPU that drives no display";
    case RP_CUDA_ERROR_SYSTEM_DRIVER_MISMATCH:
        return "the driver's library and kernel module differ; reboot after updating the driver";
    default:
        return "see whether nvidia-smi reports a fault, or use --backend cpu";
    }
}

const char *rp_describe_crash(int result) {
    switch (result) {
    case RP_CUDA_ERROR_ILLEGAL_ADDRESS:
    case RP_CUDA_ERROR_INVALID_ADDRESS_SPACE:
        return "made an illegal memory access";
    case RP_CUDA_ERROR_MISALIGNED_ADDRESS:
        return "made a misaligned memory access";
    case RP_CUDA_ERROR_ASSERT:
        return "failed an assertion";
    case RP_CUDA_ERROR_HARDWARE_STACK_ERROR:
    case RP_CUDA_ERROR_ILLEGAL_INSTRUCTION:
    case RP_CUDA_ERROR_INVALID_PC:
    case RP_CUDA_ERROR_LAUNCH_FAILED:
        return "trapped or crashed";
    default:
        return NULL;
    }
}

int rp_driver_check(const rp_driver *driver, int result, const char *call, rp_error *error) {
    if (!result)
        return RP_OK;
    const char *name = NULL;
    driver->cuGetErrorName(result, &name);
    rp_error_set(error, "%s failed with %s (%d): %s", call, name ? name : "an error", result,
                 likely_cause(result));
    if (result == RP_CUDA_ERROR_UNSUPPORTED_PTX_VERSION) {
        int major = driver->version / 1000, minor = driver->version % 1000 / 10;
        rp_error_append(error, ". This driver takes up to %d.%d, which `pip install '%s<%d.%d'` gives", major,
                        minor, rp_nvrtc_package(major), major, minor + 1);
        return RP_ERROR_UNSUPPORTED;
    }
    if (strcmp(call, "cuLaunchKernel") == 0 &&
        (result == RP_CUDA_ERROR_INVALID_VALUE || result == RP_CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES))
        return RP_ERROR_INVALID;
    return result == RP_CUDA_ERROR_OUT_OF_MEMORY ? RP_ERROR_MEMORY : RP_ERROR_DEVICE;
}

static int start(rp_driver *driver, rp_error *error) {
    void *library = dlopen("libcuda.so.1", RTLD_NOW | RTLD_LOCAL);
    if (!library)
        return rp_fail(error, RP_ERROR_DEVICE, "no NVIDIA driver is installed (libcuda.so.1 was not found)");
#define LOAD(name, suffix, parameters)                                                                       \
    if (!(*(void **)&driver->name = dlsym(library, #name suffix)))                                           \
        return rp_fail(error, RP_ERROR_DEVICE, "the NVIDIA driver lacks " #name "; update it");
    RP_DRIVER_CALLS(LOAD)
    LOAD(cuEventElapsedTime, "", ())
    *(void **)&driver->cuCtxRecordEvent = dlsym(library, "cuCtxRecordEvent");
    RP_TRY(RP_CU(driver, error, cuInit, 0));
    RP_TRY(RP_CU(driver, error, cuDriverGetVersion, &driver->version));
    RP_TRY(RP_CU(driver, error, cuDeviceGetCount, &driver->device_count));
    return rp_driver_check(driver, driver->device_count ? 0 : RP_CUDA_ERROR_NO_DEVICE, "cuDeviceGetCount",
                           error);
}

static struct {
    rp_driver driver;
    int status;
    rp_error error;
} loaded;

static void start_once(void) {
    loaded.status = start(&loaded.driver, &loaded.error);
}

int rp_driver_load(const rp_driver **driver, rp_error *error) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, start_once);
    *driver = &loaded.driver;
    if (loaded.status != RP_OK)
        *error = loaded.error;
    return loaded.status;
}

int rp_driver_describe(const rp_driver *driver, int ordinal, rp_gpu *gpu, rp_error *error) {
    if (ordinal >= driver->device_count)
        return rp_fail(error, RP_ERROR_INVALID, "--device %d: there %s only %d GPU%s, counted from 0",
                       ordinal, driver->device_count == 1 ? "is" : "are", driver->device_count,
                       rp_plural(driver->device_count));
    int major = 0, minor = 0;
    RP_TRY(RP_CU(driver, error, cuDeviceGet, &gpu->device, ordinal));
    RP_TRY(RP_CU(driver, error, cuDeviceGetName, gpu->name, sizeof gpu->name, gpu->device));
    RP_TRY(RP_CU(driver, error, cuDeviceTotalMem, &gpu->memory, gpu->device));
    const struct {
        int *value, attribute;
    } facts[] = {{&major, RP_CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR},
                 {&minor, RP_CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR},
                 {&gpu->integrated, RP_CU_DEVICE_ATTRIBUTE_INTEGRATED},
                 {&gpu->multiprocessors, RP_CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT},
                 {&gpu->kilohertz, RP_CU_DEVICE_ATTRIBUTE_CLOCK_RATE},
                 {&gpu->shared_bytes, RP_CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN}};
    for (int i = 0; i < RP_COUNT(facts); i++)
        RP_TRY(RP_CU(driver, error, cuDeviceGetAttribute, facts[i].value, facts[i].attribute, gpu->device));
    gpu->architecture = 10 * major + minor;
    return RP_OK;
}
