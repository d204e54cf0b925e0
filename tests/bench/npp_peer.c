/* The workloads of `rigpipe bench` as they are written with NPP: camera by camera, on one stream, in 16 bits.
 * The flat and the white balance are one fixed-point gain map, and NPP's demosaic is a simpler one than
 * Malvar's. Prints each workload's name and milliseconds per set. */
#include <cuda_runtime_api.h>
#include <math.h>
#include <npp.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { MOST_CAMERAS = 64, ROTATED_SETS = 3, GAIN_BITS = 12, BLUR_RADIUS = 12, BATCHES = 11 };

#define CHECK(call) check((call), #call)

static void check(int status, const char *call) {
    if (status != 0) {
        fprintf(stderr, "%s failed with %d\n", call, status);
        exit(1);
    }
}

typedef struct rig {
    int cameras;
    NppiSize size;
    Npp16u *frames[ROTATED_SETS][MOST_CAMERAS], *darks[MOST_CAMERAS], *gains[MOST_CAMERAS];
    void *results[ROTATED_SETS][MOST_CAMERAS];
    Npp16u *mosaic, *rgb; /* shared by the cameras, so that they stay in the cache where they fit */
    Npp8u *curve, *picture;
    Npp32f *source_x, *source_y; /* one lens's maps, for all cameras as in rigpipe's workload */
    int channels;                /* of the frames, for the filters */
    Npp32f *weights;             /* of blur 3 */
    NppStreamContext stream;
} rig;

static void *allocate(size_t bytes) {
    void *device;
    CHECK(cudaMalloc(&device, bytes));
    return device;
}

static void *upload(const void *host, size_t bytes) {
    void *device = allocate(bytes);
    CHECK(cudaMemcpy(device, host, bytes, cudaMemcpyHostToDevice));
    return device;
}

static Npp16u *noise(size_t count, int least, int mask) {
    static uint64_t seed;
    Npp16u *host = malloc(count * sizeof *host);
    CHECK(host == NULL);
    for (size_t i = 0; i < count; i++) {
        seed = seed * UINT64_C(6364136223846793005) + 1;
        host[i] = (Npp16u)(least + (int)(seed >> 40 & mask));
    }
    Npp16u *device = upload(host, count * sizeof *host);
    free(host);
    return device;
}

static Npp8u *srgb_curve(void) {
    static Npp8u curve[65536];
    for (int i = 0; i < 65536; i++) {
        double x = fmin(i / 4032.0, 1);
        curve[i] = (Npp8u)lrint(255 * (x <= 0.0031308 ? 12.92 * x : 1.055 * pow(x, 1 / 2.4) - 0.055));
    }
    return upload(curve, sizeof curve);
}

static Npp32f *gaussian_weights(void) {
    Npp32f weights[2 * BLUR_RADIUS + 1], total = 0;
    for (int i = -BLUR_RADIUS; i <= BLUR_RADIUS; i++)
        total += weights[BLUR_RADIUS + i] = expf((float)(i * i) / -18);
    for (int i = 0; i <= 2 * BLUR_RADIUS; i++)
        weights[i] /= total;
    return upload(weights, sizeof weights);
}

static NppStreamContext open_stream(void) {
    struct cudaDeviceProp gpu;
    CHECK(cudaGetDeviceProperties(&gpu, 0));
    NppStreamContext context = {.nMultiProcessorCount = gpu.multiProcessorCount,
                                .nMaxThreadsPerMultiProcessor = gpu.maxThreadsPerMultiProcessor,
                                .nMaxThreadsPerBlock = gpu.maxThreadsPerBlock,
                                .nSharedMemPerBlock = gpu.sharedMemPerBlock,
                                .nCudaDevAttrComputeCapabilityMajor = gpu.major,
                                .nCudaDevAttrComputeCapabilityMinor = gpu.minor,
                                .nStreamFlags = cudaStreamNonBlocking};
    CHECK(cudaStreamCreateWithFlags(&context.hStream, context.nStreamFlags));
    return context;
}

static void make_lens_maps(rig *made) {
    const double fx = 3200, fy = 3190, cx = 2050.5, cy = 1496.25, k1 = -0.26, k2 = 0.09, k3 = -0.01,
                 p1 = 0.001, p2 = -0.0005;
    size_t pixels = (size_t)made->size.width * made->size.height;
    Npp32f *host = malloc(2 * pixels * sizeof *host);
    CHECK(host == NULL);
    for (size_t i = 0; i < pixels; i++) {
        size_t column = i % made->size.width, row = i / made->size.width;
        double x = ((double)column - cx) / fx, y = ((double)row - cy) / fy, r2 = x * x + y * y;
        double scale = 1 + r2 * (k1 + r2 * (k2 + r2 * k3)) + 2 * (p2 * x + p1 * y);
        host[i] = (Npp32f)(fx * (x * scale + p2 * r2) + cx);
        host[pixels + i] = (Npp32f)(fy * (y * scale + p1 * r2) + cy);
    }
    made->source_x = upload(host, 2 * pixels * sizeof *host);
    made->source_y = made->source_x + pixels;
    free(host);
}

/* Its memory is held until the process ends. */
static void make_rig(rig *made, int cameras, int width, int height, int channels) {
    size_t pixels = (size_t)width * height;
    *made = (rig){.cameras = cameras,
                  .size = {width, height},
                  .mosaic = allocate(2 * pixels),
                  .rgb = allocate(6 * pixels),
                  .picture = allocate(3 * pixels),
                  .channels = channels,
                  .weights = gaussian_weights(),
                  .curve = srgb_curve(),
                  .stream = open_stream()};
    for (int camera = 0; camera < cameras; camera++) {
        made->darks[camera] = noise(pixels, 48, 31);
        made->gains[camera] = noise(pixels, 3584, 1023);
        for (int set = 0; set < ROTATED_SETS; set++) {
            made->frames[set][camera] = noise(pixels * channels, 0, 4095);
            made->results[set][camera] = allocate(3 * pixels * channels);
        }
    }
}

typedef void chain(const rig *on, int camera, const Npp16u *frame, void *result);

static void calibrate(const rig *on, int camera, const Npp16u *frame, void *result) {
    int pitch = 2 * on->size.width;
    CHECK(nppiSub_16u_C1RSfs_Ctx(on->darks[camera], pitch, frame, pitch, result, pitch, on->size, 0,
                                 on->stream));
    CHECK(nppiMul_16u_C1IRSfs_Ctx(on->gains[camera], pitch, result, pitch, on->size, GAIN_BITS, on->stream));
}

static NppiRect whole(NppiSize size) {
    return (NppiRect){0, 0, size.width, size.height};
}

static void develop(const rig *on, int camera, const Npp16u *frame, void *result) {
    static const Npp32f matrix[3][4] = {
        {1.6f, -0.4f, -0.2f, 0}, {-0.3f, 1.5f, -0.2f, 0}, {0, -0.5f, 1.5f, 0}};
    NppiSize size = on->size;
    int pitch = 2 * size.width;
    calibrate(on, camera, frame, on->mosaic);
    CHECK(nppiCFAToRGB_16u_C1C3R_Ctx(on->mosaic, pitch, size, whole(size), on->rgb, 3 * pitch,
                                     NPPI_BAYER_RGGB, NPPI_INTER_UNDEFINED, on->stream));
    CHECK(nppiColorTwist32f_16u_C3IR_Ctx(on->rgb, 3 * pitch, size, matrix, on->stream));
    CHECK(nppiLUTPalette_16u8u_C1R_Ctx(on->rgb, 3 * pitch, result, 3 * size.width,
                                       (NppiSize){3 * size.width, size.height}, on->curve, 16, on->stream));
}

static void undistort(const rig *on, int camera, const Npp16u *frame, void *result) {
    (void)camera;
    int width = on->size.width;
    CHECK(nppiRemap_16u_C1R_Ctx(frame, on->size, 2 * width, whole(on->size), on->source_x, 4 * width,
                                on->source_y, 4 * width, result, 2 * width, on->size, NPPI_INTER_LINEAR,
                                on->stream));
}

static void develop_undistort(const rig *on, int camera, const Npp16u *frame, void *result) {
    int width = on->size.width;
    develop(on, camera, frame, on->picture);
    CHECK(nppiRemap_8u_C3R_Ctx(on->picture, on->size, 3 * width, whole(on->size), on->source_x, 4 * width,
                               on->source_y, 4 * width, result, 3 * width, on->size, NPPI_INTER_LINEAR,
                               on->stream));
}

/* It counts no saturated samples. The result's buffer has ample room for NPP's scratch. */
static void stats(const rig *on, int camera, const Npp16u *frame, void *result) {
    (void)camera;
    Npp64f *moments = result;
    Npp16u *extremes = (Npp16u *)(moments + 2);
    Npp8u *scratch = (Npp8u *)result + 256;
    int pitch = 2 * on->size.width;
    CHECK(nppiMinMax_16u_C1R_Ctx(frame, pitch, on->size, extremes, extremes + 1, scratch, on->stream));
    CHECK(nppiMean_StdDev_16u_C1R_Ctx(frame, pitch, on->size, scratch, moments, moments + 1, on->stream));
}

#define FILTER(name, ...)                                                                                    \
    CHECK((on->channels == 1 ? name##_16u_C1R_Ctx : name##_16u_C3R_Ctx)(__VA_ARGS__, on->stream))

static int pitch_of(const rig *on, int width) {
    return 2 * on->channels * width;
}

static void blur(const rig *on, int camera, const Npp16u *frame, void *result) {
    (void)camera;
    int pitch = pitch_of(on, on->size.width);
    FILTER(nppiFilterGaussAdvancedBorder, frame, pitch, on->size, (NppiPoint){0}, result, pitch, on->size,
           2 * BLUR_RADIUS + 1, on->weights, NPP_BORDER_REPLICATE);
}

static void blur_by_sides(const rig *on, int camera, const Npp16u *frame, void *result) {
    (void)camera;
    int pitch = pitch_of(on, on->size.width);
    FILTER(nppiFilterRowBorder32f, frame, pitch, on->size, (NppiPoint){0}, on->rgb, pitch, on->size,
           on->weights, 2 * BLUR_RADIUS + 1, BLUR_RADIUS, NPP_BORDER_REPLICATE);
    FILTER(nppiFilterColumnBorder32f, on->rgb, pitch, on->size, (NppiPoint){0}, result, pitch, on->size,
           on->weights, 2 * BLUR_RADIUS + 1, BLUR_RADIUS, NPP_BORDER_REPLICATE);
}

/* The spare images have ample room for NPP's scratch. */
static void sharpen(const rig *on, int camera, const Npp16u *frame, void *result) {
    (void)camera;
    int pitch = pitch_of(on, on->size.width);
    FILTER(nppiFilterUnsharpBorder, frame, pitch, (NppiPoint){0}, result, pitch, on->size, 4, 1, 0.5f, 0,
           NPP_BORDER_REPLICATE, on->picture);
}

/* It leaves out the edges. */
static void median(const rig *on, int camera, const Npp16u *frame, void *result) {
    (void)camera;
    int pitch = pitch_of(on, on->size.width);
    FILTER(nppiFilterMedian, frame, pitch, result, pitch, (NppiSize){on->size.width - 2, on->size.height - 2},
           (NppiSize){3, 3}, (NppiPoint){0}, (Npp8u *)on->rgb);
}

static void shrink(const rig *on, int camera, const Npp16u *frame, void *result) {
    (void)camera;
    const NppiSize size = {1920, 1080};
    FILTER(nppiResize, frame, pitch_of(on, on->size.width), on->size, whole(on->size), result,
           pitch_of(on, size.width), size, whole(size), NPPI_INTER_SUPER);
}

/* A quarter turn would take a flip too. */
static void transpose(const rig *on, int camera, const Npp16u *frame, void *result) {
    (void)camera;
    FILTER(nppiTranspose, frame, pitch_of(on, on->size.width), result, pitch_of(on, on->size.height),
           on->size);
}

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

static int compare_times(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static double time_batch(const rig *on, chain *process, int calls) {
    static int turn;
    double start = now();
    for (int call = 0; call < calls; call++, turn = (turn + 1) % ROTATED_SETS)
        for (int camera = 0; camera < on->cameras; camera++)
            process(on, camera, on->frames[turn][camera], on->results[turn][camera]);
    CHECK(cudaDeviceSynchronize());
    return (now() - start) / calls;
}

/* As `rigpipe bench` does it: batches of about 20 ms, and fewer of them for slow work. */
static double milliseconds_of(const rig *on, chain *process) {
    time_batch(on, process, 1);
    double guess = time_batch(on, process, 1), times[BATCHES];
    int batches = guess > 0.1 ? 3 : BATCHES;
    for (int batch = 0; batch < batches; batch++)
        times[batch] = time_batch(on, process, 1 + (int)(0.02 / guess));
    qsort(times, batches, sizeof *times, compare_times);
    return 1e3 * times[batches / 2];
}

static void time_workload(const char *name, const rig *on, chain *process) {
    printf("%s %.4f\n", name, milliseconds_of(on, process));
}

static void time_filters(const char *kind, const rig *on) {
    printf("blur-%s %.4f\n", kind, fmin(milliseconds_of(on, blur), milliseconds_of(on, blur_by_sides)));
    printf("sharpen-%s %.4f\n", kind, milliseconds_of(on, sharpen));
    printf("median-%s %.4f\n", kind, milliseconds_of(on, median));
    printf("resize-%s %.4f\n", kind, milliseconds_of(on, shrink));
    printf("rotate-%s %.4f\n", kind, milliseconds_of(on, transpose));
}

int main(void) {
    static rig large, small, colour;
    const NppLibraryVersion *version = nppGetLibVersion();
    setvbuf(stdout, NULL, _IOLBF, 0);
    printf("# NPP %d.%d.%d\n", version->major, version->minor, version->build);
    make_rig(&large, 8, 4096, 3000, 1);
    make_rig(&small, 64, 640, 512, 1);
    time_workload("calibrate-large", &large, calibrate);
    time_workload("develop-large", &large, develop);
    time_workload("calibrate-small", &small, calibrate);
    time_workload("develop-small", &small, develop);
    make_lens_maps(&large);
    time_workload("undistort-large", &large, undistort);
    time_workload("develop-undistort-large", &large, develop_undistort);
    time_workload("stats-large", &large, stats);
    time_filters("mono", &large);
    make_rig(&colour, 8, 4096, 3000, 3);
    time_filters("rgb", &colour);
    return 0;
}
