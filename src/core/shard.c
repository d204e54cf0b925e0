#include "core/shard.h"

#include "core/path.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#define PLACEHOLDER "{shard}"

static int64_t start_of(int64_t index, int64_t count, int64_t sets) {
    return sets / count * index + sets % count * index / count;
}

rp_range rp_shard_sets(const rp_options *options, int64_t set_count) {
    const rp_shard *shard = &options->shard;
    if (!shard->count)
        return (rp_range){0, set_count};
    return (rp_range){start_of(shard->index, shard->count, set_count),
                      start_of(shard->index + 1, shard->count, set_count)};
}

char *rp_shard_path(const rp_options *options, const char *path, bool must_differ) {
    const rp_shard *shard = &options->shard;
    if (!shard->count || (!must_differ && !strstr(path, PLACEHOLDER)))
        return strdup(path);
    /* Padded, so that the names sort as the sets do. */
    int digits = snprintf(NULL, 0, "%" PRId64, shard->count - 1);
    rp_text text = {0};
    if (!strstr(path, PLACEHOLDER)) {
        const char *name = rp_base_name(path), *dot = strrchr(name, '.');
        const char *extension = dot && dot > name ? dot : name + strlen(name);
        rp_text_print(&text, "%.*s.shard-%0*" PRId64 "-of-%" PRId64, (int)(extension - path), path, digits,
                      shard->index, shard->count);
        path = extension;
    }
    for (const char *at; (at = strstr(path, PLACEHOLDER)); path = at + strlen(PLACEHOLDER))
        rp_text_print(&text, "%.*s%0*" PRId64, (int)(at - path), path, digits, shard->index);
    rp_text_print(&text, "%s", path);
    return rp_text_finish(&text);
}
