/* A stand-in for the kernel behind rp_v4l2_calls, with what vivid lacks. Tests hand it each frame's bytes. */
#ifndef RP_TESTS_CAPTURE_DRIVER_H
#define RP_TESTS_CAPTURE_DRIVER_H

#include "capture/v4l2/device.h"
#include "core/system.h"
#include "support.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <unistd.h>

enum { FAKE_CAMERAS = 3, FAKE_BUFFERS = 8, FAKE_BYTES = 4096, FAKE_DESCRIPTORS = 1024 };

typedef struct fake_camera {
    /* What it is. All formats have the one size, but for MJPG, which alone also has `large_width`. */
    int node, port; /* the node is -1 while it is unplugged */
    uint32_t formats[6], width, height, large_width, stride, frame_bytes, colorspace;
    bool takes_user_pointers, refuses_our_memory;
    int start_error;
    const char *driver, *bus;
    uint32_t capabilities, buffer_limit;
    /* A real driver's ways. It sees each request first, and gives the errno, or -1 to leave it to us. */
    int (*intercept)(struct fake_camera *camera, unsigned long request, void *argument);

    struct v4l2_pix_format format;
    uint32_t memory, sequence;
    bool streaming;
    int signal; /* an eventfd that counts the filled buffers */
    uint8_t own[FAKE_BUFFERS][FAKE_BYTES];
    struct v4l2_buffer queue[FAKE_BUFFERS]; /* the filled ones first */
    int queued, filled, opened, mapped;
} fake_camera;

static struct {
    pthread_mutex_t lock;
    fake_camera cameras[FAKE_CAMERAS], *by_descriptor[FAKE_DESCRIPTORS];
} fake = {.lock = PTHREAD_MUTEX_INITIALIZER};

static inline int leave_driver(int number, int result) {
    pthread_mutex_unlock(&fake.lock);
    errno = number;
    return number ? -1 : result;
}

static inline int fake_open(const char *path) {
    pthread_mutex_lock(&fake.lock);
    for (fake_camera *camera = fake.cameras; camera < fake.cameras + FAKE_CAMERAS; camera++) {
        if (camera->width && camera->node == strtol(path + strlen("/dev/video"), NULL, 10)) {
            int descriptor = fcntl(camera->signal, F_DUPFD_CLOEXEC, 0);
            fake.by_descriptor[descriptor] = camera;
            camera->opened++;
            return leave_driver(0, descriptor);
        }
    }
    return leave_driver(ENOENT, 0);
}

static inline int fake_close(int descriptor) {
    pthread_mutex_lock(&fake.lock);
    fake.by_descriptor[descriptor]->opened--;
    return leave_driver(0, close(descriptor));
}

static inline void *fake_map(int descriptor, size_t length, uint32_t offset) {
    (void)length;
    pthread_mutex_lock(&fake.lock);
    fake_camera *camera = fake.by_descriptor[descriptor];
    camera->mapped++;
    pthread_mutex_unlock(&fake.lock);
    return camera->own[offset];
}

static inline int fake_unmap(void *address, size_t length) {
    (void)length;
    pthread_mutex_lock(&fake.lock);
    fake.cameras[((char *)address - (char *)fake.cameras) / sizeof(fake_camera)].mapped--;
    return leave_driver(0, 0);
}

static inline void set_format(fake_camera *camera, struct v4l2_pix_format *asked) {
    uint32_t code = camera->formats[0];
    for (const uint32_t *offer = camera->formats; *offer; offer++)
        code = *offer == asked->pixelformat ? *offer : code;
    bool large = code == V4L2_PIX_FMT_MJPEG && asked->width == camera->large_width && asked->width;
    *asked = camera->format =
        (struct v4l2_pix_format){.width = large ? camera->large_width : camera->width,
                                 .height = camera->height,
                                 .pixelformat = code,
                                 .bytesperline = camera->stride,
                                 .sizeimage = camera->frame_bytes ? camera->frame_bytes : FAKE_BYTES,
                                 .colorspace = camera->colorspace};
}

static inline void stop_streaming(fake_camera *camera) {
    camera->streaming = false;
    camera->queued = camera->filled = 0;
    for (eventfd_t count; eventfd_read(camera->signal, &count) == 0;)
        continue;
}

static inline int answer_about_buffers(fake_camera *camera, unsigned long request, void *argument) {
    struct v4l2_buffer *buffer = argument;
    struct v4l2_requestbuffers *wanted = argument;
    eventfd_t count;
    switch (request) {
    case VIDIOC_REQBUFS:
        if (wanted->memory == V4L2_MEMORY_USERPTR && !camera->takes_user_pointers)
            return EINVAL;
        camera->memory = wanted->memory;
        wanted->count = !wanted->count ? 0 : camera->buffer_limit ? camera->buffer_limit : FAKE_BUFFERS;
        return camera->mapped ? EBUSY : 0;
    case VIDIOC_QUERYBUF:
        buffer->length = camera->format.sizeimage;
        buffer->m.offset = buffer->index;
        return 0;
    case VIDIOC_QBUF:
        if (camera->memory == V4L2_MEMORY_USERPTR && camera->refuses_our_memory)
            return EFAULT;
        camera->queue[camera->queued++] = *buffer;
        return 0;
    case VIDIOC_DQBUF:
        if (!camera->filled)
            return EAGAIN;
        *buffer = camera->queue[0];
        memmove(camera->queue, camera->queue + 1, --camera->queued * sizeof *buffer);
        camera->filled--;
        return eventfd_read(camera->signal, &count);
    case VIDIOC_STREAMON:
        camera->streaming = !camera->start_error;
        return camera->start_error;
    case VIDIOC_STREAMOFF:
        stop_streaming(camera);
        return 0;
    default:
        return ENOTTY;
    }
}

static inline int answer(fake_camera *camera, unsigned long request, void *argument) {
    struct v4l2_capability *identity = argument;
    struct v4l2_fmtdesc *offer = argument;
    int number = camera->intercept ? camera->intercept(camera, request, argument) : -1;
    if (number >= 0)
        return number;
    switch (request) {
    case VIDIOC_QUERYCAP:
        *identity = (struct v4l2_capability){.card = "fake",
                                             .capabilities = V4L2_CAP_VIDEO_CAPTURE | V4L2_CAP_STREAMING |
                                                             camera->capabilities};
        snprintf((char *)identity->driver, sizeof identity->driver, "%s",
                 camera->driver ? camera->driver : "fake");
        snprintf((char *)identity->bus_info, sizeof identity->bus_info, "%s%d",
                 camera->bus ? camera->bus : "usb-", camera->port);
        return 0;
    case VIDIOC_ENUM_FMT:
        offer->pixelformat = camera->formats[offer->index];
        return offer->pixelformat ? 0 : EINVAL;
    case VIDIOC_G_FMT:
        ((struct v4l2_format *)argument)->fmt.pix = camera->format;
        return 0;
    case VIDIOC_S_FMT:
        set_format(camera, &((struct v4l2_format *)argument)->fmt.pix);
        return 0;
    default:
        return answer_about_buffers(camera, request, argument);
    }
}

static inline int fake_ioctl(int descriptor, unsigned long request, void *argument) {
    pthread_mutex_lock(&fake.lock);
    fake_camera *camera = fake.by_descriptor[descriptor];
    return leave_driver(camera->node < 0 ? ENODEV : answer(camera, request, argument), 0);
}

/* Makes /dev/videoN, on a port of its own unless it names one. */
static inline void add_camera(int node, fake_camera described) {
    static const rp_v4l2_system calls = {fake_open, fake_close, fake_ioctl, fake_map, fake_unmap};
    rp_v4l2_calls = &calls;
    fake_camera *camera = &fake.cameras[node];
    if (camera->width)
        close(camera->signal);
    *camera = described;
    camera->node = node;
    camera->port = described.port ? described.port : 100 + node;
    camera->signal = eventfd(0, EFD_NONBLOCK | EFD_SEMAPHORE);
    set_format(camera, &(struct v4l2_pix_format){0});
}

/* Waits, with the driver's lock, until the condition holds; the caller unlocks. */
#define await_driver(condition)                                                                              \
    for (double give_up = rp_now() + 60; pthread_mutex_lock(&fake.lock), !(condition); usleep(1000)) {       \
        pthread_mutex_unlock(&fake.lock);                                                                    \
        assert_true(rp_now() < give_up);                                                                     \
    }

typedef struct fake_frame {
    const void *bytes;
    size_t size;
    uint32_t flags, skipped;
    int64_t time; /* 0 for now */
} fake_frame;

/* Returns once the frame has been taken. */
static inline void send_frame(int index, fake_frame frame) {
    fake_camera *camera = &fake.cameras[index];
    await_driver(camera->streaming && camera->queued > 0);
    struct v4l2_buffer *buffer = &camera->queue[camera->filled++];
    void *user_memory;
    memcpy(&user_memory, &buffer->m.userptr, sizeof user_memory);
    memcpy(camera->memory == V4L2_MEMORY_MMAP ? camera->own[buffer->index] : user_memory, frame.bytes,
           frame.size);
    int64_t time = frame.time ? frame.time : rp_now_ns();
    buffer->bytesused = frame.size;
    buffer->flags = frame.flags | V4L2_BUF_FLAG_TIMESTAMP_MONOTONIC;
    buffer->sequence = camera->sequence += 1 + frame.skipped;
    buffer->timestamp = (struct timeval){time / RP_SECOND, time % RP_SECOND / 1000};
    eventfd_write(camera->signal, 1);
    pthread_mutex_unlock(&fake.lock);
    await_driver(!camera->filled);
    pthread_mutex_unlock(&fake.lock);
}

static inline void await_release(int index) {
    await_driver(!fake.cameras[index].opened && !fake.cameras[index].mapped &&
                 !fake.cameras[index].streaming);
    pthread_mutex_unlock(&fake.lock);
}

/* A node of -1 unplugs it. */
static inline void replug(int index, int node) {
    pthread_mutex_lock(&fake.lock);
    fake_camera *camera = &fake.cameras[index];
    camera->node = node;
    stop_streaming(camera);
    if (node < 0)
        eventfd_write(camera->signal, 1);
    pthread_mutex_unlock(&fake.lock);
}

#endif
