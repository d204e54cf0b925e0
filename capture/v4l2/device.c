#include "capture/v4l2/device.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

static int open_node(const char *path) {
    return open(path, O_RDWR | O_NONBLOCK | O_CLOEXEC);
}

static int call_driver(int descriptor, unsigned long request, void *argument) {
    return ioctl(descriptor, request, argument);
}

static void *map_buffer(int descriptor, size_t length, uint32_t offset) {
    return mmap(NULL, length, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, offset);
}

static const rp_v4l2_system kernel = {open_node, close, call_driver, map_buffer, munmap};
const rp_v4l2_system *rp_v4l2_calls = &kernel;

int rp_v4l2_ioctl(const rp_v4l2_device *device, unsigned long request, void *argument) {
    while (rp_v4l2_calls->ioctl(device->descriptor, request, argument) != 0)
        if (errno != EINTR)
            return errno;
    return 0;
}

void rp_v4l2_explain(const rp_v4l2_device *device, const char *action, int number, rp_error *error) {
    rp_error_set(error, "%s: cannot %s: ", device->path, action);
    if (number == ENOSPC) {
        rp_error_append(
            error,
            "the USB bus has too little bandwidth left (ENOSPC; the disk is not meant); move a camera to "
            "another USB controller, or ask for less with --size, --fps or --pixel-format MJPG");
        return;
    }
    rp_error_append(error, "%s", strerror(number));
    if (number == EBUSY)
        rp_error_append(error, "; end the other program that uses the camera");
    else if (number == EACCES || number == EPERM)
        rp_error_append(error, "; join the group that owns the node, usually `video`");
    else if (number == ENOENT)
        rp_error_append(error, "; `rigpipe devices` lists the cameras");
    else if (number == ENODEV || number == ENXIO)
        rp_error_append(error, "; it seems unplugged");
}

int rp_v4l2_ask(const rp_v4l2_device *device, unsigned long request, void *argument, const char *action,
                rp_error *error) {
    int number = rp_v4l2_ioctl(device, request, argument);
    if (number)
        rp_v4l2_explain(device, action, number, error);
    return number ? RP_ERROR_IO : RP_OK;
}

static int identify(rp_v4l2_device *device, rp_error *error) {
    struct v4l2_capability *identity = &device->identity;
    RP_TRY(rp_v4l2_ask(device, VIDIOC_QUERYCAP, identity, "ask what it is", error));
    uint32_t can =
        identity->capabilities & V4L2_CAP_DEVICE_CAPS ? identity->device_caps : identity->capabilities;
    if (!(can & (V4L2_CAP_VIDEO_CAPTURE | V4L2_CAP_VIDEO_CAPTURE_MPLANE)) ||
        (can & (V4L2_CAP_VIDEO_M2M | V4L2_CAP_VIDEO_M2M_MPLANE)) || !(can & V4L2_CAP_STREAMING))
        return rp_fail(error, RP_ERROR_INVALID, "%s is %s; `rigpipe devices` lists the cameras", device->path,
                       can & V4L2_CAP_META_CAPTURE ? "a camera's metadata node, and gives no pictures"
                                                   : "no streaming camera");
    device->quirks = rp_v4l2_quirks_of(identity, can);
    device->type =
        can & V4L2_CAP_VIDEO_CAPTURE ? V4L2_BUF_TYPE_VIDEO_CAPTURE : V4L2_BUF_TYPE_VIDEO_CAPTURE_MPLANE;
    return RP_OK;
}

int rp_v4l2_device_open(rp_v4l2_device *device, const char *path, rp_error *error) {
    *device = (rp_v4l2_device){0};
    snprintf(device->path, sizeof device->path, "%s", path);
    device->descriptor = rp_v4l2_calls->open(path);
    if (device->descriptor < 0) {
        int number = errno;
        rp_v4l2_explain(device, "open", number, error);
        return number == ENOENT ? RP_ERROR_INVALID : RP_ERROR_IO;
    }
    int status = identify(device, error);
    if (status != RP_OK)
        rp_v4l2_device_close(device);
    return status;
}

int rp_v4l2_device_open_node(rp_v4l2_device *device, int number, rp_error *error) {
    char path[32];
    snprintf(path, sizeof path, "/dev/video%d", number);
    return rp_v4l2_device_open(device, path, error);
}

void rp_v4l2_device_close(rp_v4l2_device *device) {
    if (device->descriptor >= 0)
        rp_v4l2_calls->close(device->descriptor);
    device->descriptor = -1;
}

/* Of the same model, on the same port. One such device may have several nodes, as depth cameras do. */
static bool is_same_hardware(const rp_v4l2_device *a, const rp_v4l2_device *b) {
    return memcmp(a->identity.card, b->identity.card, sizeof a->identity.card) == 0 &&
           memcmp(a->identity.bus_info, b->identity.bus_info, sizeof a->identity.bus_info) == 0;
}

/* Leaves open, as `found`, the first node from `*number` on that has the device's hardware. */
static bool open_sibling(const rp_v4l2_device *device, int *number, rp_v4l2_device *found) {
    for (rp_error unused; *number < RP_V4L2_NODES;) {
        if (rp_v4l2_device_open_node(found, (*number)++, &unused) == RP_OK && is_same_hardware(device, found))
            return true;
        rp_v4l2_device_close(found);
    }
    return false;
}

int rp_v4l2_rank(const rp_v4l2_device *device) {
    char resolved[PATH_MAX];
    const char *own = realpath(device->path, resolved) ? resolved : device->path;
    rp_v4l2_device sibling;
    for (int number = 0, rank = 0; open_sibling(device, &number, &sibling); rank++) {
        rp_v4l2_device_close(&sibling);
        if (strcmp(sibling.path, own) == 0)
            return rank;
    }
    return 0;
}

int rp_v4l2_device_find(rp_v4l2_device *device, int rank, rp_error *error) {
    rp_v4l2_device found;
    /* A link made by the user or by udev follows the camera, even to another port. */
    bool is_named = strncmp(device->path, "/dev/video", strlen("/dev/video")) != 0;
    bool is_found = is_named && rp_v4l2_device_open(&found, device->path, error) == RP_OK;
    for (int number = 0; !is_found && open_sibling(device, &number, &found);) {
        is_found = rank-- == 0;
        if (!is_found)
            rp_v4l2_device_close(&found);
    }
    if (!is_found)
        return rp_fail(error, RP_ERROR_IO, "there is no '%.32s' at %.32s now",
                       (const char *)device->identity.card, (const char *)device->identity.bus_info);
    if (is_named) /* also where the link has not been made yet */
        memcpy(found.path, device->path, sizeof found.path);
    *device = found;
    return RP_OK;
}
