/* The SQLite files of rosbag2. */
#ifndef RP_MODULES_BAGS_DATABASE_H
#define RP_MODULES_BAGS_DATABASE_H

#include "modules/bags/catalogue.h"

#define RP_DATABASE_SIGNATURE "SQLite format 3"

typedef struct rp_database rp_database;

/* `path` is NULL for a temporary file. Close `*database` whatever the status. */
int rp_database_open(const char *path, rp_database **database, rp_error *error);
void rp_database_close(rp_database *database); /* NULL is allowed */

/* Damage is noted in the catalogue, and is no failure. */
int rp_database_list(rp_database *database, int descriptor, rp_catalogue *catalogue, rp_error *error);
/* Safe on many threads at once. */
int rp_database_read(const rp_database *database, int descriptor, const rp_bag_frame *frame, void *to,
                     rp_error *error);

#endif
