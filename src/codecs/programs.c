#include "codecs/programs.h"

#include "codecs/source.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static int load(rp_backend *backend, rp_codec_program *program, rp_error *error) {
    const rp_stream_ops *ops = backend->ops->streams;
    char *source = rp_codec_source(program->codec);
    int status = source ? ops->load(backend, source, &program->module, error) : rp_fail_memory(error);
    free(source);
    for (int i = 0; status == RP_OK && program->codec->kernels[i].name; i++) {
        char name[128];
        snprintf(name, sizeof name, "rp_run_%s", program->codec->kernels[i].name);
        status = ops->find_kernel(backend, program->module, name, &program->kernels[i], error);
    }
    return status;
}

static rp_codec_program *find_or_add(rp_codec_programs *programs, const rp_device_codec *codec) {
    pthread_mutex_lock(&programs->lock);
    rp_codec_program *program = programs->first;
    /* A module has its own copy of each codec. */
    while (program && strcmp(program->codec->header, codec->header) != 0)
        program = program->next;
    if (!program && (program = malloc(sizeof *program))) {
        *program = (rp_codec_program){programs->first, codec, .lock = PTHREAD_MUTEX_INITIALIZER};
        programs->first = program;
    }
    pthread_mutex_unlock(&programs->lock);
    return program;
}

const rp_codec_program *rp_find_codec_program(rp_codec_programs *programs, const rp_device_codec *codec) {
    rp_codec_program *program = find_or_add(programs, codec);
    if (!program)
        return NULL;
    pthread_mutex_lock(&program->lock);
    if (!program->is_tried) {
        rp_error error;
        program->is_tried = true;
        program->is_ready = load(programs->backend, program, &error) == RP_OK;
        if (!program->is_ready)
            rp_log_write(programs->log, RP_WARNING, "the CPU does the work of %s: %s", codec->header,
                         error.message);
    }
    pthread_mutex_unlock(&program->lock);
    return program->is_ready ? program : NULL;
}

void rp_codec_programs_release(rp_codec_programs *programs) {
    for (rp_codec_program *program = programs->first, *next; program; program = next) {
        next = program->next;
        if (program->module)
            programs->backend->ops->streams->unload(programs->backend, program->module);
        free(program);
    }
    programs->first = NULL;
}
