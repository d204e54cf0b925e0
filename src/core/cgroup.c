#include "core/cgroup.h"

#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static FILE *open_in(const char *folder, const char *name) {
    char path[PATH_MAX];
    return snprintf(path, sizeof path, "%s/%s", folder, name) < (int)sizeof path ? fopen(path, "re") : NULL;
}

double rp_read_kernel_number(const char *folder, const char *name, const char *label, int position) {
    FILE *file = open_in(folder, name);
    if (!file)
        return 0;
    double number = 0;
    for (char line[256]; fgets(line, sizeof line, file);) {
        if (strncmp(line, label, strlen(label)) != 0)
            continue;
        char *rest = line + strlen(label);
        for (int i = 0; i <= position; i++)
            number = (double)strtoll(rest, &rest, 10);
        break;
    }
    fclose(file);
    return number;
}

/* Without a limit a file is absent, or holds "max" or -1. */
static double read_limit(const char *group, const char *name) {
    double limit = rp_read_kernel_number(group, name, "", 0);
    return limit > 0 ? limit : INFINITY;
}

static void limit_memory(rp_cgroup_limits *limits, const char *group, double limit, const char *private_label,
                         const char *shared_label) {
    if (isfinite(limit))
        limits->free_bytes =
            fmin(limits->free_bytes, limit - rp_read_kernel_number(group, "memory.stat", private_label, 0) -
                                         rp_read_kernel_number(group, "memory.stat", shared_label, 0));
}

typedef void group_reader(rp_cgroup_limits *limits, const char *group);

static void read_version_2(rp_cgroup_limits *limits, const char *group) {
    limit_memory(limits, group, fmin(read_limit(group, "memory.max"), read_limit(group, "memory.high")),
                 "anon ", "shmem ");
    double period = rp_read_kernel_number(group, "cpu.max", "", 1);
    if (period > 0)
        limits->cores = fmin(limits->cores, read_limit(group, "cpu.max") / period);
}

static void read_version_1_memory(rp_cgroup_limits *limits, const char *group) {
    limit_memory(limits, group, read_limit(group, "memory.limit_in_bytes"), "total_rss ", "total_shmem ");
}

static void read_version_1_cpu(rp_cgroup_limits *limits, const char *group) {
    double period = rp_read_kernel_number(group, "cpu.cfs_period_us", "", 0);
    if (period > 0)
        limits->cores = fmin(limits->cores, read_limit(group, "cpu.cfs_quota_us") / period);
}

/* A container may see its own group at the top, and nothing at `path`. */
static void walk_up(rp_cgroup_limits *limits, const char *root, const char *hierarchy, const char *path,
                    group_reader *read) {
    char group[PATH_MAX];
    size_t length =
        snprintf(group, sizeof group, "%s/sys/fs/cgroup%s%s", root, hierarchy, path[1] ? path : "");
    if (length >= sizeof group)
        return;
    const char *top = group + length - (path[1] ? strlen(path) : 0);
    for (char *end = group + length; end >= top; end = strrchr(group, '/')) {
        *end = '\0';
        read(limits, group);
    }
}

rp_cgroup_limits rp_read_cgroup_limits(const char *root) {
    rp_cgroup_limits limits = {INFINITY, INFINITY};
    FILE *file = open_in(root, "proc/self/cgroup");
    if (!file)
        return limits;
    /* A line is NUMBER:CONTROLLER,...:PATH, and version 2's names no controller. */
    for (char line[PATH_MAX]; fgets(line, sizeof line, file);) {
        char *rest = line;
        strsep(&rest, ":");
        char *controllers = strsep(&rest, ":"), *path = strsep(&rest, "\n");
        if (!path || *path != '/')
            continue;
        for (const char *name; (name = strsep(&controllers, ","));) {
            if (!*name)
                walk_up(&limits, root, "", path, read_version_2);
            else if (strcmp(name, "memory") == 0)
                walk_up(&limits, root, "/memory", path, read_version_1_memory);
            else if (strcmp(name, "cpu") == 0)
                walk_up(&limits, root, "/cpu", path, read_version_1_cpu);
        }
    }
    fclose(file);
    return limits;
}
