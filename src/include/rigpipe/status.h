/* What rigpipe's calls return, and the levels of its messages. */
#ifndef RIGPIPE_STATUS_H
#define RIGPIPE_STATUS_H

/* Treat any negative value as an error: later releases may add more. */
typedef enum rp_status {
    RP_OK = 0,
    RP_AGAIN = 1, /* nothing is ready yet: call again */
    RP_END = 2,   /* there is no more */

    RP_ERROR_INVALID = -1,     /* an option, pipeline or input that cannot be used as given */
    RP_ERROR_IO = -2,          /* the system refused a read or a write */
    RP_ERROR_DATA = -3,        /* a file is empty, truncated or corrupt */
    RP_ERROR_UNSUPPORTED = -4, /* valid, but beyond this build or a stated limit */
    RP_ERROR_MEMORY = -5,      /* too little host or device memory */
    RP_ERROR_DEVICE = -6,      /* no usable GPU, or a CUDA call failed */
    RP_ERROR_INCOMPLETE = -7,  /* a run ended with something failed or left undone */
} rp_status;

/* How much a message matters. RP_FAILURE names something that was not done. */
typedef enum rp_level { RP_NOTE, RP_WARNING, RP_FAILURE } rp_level;

#endif
