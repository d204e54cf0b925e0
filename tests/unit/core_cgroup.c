/* Control groups, as folders laid out like the kernel's. */
#include "core/cgroup.h"
#include "support.h"

#include <math.h>
#include <string.h>

static void write_text(const char *path, const char *text) {
    write_bytes(path, text, strlen(text));
}

static void assert_limits(double cores, double free_bytes) {
    rp_cgroup_limits limits = rp_read_cgroup_limits(".");
    assert_true(limits.cores == cores);
    assert_true(limits.free_bytes == free_bytes);
}

static void the_tightest_group_on_the_way_up_holds(void **state) {
    (void)state;
    assert_limits(INFINITY, INFINITY);
    write_text("proc/self/cgroup", "0::/slurm/job:7/step\n");
    write_text("sys/fs/cgroup/slurm/job:7/step/memory.max", "max\n");
    write_text("sys/fs/cgroup/slurm/job:7/step/cpu.max", "max 100000\n");
    write_text("sys/fs/cgroup/slurm/other/memory.max", "1\n");
    assert_limits(INFINITY, INFINITY);
    write_text("sys/fs/cgroup/slurm/job:7/memory.max", "8000\n");
    write_text("sys/fs/cgroup/slurm/job:7/memory.stat", "anon_thp 1\nanon 1000\nfile 5000\nshmem 200\n");
    write_text("sys/fs/cgroup/slurm/cpu.max", "250000 100000\n");
    assert_limits(2.5, 6800);
    write_text("sys/fs/cgroup/slurm/job:7/step/memory.high", "5000\n");
    assert_limits(2.5, 5000);
    write_text("sys/fs/cgroup/memory.max", "4000\n");
    assert_limits(2.5, 4000);
    write_text("proc/self/cgroup", "0::/\n");
    assert_limits(INFINITY, 4000);
}

static void version_1_has_a_tree_for_each_controller(void **state) {
    (void)state;
    write_text("proc/self/cgroup",
               "9:name=systemd:/\n4:memory:/job/step\n3:cpuset:/x\n2:cpu,cpuacct:/docker/1\n0::/\n");
    write_text("sys/fs/cgroup/memory/job/step/memory.limit_in_bytes", "9223372036854771712\n");
    write_text("sys/fs/cgroup/memory/job/memory.limit_in_bytes", "8000\n");
    write_text("sys/fs/cgroup/memory/job/memory.stat", "rss 1\ntotal_rss 3000\n");
    write_text("sys/fs/cgroup/cpu/cpu.cfs_period_us", "100000\n");
    write_text("sys/fs/cgroup/cpu/cpu.cfs_quota_us", "-1\n");
    assert_limits(INFINITY, 5000);
    write_text("sys/fs/cgroup/cpu/cpu.cfs_quota_us", "200000\n");
    assert_limits(2, 5000);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(the_tightest_group_on_the_way_up_holds, enter_scratch, leave_scratch),
        cmocka_unit_test_setup_teardown(version_1_has_a_tree_for_each_controller, enter_scratch,
                                        leave_scratch),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
