/* The limits that Slurm, systemd and containers set through control groups, of version 1 or 2. */
#ifndef RP_CORE_CGROUP_H
#define RP_CORE_CGROUP_H

/* The tightest of the process's groups and all above them; INFINITY where there is none. */
typedef struct rp_cgroup_limits {
    double cores;
    double free_bytes; /* a group's limit, less what it holds that the kernel cannot drop */
} rp_cgroup_limits;

/* `root` is put before /proc and /sys; it is "" outside tests. */
rp_cgroup_limits rp_read_cgroup_limits(const char *root);

/* Number `position` on the first line of `folder`/`name` that starts with `label`; 0 if there is none. */
double rp_read_kernel_number(const char *folder, const char *name, const char *label, int position);

#endif
