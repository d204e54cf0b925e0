/* One frame of each camera, each in a buffer of its own, and the device table that lists them. */
#ifndef RP_CORE_FRAMESET_H
#define RP_CORE_FRAMESET_H

#include "core/backend.h"
#include "core/image.h"

typedef enum rp_residence {
    RP_ON_DEVICE, /* the host never sees the samples */
    RP_COPIED,    /* a host buffer and a device buffer */
    RP_MAPPED,    /* a host buffer, which the table points at */
} rp_residence;

typedef struct rp_frame {
    rp_layout layout;
    rp_tags tags;
    rp_shading_map *shading; /* room for the one in its tags; NULL until a frame has had one */
    size_t length;           /* the bytes that are transferred */
    bool present;
    bool is_on_device; /* a codec has put it where the table points, so the host does not have it */
    bool has_time;     /* the time in its tags may be 0, as a video's first is */
    rp_buffer host, device;
    const rp_buffer *lent; /* if not NULL, it stands in for `host` */
    void *borrowed;        /* if not NULL, the table points at this memory, which is a caller's */
} rp_frame;

typedef struct rp_frameset {
    rp_backend *backend;
    rp_residence residence;
    int count;
    rp_frame *frames;
    rp_table table; /* device addresses, fixed for the set's life */
    rp_buffer table_on_host, table_on_device;
    bool published;
    bool takes_packets; /* only passes will read its frames, so a source need not decode them */
} rp_frameset;

/* A device table's pointers and then its descriptors share a buffer, so that one copy publishes both. */
static inline size_t rp_table_bytes(int cameras) {
    return cameras * (sizeof(unsigned short *) + sizeof(rp_frame_info));
}

rp_frame_info rp_describe_frame(const rp_layout *layout, bool present);

/* Release the set also after a failure. */
int rp_frameset_init(rp_frameset *set, rp_backend *backend, int count, rp_residence residence,
                     rp_error *error);
void rp_frameset_release(rp_frameset *set); /* a zeroed set is allowed */

/* Gives the camera's frame this layout, growing its buffers if it must. Threads may take a camera each. */
int rp_frameset_reserve(rp_frameset *set, int camera, const rp_layout *layout, rp_error *error);
/* The same for a frame that the device will fill. It pins no memory unless the set is mapped. */
int rp_frameset_reserve_on_device(rp_frameset *set, int camera, const rp_layout *layout, rp_error *error);
/* Both put a frame that is in pinned memory already into the set, without a copy. The first gives the set's
 * own buffer in return, which is at least as large as the layout. With the second the buffer stays the
 * caller's, and must not change while the set is in flight. */
int rp_frameset_exchange(rp_frameset *set, int camera, const rp_layout *layout, rp_buffer *buffer,
                         rp_error *error);
int rp_frameset_lend(rp_frameset *set, int camera, const rp_layout *layout, const rp_buffer *buffer,
                     rp_error *error);
/* Shows the host the frames of `other` as this set's own, until either changes. */
void rp_frameset_mirror(rp_frameset *set, const rp_frameset *other);
/* Gives a result the tags of the frame that it is made from, which it may outlive. */
int rp_frame_inherit_tags(rp_frame *result, const rp_frame *from, rp_error *error);
/* What the table has, or will have, for the camera. */
void *rp_frameset_address(const rp_frameset *set, int camera);
/* The host's view of a frame; its data is NULL for a set that is only on the device. */
rp_image rp_frameset_image(const rp_frameset *set, int camera);

/* Collects the pointers and descriptors, and queues their upload if they differ from what the device has.
 * Earlier work on the set must be complete. */
int rp_frameset_publish(rp_frameset *set, rp_error *error);
/* Queue one copy for each present frame of a copied set. */
int rp_frameset_upload(const rp_frameset *set, rp_error *error);
int rp_frameset_download(const rp_frameset *set, rp_error *error);

#endif
