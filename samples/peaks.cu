// Our own kernel on rigpipe's table, on our own stream. Prints each camera's peak: peaks samples/shots
#include <rigpipe/kernel.cuh>
#include <rigpipe/rigpipe.h>
#include <stdlib.h>

// A block for each camera.
__global__ void find_peaks(unsigned short **frames, const rp_frame_info *infos, unsigned *peaks) {
    const rp_frame_info info = infos[blockIdx.x];
    unsigned peak = 0;
    for (int y = 0; info.present && y < info.height; y++)
        for (int x = threadIdx.x; x < info.width * info.channels; x += blockDim.x)
            peak = max(peak, (unsigned)rp_row(frames[blockIdx.x], info, y)[x]);
    atomicMax(&peaks[blockIdx.x], peak);
}

static rp_context *context;

static int check(int status) {
    if (status < 0)
        fprintf(stderr, "%s\n", rp_context_error(context)), exit(1);
    return status;
}

static void check(cudaError_t error) {
    if (error)
        fprintf(stderr, "%s\n", cudaGetErrorString(error)), exit(1);
}

int main(int argc, char **argv) {
    if (!(context = rp_context_new()))
        return 1;
    rp_source *source;
    rp_pipeline *pipeline;
    check(rp_context_set(context, "backend", "cuda"));
    check(rp_context_set(context, "depth", "16"));
    check(rp_source_open(context, argv + 1, argc - 1, &source));
    check(rp_pipeline_open(context, "gain 2", &pipeline));

    static unsigned peaks[1024];
    unsigned *device_peaks;
    cudaStream_t stream;
    check(cudaMalloc(&device_peaks, sizeof peaks));
    check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));

    for (rp_set *raw, *set; check(rp_source_read(source, -1, &raw)) == RP_OK;) {
        // The stream orders the passes before our kernel, so the host waits only for the peaks.
        rp_table table;
        check(rp_pipeline_submit(pipeline, raw, stream, &set));
        check(rp_set_table(set, RP_U16, RP_IN_DEVICE, &table));
        check(cudaMemsetAsync(device_peaks, 0, sizeof peaks, stream));
        find_peaks<<<rp_set_camera_count(set), 256, 0, stream>>>(table.frames, table.info, device_peaks);
        check(cudaGetLastError());
        check(cudaMemcpyAsync(peaks, device_peaks, sizeof peaks, cudaMemcpyDeviceToHost, stream));
        check(cudaStreamSynchronize(stream));

        rp_view view = {sizeof view};
        for (int camera = 0; rp_set_view(set, camera, &view) == RP_OK; camera++)
            printf("%s %u\n", view.camera, peaks[camera]);
        rp_set_release(set);
        rp_set_release(raw);
    }
    check(cudaStreamDestroy(stream));
    check(cudaFree(device_peaks));
    rp_pipeline_close(pipeline);
    rp_source_close(source);
    rp_context_free(context);
}
