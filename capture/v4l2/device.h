/* Video nodes: opening them, telling cameras from other nodes, and finding a camera again. */
#ifndef RP_CAPTURE_V4L2_DEVICE_H
#define RP_CAPTURE_V4L2_DEVICE_H

#include "capture/v4l2/quirks.h"
#include "core/error.h"

#include <limits.h>
#include <linux/videodev2.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Every call that reaches a driver, so that tests can stand in for one. They fail as the system's do, and
 * what `open` gives must work with poll. */
typedef struct rp_v4l2_system {
    int (*open)(const char *path);
    int (*close)(int descriptor);
    int (*ioctl)(int descriptor, unsigned long request, void *argument);
    void *(*map)(int descriptor, size_t length, uint32_t offset);
    int (*unmap)(void *address, size_t length);
} rp_v4l2_system;

extern const rp_v4l2_system *rp_v4l2_calls;

enum { RP_V4L2_NODES = 256 };

typedef struct rp_v4l2_device {
    int descriptor; /* -1 while it is closed */
    char path[PATH_MAX];
    struct v4l2_capability identity;
    rp_v4l2_quirks quirks;
    uint32_t type; /* of its buffers: single- or multi-planar capture */
} rp_v4l2_device;

/* RP_ERROR_INVALID if there is no such node, or it is no camera. Messages start with the path. */
int rp_v4l2_device_open(rp_v4l2_device *device, const char *path, rp_error *error);
int rp_v4l2_device_open_node(rp_v4l2_device *device, int number, rp_error *error);
void rp_v4l2_device_close(rp_v4l2_device *device);

/* How many of its hardware's camera nodes come before this one. */
int rp_v4l2_rank(const rp_v4l2_device *device);
/* Opens a closed device again, under whatever number it has now. */
int rp_v4l2_device_find(rp_v4l2_device *device, int rank, rp_error *error);

/* 0, or the errno. */
int rp_v4l2_ioctl(const rp_v4l2_device *device, unsigned long request, void *argument);
/* Says that `action` failed with the errno `number`, with the remedy where there is one. */
void rp_v4l2_explain(const rp_v4l2_device *device, const char *action, int number, rp_error *error);
/* rp_v4l2_ioctl, then rp_v4l2_explain if it fails. Gives RP_OK or RP_ERROR_IO. */
int rp_v4l2_ask(const rp_v4l2_device *device, unsigned long request, void *argument, const char *action,
                rp_error *error);

static inline bool rp_v4l2_is_multiplanar(const rp_v4l2_device *device) {
    return device->type == V4L2_BUF_TYPE_VIDEO_CAPTURE_MPLANE;
}

#endif
