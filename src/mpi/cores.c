#include "cores.h"

#include <mpi.h>
#include <rigpipe/rigpipe.h>
#include <sched.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Unasked, Open MPI 4 binds each of one or two ranks to a single core, which suits programs without threads.
 */
static bool is_bound_by_default(void) {
    static const char *const wishes[] = {
        "OMPI_MCA_hwloc_base_binding_policy", "OMPI_MCA_hwloc_base_cpu_set",   "OMPI_MCA_hwloc_base_cpu_list",
        "OMPI_MCA_rmaps_base_cpus_per_rank",  "OMPI_MCA_rmaps_rank_file_path", "OMPI_MCA_orte_rankfile"};
    for (size_t i = 0; i < sizeof wishes / sizeof *wishes; i++)
        if (getenv(wishes[i]))
            return false;
    const char *mapping = getenv("OMPI_MCA_rmaps_base_mapping_policy");
    return getenv("OMPI_MCA_orte_bound_at_launch") && !(mapping && strcasestr(mapping, "pe="));
}

/* The launcher's own cores are the job's, by taskset or by the batch system. Empty if they cannot be known.
 */
static cpu_set_t find_allowed_cores(void) {
    cpu_set_t cores;
    if (is_bound_by_default() && sched_getaffinity(getppid(), sizeof cores, &cores) == 0)
        sched_setaffinity(0, sizeof cores, &cores);
    if (sched_getaffinity(0, sizeof cores, &cores) != 0)
        CPU_ZERO(&cores);
    return cores;
}

static void keep_cores(cpu_set_t cores, int first, int end) {
    for (int core = 0, index = 0; core < CPU_SETSIZE; core++) {
        if (!CPU_ISSET(core, &cores))
            continue;
        if (index < first || index >= end)
            CPU_CLR(core, &cores);
        index++;
    }
    sched_setaffinity(0, sizeof cores, &cores);
}

local_share take_share_of_machine(void) {
    cpu_set_t cores = find_allowed_cores();
    int lowest = 0, usable = rp_core_count();
    while (lowest < CPU_SETSIZE && !CPU_ISSET(lowest, &cores))
        lowest++;

    /* Two ranks' sets of cores are either equal or disjoint. */
    local_share share;
    MPI_Comm machine, sharers;
    int place, count;
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &machine);
    MPI_Comm_rank(machine, &share.rank);
    MPI_Comm_split(machine, lowest, 0, &sharers);
    MPI_Comm_rank(sharers, &place);
    MPI_Comm_size(sharers, &count);
    MPI_Comm_free(&sharers);
    MPI_Comm_free(&machine);

    int first = usable * place / count, end = usable * (place + 1) / count;
    share.threads = end > first ? end - first : 1;
    /* A container's quota names no cores to bind to, and too few cores are best left to the scheduler. */
    if (usable == CPU_COUNT(&cores) && usable >= count)
        keep_cores(cores, first, end);
    return share;
}
