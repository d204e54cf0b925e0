/* Walks through the records of an MCAP file or a ROS 1 bag. No index has the headers' stamps, so every file
 * is walked. Its index serves to find the next chunk after damage, and to count what was lost. */
#ifndef RP_MODULES_BAGS_WALK_H
#define RP_MODULES_BAGS_WALK_H

#include "modules/bags/catalogue.h"
#include "modules/bags/record.h"

/* Damage is noted in the catalogue, and is no failure. `threads` is as for rp_pool_open. */
int rp_walk_records(const rp_record_format *format, rp_stretch *file, int threads, rp_catalogue *catalogue,
                    rp_error *error);

#endif
