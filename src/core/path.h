/* Paths with placeholders, and one spelling for each place. */
#ifndef RP_CORE_PATH_H
#define RP_CORE_PATH_H

#include <stdbool.h>

/* How the names of state files and unfinished files begin. */
#define RP_OWN_PREFIX ".rigpipe-"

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

/* Whether the fields gave `path` the parts of its pattern, and none such as "..". */
bool rp_path_keeps_parts(const char *pattern, const char *path);

/* Free the result; NULL if memory ran out. */
char *rp_path_join(const char *folder, const char *name);
/* Whether it is that folder, or below it. Both must be spelt alike. */
bool rp_path_is_within(const char *path, const char *folder);

/* Absolute, with links resolved as far as the path exists. Free the result; NULL on failure. */
char *rp_path_resolve(const char *path);

#endif
