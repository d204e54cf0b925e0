/* Divides a machine's cores among the ranks that run on it. */
#ifndef RP_MPI_CORES_H
#define RP_MPI_CORES_H

typedef struct local_share {
    int rank;    /* among those on this machine */
    int threads; /* for its cores */
} local_share;

/* Every rank calls it. Threads that start afterwards run on the rank's own cores. */
local_share take_share_of_machine(void);

#endif
