/* Carries a team's messages. MPI's own waiting spins, and would take a core from the work, so this sleeps. */
#ifndef RP_MPI_POST_H
#define RP_MPI_POST_H

#include <rigpipe/rigpipe.h>

/* Both are rp_job_wait for about a tenth of a second, with the rank's talking done meanwhile. */
int lead_a_while(rp_job *job);
int help_a_while(rp_job *job);

/* Every rank calls it, and gets the lowest of their values. */
int lowest_of_all(int value);

#endif
