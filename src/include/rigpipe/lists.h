/* Bounded lists, and the records that the measuring stages put in them. Includes nothing, so NVRTC can read
 * it too. */
#ifndef RIGPIPE_LISTS_H
#define RIGPIPE_LISTS_H

/* A list's header. Room for `capacity` records follows it in memory. */
typedef struct rp_list {
    unsigned long long found; /* may exceed the capacity: the others were counted, and not stored */
    unsigned capacity, record_size;
} rp_list;

/* A record of the list "spots". */
typedef struct rp_spot {
    double x, y; /* the centroid, weighted by the samples */
    long long area;
    double sum, peak;
} rp_spot;
#define RP_SPOT_COLUMNS "x:f64,y:f64,area:i64,sum:f64,peak:f64"

/* A record of the list "points". */
typedef struct rp_point {
    double x, y, z;    /* in the rig's coordinates */
    double error;      /* the root mean square distance of its spots from where it appears, in pixels */
    long long cameras; /* that see it */
} rp_point;
#define RP_POINT_COLUMNS "x:f64,y:f64,z:f64,error:f64,cameras:i64"

/* A record of the list "stats". A mosaic's channels are R, Gr, Gb and B. */
typedef struct rp_channel_stats {
    long long channel;
    double min, max, mean, std; /* of the valid samples; NaN if there are none */
    long long saturated;        /* samples at white or above */
} rp_channel_stats;
#define RP_CHANNEL_STATS_COLUMNS "channel:i64,min:f64,max:f64,mean:f64,std:f64,saturated:i64"

/* A record of the list "histogram". */
typedef struct rp_histogram_bin {
    long long channel;
    double low, high;
    long long count;
} rp_histogram_bin;
#define RP_HISTOGRAM_BIN_COLUMNS "channel:i64,low:f64,high:f64,count:i64"

#endif
