/* The JPEG jobs of codec_jobs.py with nvJPEG, for the codec alone: from pinned memory to RGB on the device,
 * and from there back to a file's bytes. Tries the card's JPEG engines in several batches and
 * threads, or its cores if it has none, and prints the best milliseconds per set.
 *
 * usage: nvjpeg_peer FILE... */
#include <cuda_runtime_api.h>
#include <math.h>
#include <nvjpeg.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { CAMERAS = 8, FRAMES = 32, MOST_THREADS = 16, ROUNDS = 3, QUALITY = 95 };

#define CHECK(call) check((call), #call)

static void check(int status, const char *call) {
    if (status != 0) {
        fprintf(stderr, "%s failed with %d\n", call, status);
        exit(1);
    }
}

/* The frames that are in flight, which the threads share out. */
static struct {
    const unsigned char *files[FRAMES];
    size_t sizes[FRAMES];
    nvjpegImage_t images[FRAMES];
    int width, height;
} frames;

typedef struct worker {
    pthread_t thread;
    nvjpegHandle_t library;
    nvjpegJpegState_t decoder;
    nvjpegEncoderState_t encoder;
    nvjpegEncoderParams_t settings;
    cudaStream_t stream;
    unsigned char *encoded;
    int first, count, batch, rounds; /* the batch is 0 for the cores, which take frames singly */
    bool encodes;
    int status; /* of the decoder, which may refuse a way that asks too much of it */
} worker;

static size_t image_bytes(void) {
    return (size_t)3 * frames.width * frames.height;
}

static void read_frame(int index, const char *path, nvjpegHandle_t library) {
    FILE *file = fopen(path, "rb");
    CHECK(!file || fseek(file, 0, SEEK_END));
    size_t size = frames.sizes[index] = ftell(file);
    void *bytes, *pixels;
    CHECK(cudaMallocHost(&bytes, size));
    rewind(file);
    CHECK(fread(bytes, 1, size, file) != size || fclose(file));
    frames.files[index] = bytes;
    int components, widths[NVJPEG_MAX_COMPONENT], heights[NVJPEG_MAX_COMPONENT];
    nvjpegChromaSubsampling_t sampling;
    CHECK(nvjpegGetImageInfo(library, bytes, size, &components, &sampling, widths, heights));
    frames.width = *widths, frames.height = *heights;
    CHECK(cudaMalloc(&pixels, image_bytes()));
    frames.images[index] = (nvjpegImage_t){{pixels}, {(size_t)3 * frames.width}};
}

static void encode(const worker *self, int index) {
    size_t size = image_bytes();
    CHECK(nvjpegEncodeImage(self->library, self->encoder, self->settings, &frames.images[index],
                            NVJPEG_INPUT_RGBI, frames.width, frames.height, self->stream));
    CHECK(nvjpegEncodeRetrieveBitstream(self->library, self->encoder, self->encoded, &size, self->stream));
}

static int decode(const worker *self, int first) {
    if (self->batch)
        return nvjpegDecodeBatched(self->library, self->decoder, frames.files + first, frames.sizes + first,
                                   frames.images + first, self->stream);
    return nvjpegDecode(self->library, self->decoder, frames.files[first], frames.sizes[first],
                        NVJPEG_OUTPUT_RGBI, &frames.images[first], self->stream);
}

static void *work(void *argument) {
    worker *self = argument;
    CHECK(cudaSetDevice(0)); /* a new thread has no context yet */
    const int step = self->batch ? self->batch : 1;
    for (int done = 0; done < self->rounds * self->count; done += step) {
        const int first = self->first + done % self->count;
        if ((self->status = decode(self, first)))
            break;
        for (int i = first; self->encodes && i < first + step; i++)
            encode(self, i);
        CHECK(cudaStreamSynchronize(self->stream));
    }
    return NULL;
}

static void open_worker(worker *self) {
    CHECK(cudaStreamCreateWithFlags(&self->stream, cudaStreamNonBlocking));
    CHECK(nvjpegJpegStateCreate(self->library, &self->decoder));
    if (self->batch)
        CHECK(
            nvjpegDecodeBatchedInitialize(self->library, self->decoder, self->batch, 1, NVJPEG_OUTPUT_RGBI));
    CHECK(nvjpegEncoderStateCreate(self->library, &self->encoder, self->stream));
    CHECK(nvjpegEncoderParamsCreate(self->library, &self->settings, self->stream));
    CHECK(nvjpegEncoderParamsSetQuality(self->settings, QUALITY, self->stream));
    CHECK(nvjpegEncoderParamsSetSamplingFactors(self->settings, NVJPEG_CSS_444, self->stream));
    CHECK(cudaMallocHost((void **)&self->encoded, image_bytes()));
}

static void close_worker(const worker *self) {
    CHECK(cudaFreeHost(self->encoded));
    CHECK(nvjpegEncoderParamsDestroy(self->settings));
    CHECK(nvjpegEncoderStateDestroy(self->encoder));
    CHECK(nvjpegJpegStateDestroy(self->decoder));
    CHECK(cudaStreamDestroy(self->stream));
}

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

static double ms_per_set(worker *workers, int threads, bool encodes, int rounds) {
    double start = now();
    for (worker *each = workers; each < workers + threads; each++) {
        each->encodes = encodes, each->rounds = rounds;
        CHECK(pthread_create(&each->thread, NULL, work, each));
    }
    int status = 0;
    for (int i = 0; i < threads; i++) {
        CHECK(pthread_join(workers[i].thread, NULL));
        status = status ? status : workers[i].status;
    }
    if (status)
        fprintf(stderr, "nvJPEG's decoder failed with %d\n", status);
    return status ? INFINITY : 1e3 * (now() - start) * CAMERAS / (rounds * FRAMES);
}

/* On the JPEG engines, or with a batch of 0 on the cores. `best` holds the times without and with encoding.
 * False if the card cannot do it. */
static bool try_way(int threads, int batch, double best[2]) {
    nvjpegHandle_t library;
    if (nvjpegCreateEx(batch ? NVJPEG_BACKEND_HARDWARE : NVJPEG_BACKEND_GPU_HYBRID, NULL, NULL, 0, &library))
        return false;
    worker workers[MOST_THREADS];
    for (int i = 0; i < threads; i++) {
        workers[i] = (worker){
            .library = library, .first = i * FRAMES / threads, .count = FRAMES / threads, .batch = batch};
        open_worker(&workers[i]);
    }
    const bool works = isfinite(ms_per_set(workers, threads, true, 1)); /* it allocates as it goes */
    double ms[2] = {INFINITY, INFINITY};
    for (int encodes = 0; works && encodes < 2; encodes++) {
        ms[encodes] = ms_per_set(workers, threads, encodes, ROUNDS);
        best[encodes] = fmin(best[encodes], ms[encodes]);
    }
    fprintf(stderr, "nvJPEG, %d threads, batches of %d: %.1f ms, and %.1f with encoding\n", threads, batch,
            ms[0], ms[1]);
    for (int i = 0; i < threads; i++)
        close_worker(&workers[i]);
    CHECK(nvjpegDestroy(library));
    return works;
}

int main(int count, char **arguments) {
    CHECK(count < 2);
    nvjpegHandle_t library;
    CHECK(nvjpegCreateSimple(&library));
    for (int i = 0; i < FRAMES; i++)
        read_frame(i, arguments[1 + i % (count - 1)], library);
    double best[2] = {INFINITY, INFINITY};
    static const int on_engines[][2] = {{1, 8}, {2, 8}, {8, 1}}; /* threads, and the batch of each */
    bool has_engines = false;
    for (size_t i = 0; i < sizeof on_engines / sizeof *on_engines; i++)
        has_engines |= try_way(on_engines[i][0], on_engines[i][1], best);
    if (!has_engines)
        try_way(MOST_THREADS, 0, best);
    printf("# nvJPEG %d.%d, %s JPEG engines\n", NVJPEG_VER_MAJOR, NVJPEG_VER_MINOR,
           has_engines ? "with" : "WITHOUT");
    printf("jpeg-stats %.1f\njpeg-jpeg %.1f\n", best[0], best[1]);
    return 0;
}
