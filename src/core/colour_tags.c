#include "core/colour_tags.h"

#include <stddef.h>
#include <stdlib.h>
#include <string.h>

int rp_keep_shading(rp_colour_tags *tags, rp_shading_map **room, rp_error *error) {
    const rp_shading_map *from = tags->shading;
    if (!from)
        return RP_OK;
    if (!*room && !(*room = malloc(sizeof **room)))
        return rp_fail_memory(error);
    size_t used = offsetof(rp_shading_map, gains) + sizeof *from->gains * from->points[0] * from->points[1];
    tags->shading = memcpy(*room, from, used);
    return RP_OK;
}
