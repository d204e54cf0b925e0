/* A ROS 2 bag's metadata.yaml. The files say all that is needed, so it only shows which of them are missing.
 */
#ifndef RP_MODULES_BAGS_METADATA_H
#define RP_MODULES_BAGS_METADATA_H

#include "modules/bags/catalogue.h"

/* Names each missing file as damage. */
void rp_check_bag_metadata(const char *path, rp_catalogue *catalogue);

#endif
