/* The device table: what a kernel knows of a frame set. Includes nothing, so NVRTC can read it too. */
#ifndef RIGPIPE_TABLE_H
#define RIGPIPE_TABLE_H

typedef enum rp_type { RP_U8 = 1, RP_U16 = 2, RP_F32 = 4 } rp_type;

/* The bytes of one sample. A type's number says nothing about its size. */
#define RP_TYPE_SIZE(type) ((type) == RP_F32 ? 4 : (type) == RP_U16 ? 2 : 1)

/* The top-left 2x2 cell, row by row. */
typedef enum rp_bayer { RP_BAYER_NONE, RP_BAYER_RGGB, RP_BAYER_GRBG, RP_BAYER_GBRG, RP_BAYER_BGGR } rp_bayer;

/* One camera's frame. Channels are interleaved. */
typedef struct rp_frame_info {
    int width, height, channels;
    int type;    /* an rp_type; with RP_F32 the camera's pointer leads to floats */
    int bayer;   /* an rp_bayer */
    int pitch;   /* bytes from one row to the next */
    float white; /* the level of full exposure; samples may exceed it */
    int present; /* 0: this set has no frame of the camera, and its buffer is stale */
} rp_frame_info;

/* A plain view, indexed by camera. With the CUDA back end both arrays, and the buffers that `frames` lists,
 * are device memory: the host must not dereference them. */
typedef struct rp_table {
    unsigned short **frames;
    const rp_frame_info *info;
} rp_table;

#endif
