/* Paths with placeholders, and one spelling for each place. */
#ifndef RP_CORE_PATH_H
#define RP_CORE_PATH_H

#include <stdbool.h>

/* What follows the last slash. */
const char *rp_base_name(const char *path);

/* What stands for {cam}, {frame}, {name} and {set}; a placeholder with NULL stays as it is. */
typedef struct rp_path_fields {
    const char *camera, *frame, *name, *set;
} rp_path_fields;

/* Fields go in as they are, and are not searched again. Free the result; NULL if memory ran out. */
char *rp_path_expand(const char *pattern, const rp_path_fields *fields);
bool rp_path_has_placeholder(const char *pattern);
/* Whether it has a placeholder other than {cam}. */
bool rp_path_varies_by_set(const char *pattern);
/* Whether some fields, none empty or holding '/', would expand `pattern` to `path`. {set} is digits. */
bool rp_path_fits(const char *pattern, const char *path);

/* Absolute, with links resolved as far as the path exists. Free the result; NULL on failure. */
char *rp_path_resolve(const char *path);

#endif
