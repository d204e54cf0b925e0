#include "formats/image/codec.h"

#ifdef RP_HAVE_TIFF
#include "formats/image/tiff/file.h"

#include <errno.h>
#include <pthread.h>
#include <string.h>
#include <unistd.h>

static tmsize_t transfer(rp_tiff_file *file, char *bytes, tmsize_t size, bool writing) {
    tmsize_t done = 0;
    while (done < size) {
        ssize_t moved = writing ? pwrite(file->descriptor, bytes + done, size - done, (off_t)file->position)
                                : pread(file->descriptor, bytes + done, size - done,
                                        (off_t)(file->position + file->shift));
        if (moved < 0 && errno == EINTR)
            continue;
        if (moved <= 0) {
            if (moved == 0 || file->position > INT64_MAX)
                file->hit_end = true;
            else if (!file->system_error)
                file->system_error = errno;
            break;
        }
        done += moved;
        file->position += moved;
    }
    return done;
}

static tmsize_t read_bytes(thandle_t file, void *bytes, tmsize_t size) {
    return transfer(file, bytes, size, false);
}

static tmsize_t write_bytes(thandle_t file, void *bytes, tmsize_t size) {
    return transfer(file, bytes, size, true);
}

static toff_t measure(thandle_t handle) {
    const rp_tiff_file *file = handle;
    struct stat status;
    return fstat(file->descriptor, &status) == 0 ? status.st_size : 0;
}

static toff_t seek(thandle_t handle, toff_t offset, int origin) {
    rp_tiff_file *file = handle;
    file->position = offset + (origin == SEEK_END ? measure(file) : origin == SEEK_CUR ? file->position : 0);
    return file->position;
}

static int leave_open(thandle_t file) {
    (void)file;
    return 0;
}

static void note_error(rp_tiff_file *file, const char *format, va_list arguments) {
    if (!file->problem[0])
        vsnprintf(file->problem, sizeof file->problem, format, arguments);
}

static void note_warning(rp_tiff_file *file, const char *format, va_list arguments) {
    file->warnings++;
    vsnprintf(file->warning, sizeof file->warning, format, arguments);
}

static _Thread_local rp_tiff_file *listener;

/* Without the functions to map a file, libtiff never does: a file that shrank would raise SIGBUS. */
#define CLIENT(file) (file), read_bytes, write_bytes, seek, leave_open, measure, NULL, NULL

#if TIFFLIB_VERSION >= 20221213 /* 4.5 */

static int on_error(TIFF *tiff, void *file, const char *module, const char *format, va_list arguments) {
    (void)tiff, (void)module;
    note_error(file, format, arguments);
    return 1;
}

static int on_warning(TIFF *tiff, void *file, const char *module, const char *format, va_list arguments) {
    (void)tiff, (void)module;
    note_warning(file, format, arguments);
    return 1;
}

static TIFF *open_silently(rp_tiff_file *file, const char *mode) {
    TIFFOpenOptions *options = TIFFOpenOptionsAlloc();
    if (!options) {
        file->system_error = ENOMEM;
        return NULL;
    }
    TIFFOpenOptionsSetErrorHandlerExtR(options, on_error, file);
    TIFFOpenOptionsSetWarningHandlerExtR(options, on_warning, file);
    TIFF *tiff = TIFFClientOpenExt("TIFF", mode, CLIENT(file), options);
    TIFFOpenOptionsFree(options);
    return tiff;
}

#else /* Handlers are process-wide, so messages about other files go to the earlier handlers. */

static TIFFErrorHandler displaced_on_error, displaced_on_warning;

static void on_error(const char *module, const char *format, va_list arguments) {
    if (listener)
        note_error(listener, format, arguments);
    else if (displaced_on_error)
        displaced_on_error(module, format, arguments);
}

static void on_warning(const char *module, const char *format, va_list arguments) {
    if (listener)
        note_warning(listener, format, arguments);
    else if (displaced_on_warning)
        displaced_on_warning(module, format, arguments);
}

static void install_handlers(void) {
    displaced_on_error = TIFFSetErrorHandler(on_error);
    displaced_on_warning = TIFFSetWarningHandler(on_warning);
}

static TIFF *open_silently(rp_tiff_file *file, const char *mode) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, install_handlers);
    return TIFFClientOpen("TIFF", mode, CLIENT(file));
}

#endif

void rp_tiff_listen(rp_tiff_file *file) {
    listener = file;
    if (file) {
        file->system_error = 0;
        file->hit_end = false;
        file->warnings = 0;
        file->problem[0] = '\0';
    }
}

bool rp_tiff_open(rp_tiff_file *file, int descriptor, const char *mode) {
    *file = (rp_tiff_file){.descriptor = descriptor};
    listener = file;
    file->tiff = open_silently(file, mode);
    return file->tiff;
}

void rp_tiff_close(rp_tiff_file *file) {
    listener = file;
    if (file->tiff)
        TIFFClose(file->tiff);
    listener = NULL;
}

int rp_tiff_fail_read(const rp_tiff_file *file, rp_error *error) {
    if (file->system_error || file->hit_end)
        return rp_fail_read(file->system_error, error);
    return rp_fail(error, RP_ERROR_DATA, "damaged TIFF: %s",
                   file->problem[0] ? file->problem : "it holds less than its header promises");
}

#endif
