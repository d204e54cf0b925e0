#include "codecs/source.h"

#include "core/text.h"

char *rp_codec_source(const rp_device_codec *codec) {
    rp_text source = {0};
    rp_text_print(&source, "#include \"%s\"\n", codec->header);
    for (int i = 0; codec->kernels[i].name; i++) {
        const rp_codec_kernel *kernel = &codec->kernels[i];
        rp_text_print(&source,
                      "extern \"C\" __global__ void __launch_bounds__(%d)\n"
                      "rp_run_%s(const rp_codec_job *__restrict__ jobs) {\n"
                      "    __builtin_assume(blockDim.x == %d);\n"
                      "    const rp_codec_job *job = &jobs[blockIdx.y];\n"
                      /* Else the compiler must allow that they point to shared memory. */
                      "    __builtin_assume(__isGlobal(job->packet));\n"
                      "    __builtin_assume(__isGlobal(job->work));\n"
                      "    __builtin_assume(__isGlobal(job->pixels));\n"
                      "    if (blockIdx.x < job->blocks[%d])\n"
                      "        rp_%s(job, blockIdx.x);\n}\n",
                      kernel->threads, kernel->name, kernel->threads, i, kernel->name);
    }
    return rp_text_finish(&source);
}
