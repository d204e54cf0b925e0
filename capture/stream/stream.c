#include "capture/stream/stream.h"

#include "capture/camera.h"
#include "capture/stream/pipe.h"
#include "core/system.h"
#include "formats/image/foreign.h"
#include "formats/image/headerless.h"
#include "formats/image/y4m.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define STANDARD_INPUT "/dev/stdin"

/* Holds a frame's bytes from `next` until `load`. */
typedef struct frame_buffer {
    struct frame_buffer *next;
    int64_t number; /* IDLE if it holds none */
    uint8_t *bytes;
} frame_buffer;
enum { IDLE = -1 };

typedef struct stream {
    rp_capture base;
    const char *label; /* for messages */
    rp_pipe pipe;
    bool is_y4m;
    rp_y4m y4m;
    rp_headerless headerless;
    rp_layout layout; /* as stored */
    size_t frame_bytes;
    int64_t limit; /* by --frames */

    int64_t frames_read, next_set;
    frame_buffer *filling; /* NULL between frames */
    size_t filled;
    bool has_ended;
    rp_error failure; /* of the frame that ended it, which has no buffer */

    pthread_mutex_t lock;
    frame_buffer *buffers;
} stream;

static const char *path_of(const char *input) {
    const char *name_end = input + strcspn(input, "=/");
    return *name_end == '=' && access(input, F_OK) != 0 ? name_end + 1 : input;
}

static bool is_standard_input(const char *path) {
    return strcmp(path, "-") == 0 || strcmp(path, STANDARD_INPUT) == 0;
}

bool rp_is_stream(const char *input) {
    const char *path = path_of(input);
    struct stat file;
    return is_standard_input(path) || (stat(path, &file) == 0 && S_ISFIFO(file.st_mode));
}

static frame_buffer *find_buffer(stream *self, int64_t number) {
    pthread_mutex_lock(&self->lock);
    frame_buffer *buffer = self->buffers;
    while (buffer && buffer->number != number)
        buffer = buffer->next;
    pthread_mutex_unlock(&self->lock);
    return buffer;
}

static void number_buffer(stream *self, frame_buffer *buffer, int64_t number) {
    pthread_mutex_lock(&self->lock);
    buffer->number = number;
    pthread_mutex_unlock(&self->lock);
}

static int take_buffer(stream *self, rp_error *error) {
    self->filled = 0;
    if ((self->filling = find_buffer(self, IDLE)))
        return RP_OK;
    frame_buffer *buffer = malloc(sizeof *buffer);
    uint8_t *bytes = buffer ? rp_allocate_samples(self->frame_bytes) : NULL;
    if (!bytes) {
        free(buffer);
        return rp_fail_memory(error);
    }
    pthread_mutex_lock(&self->lock);
    *buffer = (frame_buffer){self->buffers, IDLE, bytes};
    self->filling = self->buffers = buffer;
    pthread_mutex_unlock(&self->lock);
    return RP_OK;
}

static int pass_marker(stream *self, rp_error *error) {
    char line[RP_LONGEST_PIPE_LINE];
    int status = RP_AGAIN;
    while (status == RP_AGAIN) {
        RP_TRY(rp_pipe_take_line(&self->pipe, line, error));
        status = rp_y4m_read_marker(&self->y4m, line, error);
    }
    return status;
}

static int fill_buffer(stream *self, rp_error *error) {
    if (!self->filling) {
        RP_TRY(self->is_y4m ? pass_marker(self, error) : rp_pipe_peek(&self->pipe, 1, error));
        RP_TRY(take_buffer(self, error));
    }
    return rp_pipe_take(&self->pipe, self->filling->bytes, self->frame_bytes, &self->filled, error);
}

/* A frame that is cut short or damaged counts as read, and is the last. */
static int read_frame(stream *self, rp_error *error) {
    if (self->has_ended || self->frames_read == self->limit)
        return RP_END;
    int status = fill_buffer(self, error);
    if (status == RP_END && (self->filling || self->pipe.count))
        status = rp_fail(error, RP_ERROR_DATA, "it ends after %zu of %zu bytes; its writer stopped early%s",
                         self->filling ? self->filled : 0, self->frame_bytes,
                         self->is_y4m ? "" : ", or --size, --pixel-format or --stride is wrong");
    if (status == RP_OK) {
        number_buffer(self, self->filling, self->frames_read);
        self->filling = NULL;
    } else if (status == RP_ERROR_DATA || status == RP_ERROR_UNSUPPORTED) {
        self->failure = *error;
        self->has_ended = true;
    } else {
        return status;
    }
    self->frames_read++;
    return RP_OK;
}

static int name_failure(const stream *self, int status, rp_error *error) {
    if (status < 0)
        rp_error_prepend(error, "%s: ", self->label);
    return status;
}

void rp_stream_name_frame(int64_t number, rp_frame_ref *ref) {
    snprintf(ref->key, sizeof ref->key, "%" PRId64, number);
    memcpy(ref->name, ref->key, sizeof ref->name);
}

static int next_set(rp_capture *source, rp_frame_ref *refs, rp_error *error) {
    stream *self = (stream *)source;
    if (self->next_set == self->frames_read)
        RP_TRY(name_failure(self, read_frame(self, error), error));
    *refs = (rp_frame_ref){.present = true, .index = self->next_set++};
    rp_stream_name_frame(refs->index, refs);
    return RP_OK;
}

static void rewind_to_first_set(rp_capture *source) {
    ((stream *)source)->next_set = 0;
}

static void unpack_as_stored(const stream *self, const uint8_t *bytes, const rp_image *into) {
    if (self->is_y4m)
        rp_y4m_unpack(&self->y4m, bytes, into);
    else
        rp_unpack_headerless(&self->headerless, bytes, into);
}

static int unpack(const stream *self, const uint8_t *bytes, const rp_frame_target *target, rp_error *error) {
    const rp_camera *camera = self->base.cameras;
    rp_image image;
    RP_TRY(rp_reserve_frame(target, 0, camera->layout, camera->packet, &image, error));
    unpack_as_stored(self, bytes, &image);
    rp_shift_right(&image, camera->options.shift);
    return RP_OK;
}

static int load(rp_capture *source, int camera, const rp_frame_ref *ref, const rp_frame_target *target,
                rp_error *error) {
    (void)camera;
    stream *self = (stream *)source;
    frame_buffer *buffer = find_buffer(self, ref->index);
    int status = buffer ? unpack(self, buffer->bytes, target, error)
                        : rp_fail(error, RP_ERROR_DATA, "%s", self->failure.message);
    if (buffer && ref->index > 0) /* the first is kept for a rewind */
        number_buffer(self, buffer, IDLE);
    if (status != RP_OK)
        rp_error_prepend(error, "%s: frame %" PRId64 ": ", self->label, ref->index);
    return status;
}

static void close_stream(rp_capture *source) {
    stream *self = (stream *)source;
    for (frame_buffer *buffer = self->buffers, *next; buffer; buffer = next) {
        next = buffer->next;
        free(buffer->bytes);
        free(buffer);
    }
    rp_pipe_close(&self->pipe);
    pthread_mutex_destroy(&self->lock);
}

/* NULL if the bytes are of no kind of file that we know. */
static const char *kind_of_content(const uint8_t *start, size_t size) {
    const rp_foreign_kind *foreign = rp_foreign_kind_of_content(start, size);
    const rp_format *format = rp_format_of_content(start, size);
    return foreign ? foreign->name : format ? format->name : NULL;
}

/* Samples may begin like a short signature by chance, so with --size only a longer one counts. */
static int refuse_files(const rp_pipe *pipe, bool has_size, rp_error *error) {
    enum { SHORT_SIGNATURE = 3, JPEG_LABEL = 6 };
    const char *kind = kind_of_content(pipe->ahead, pipe->count);
    char label[5] = "";
    memcpy(label, pipe->ahead + JPEG_LABEL, 4);
    bool is_doubtful = pipe->count >= SHORT_SIGNATURE && kind_of_content(pipe->ahead, SHORT_SIGNATURE) &&
                       rp_choice_index("JFIF|Exif|Lavc|AVI1", label) < 0;
    if (!kind || (has_size && is_doubtful))
        return RP_OK;
    return rp_fail(
        error, RP_ERROR_UNSUPPORTED,
        "it holds a file (%s), and only Y4M and headerless frames can be piped; give the file by its "
        "name, or convert it with `ffmpeg -i FILE -f yuv4mpegpipe -`",
        kind);
}

static int describe_headerless(stream *self, rp_camera *camera, rp_error *error) {
    const rp_camera_options *options = &camera->options;
    RP_TRY(refuse_files(&self->pipe, options->width, error));
    if (!options->width)
        return rp_fail(
            error, RP_ERROR_INVALID,
            "this is not Y4M; headerless frames need --size WxH, and --pixel-format unless it is u16le; "
            "pipe other video through `ffmpeg -i - -f yuv4mpegpipe -`");
    RP_TRY(rp_describe_headerless(options, options->pixel_format ? options->pixel_format : "u16le",
                                  &self->headerless, error));
    self->layout = self->headerless.layout;
    self->frame_bytes = self->headerless.frame_bytes;
    camera->stored_bits = self->headerless.stored_bits;
    camera->packet = rp_packet_of(camera, self->headerless.packet);
    return RP_OK;
}

static int describe_y4m(stream *self, rp_camera *camera, rp_error *error) {
    char line[RP_LONGEST_PIPE_LINE];
    int status = rp_pipe_take_line(&self->pipe, line, error);
    RP_TRY(status == RP_END ? rp_fail(error, RP_ERROR_DATA, "it ends within its Y4M header") : status);
    RP_TRY(rp_y4m_read_header(line, &self->y4m, error));
    self->layout = self->y4m.layout;
    self->frame_bytes = self->y4m.frame_bytes;
    camera->stored_bits = self->y4m.bits;
    camera->packet = rp_packet_of(camera, rp_y4m_packet(&self->y4m));
    camera->rate = self->y4m.rate;
    camera->stated_white = self->layout.white_source == RP_WHITE_OF_CONTAINER ? 0 : self->layout.white;
    return RP_OK;
}

static int examine_first_frame(stream *self, rp_camera *camera, rp_error *error) {
    const frame_buffer *first = find_buffer(self, 0);
    if (!first || !camera->options.shift || self->layout.type != RP_U16)
        return RP_OK;
    rp_image image;
    RP_TRY(rp_image_allocate_unset(&image, &self->layout, error));
    unpack_as_stored(self, first->bytes, &image);
    rp_examine_low_bits(camera, &image);
    rp_image_free(&image);
    return RP_OK;
}

static int begin_reading(stream *self, const char *path, rp_error *error) {
    enum { SIGNATURE_BYTES = 32 };
    rp_camera *camera = self->base.cameras;
    RP_TRY(rp_pipe_open(&self->pipe, path, error));
    int status = rp_pipe_peek(&self->pipe, SIGNATURE_BYTES, error);
    if (status < 0)
        return status;
    if (self->pipe.count) {
        self->is_y4m = memcmp(self->pipe.ahead, RP_Y4M_SIGNATURE, strlen(RP_Y4M_SIGNATURE)) == 0;
        RP_TRY((self->is_y4m ? describe_y4m : describe_headerless)(self, camera, error));
        status = read_frame(self, error);
    }
    if (status == RP_END)
        return rp_fail(error, RP_ERROR_DATA, "it ended without a frame; check the program that writes to it");
    RP_TRY(status);
    RP_TRY(examine_first_frame(self, camera, error));
    camera->layout = self->layout;
    return rp_apply_camera_options(camera, &camera->layout, error);
}

int rp_stream_open(const rp_capture_request *request, rp_capture **source, rp_error *error) {
    static const rp_capture_ops ops = {
        .next = next_set, .rewind = rewind_to_first_set, .load = load, .close = close_stream};
    const rp_options *options = request->options;
    const char *input = request->inputs[0], *path = path_of(input);
    bool is_standard = is_standard_input(path);
    stream *self = calloc(1, sizeof *self);
    if (!self)
        return rp_fail_memory(error);
    /* It has a first set, but may end before any other number that --frames gives. */
    self->base = (rp_capture){.ops = &ops,
                              .set_count = options->frames == 1 ? 1 : -1,
                              .stream = is_standard ? STANDARD_INPUT : path};
    self->label = is_standard ? "standard input" : path;
    self->limit = options->frames ? options->frames : INT64_MAX;
    self->pipe.descriptor = -1;
    pthread_mutex_init(&self->lock, NULL);
    *source = &self->base;

    char name[RP_NAME_SIZE + 1] = "cam0";
    if (path != input)
        snprintf(name, sizeof name, "%.*s", (int)(path - 1 - input), input);
    RP_TRY(rp_check_camera_name(name, self->label, error));
    RP_TRY(rp_capture_add_camera(*source, name, options, error));
    RP_TRY(rp_capture_check_options(*source, options, error));
    self->base.cameras->frame_count = self->base.set_count;
    self->pipe.is_patient = true;
    int status = begin_reading(self, is_standard ? NULL : path, error);
    self->pipe.is_patient = false;
    const rp_camera_options *own = &self->base.cameras->options;
    if (self->is_y4m && (own->width || own->pixel_format || own->stride))
        rp_log_write(request->log, RP_WARNING,
                     "%s is Y4M, so --size, --pixel-format and --stride change nothing", self->label);
    return name_failure(self, status, error);
}
