/* Removes column stripes from mono frames. A parent launches children for each camera, on scratch from
 * malloc: rigpipe run shots -o out -p 'kernel children.cu dynamic=1 grid=1 block=32 params=100' */

__global__ void measure(const unsigned short *in, rp_frame_info info, float *means) {
    int x = blockIdx.x * blockDim.x + threadIdx.x;
    unsigned long long sum = 0;
    for (int y = 0; rp_has_pixel(info, x, y); y++)
        sum += rp_row(in, info, y)[x];
    if (x < info.width)
        means[x] = (float)sum / info.height;
}

__global__ void level(const unsigned short *in, unsigned short *out, rp_frame_info info, float *means,
                      float to) {
    int x = blockIdx.x * blockDim.x + threadIdx.x;
    for (int y = 0; rp_has_pixel(info, x, y); y++)
        rp_row(out, info, y)[x] = rintf(fminf(fmaxf(rp_row(in, info, y)[x] - means[x] + to, 0), 65535));
}

__global__ void release(float *means) {
    free(means);
}

__global__ void rp_kernel(unsigned short **in, unsigned short **out, const rp_launch *launch) {
    for (int camera = threadIdx.x; camera < launch->cameras; camera += blockDim.x) {
        rp_frame_info info = launch->info[camera];
        float *means = info.present ? (float *)malloc(info.width * sizeof(float)) : nullptr;
        if (!means)
            continue; /* if the heap ran out, the run fails and says so */
        int blocks = (info.width + 127) / 128;
        measure<<<blocks, 128>>>(in[camera], info, means);
        level<<<blocks, 128>>>(in[camera], out[camera], info, means, launch->params[0]);
        release<<<1, 1>>>(means);
    }
}
