#include "capture/stream/pipe.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

enum { LONGEST_WAIT_MS = 100, PIPE_BYTES = 1 << 20 };

static int fail_to_read(rp_error *error) {
    return rp_fail(error, RP_ERROR_IO, "cannot read: %s", strerror(errno));
}

int rp_pipe_open(rp_pipe *pipe, const char *path, rp_error *error) {
    /* A named pipe would block here until it has a writer. */
    pipe->descriptor =
        path ? open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC) : fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 3);
    if (pipe->descriptor < 0)
        return fail_to_read(error);
    if (isatty(pipe->descriptor))
        return rp_fail(
            error, RP_ERROR_INVALID,
            "it is a terminal; pipe frames into it, as in `ffmpeg -i VIDEO -f yuv4mpegpipe - | rigpipe "
            "run -`");
    /* Only for speed: the writer and we then take fewer turns. */
    fcntl(pipe->descriptor, F_SETPIPE_SZ, PIPE_BYTES);
    return RP_OK;
}

void rp_pipe_close(rp_pipe *pipe) {
    if (pipe->descriptor >= 0)
        close(pipe->descriptor);
    pipe->descriptor = -1;
}

static int read_more(rp_pipe *pipe, uint8_t *bytes, size_t size, size_t *filled, rp_error *error) {
    int ready =
        poll(&(struct pollfd){pipe->descriptor, POLLIN, 0}, 1, pipe->is_patient ? -1 : LONGEST_WAIT_MS);
    if (ready < 0 && errno == EINTR && pipe->is_patient)
        return rp_fail(error, RP_ERROR_INCOMPLETE, "interrupted while waiting for the first frame");
    if (ready <= 0)
        return !ready || errno == EINTR ? RP_AGAIN : fail_to_read(error);
    ssize_t got = read(pipe->descriptor, bytes + *filled, size - *filled);
    if (got < 0)
        return errno == EAGAIN || errno == EINTR ? RP_OK : fail_to_read(error);
    *filled += got;
    return got ? RP_OK : RP_END;
}

static void drop(rp_pipe *pipe, size_t count) {
    pipe->count -= count;
    memmove(pipe->ahead, pipe->ahead + count, pipe->count);
}

int rp_pipe_peek(rp_pipe *pipe, size_t count, rp_error *error) {
    while (pipe->count < count)
        RP_TRY(read_more(pipe, pipe->ahead, sizeof pipe->ahead, &pipe->count, error));
    return RP_OK;
}

int rp_pipe_take_line(rp_pipe *pipe, char line[RP_LONGEST_PIPE_LINE], rp_error *error) {
    const uint8_t *end;
    while (!(end = memchr(pipe->ahead, '\n', pipe->count)) && pipe->count < sizeof pipe->ahead)
        RP_TRY(rp_pipe_peek(pipe, pipe->count + 1, error));
    size_t length = end ? end - pipe->ahead : 0;
    memcpy(line, pipe->ahead, length);
    line[length] = '\0';
    drop(pipe, length + 1);
    return RP_OK;
}

int rp_pipe_take(rp_pipe *pipe, uint8_t *bytes, size_t size, size_t *filled, rp_error *error) {
    size_t ready = MIN(pipe->count, size - *filled);
    memcpy(bytes + *filled, pipe->ahead, ready);
    *filled += ready;
    drop(pipe, ready);
    while (*filled < size)
        RP_TRY(read_more(pipe, bytes, size, filled, error));
    return RP_OK;
}
